#include "methods/shared/idle_options.h"

#include "overtone/error.h"

namespace overtone {
namespace {

bool same(const Value& a, const Value& b) {
  if (a.is_none() || b.is_none()) return a.is_none() == b.is_none();
  if (const auto* word = a.get_if<std::string>()) return *word == b.as<std::string>();
  if (a.shape() != b.shape()) return false;
  return a.shape().empty() ? a.as<double>() == b.as<double>() : a.as<Vector>() == b.as<Vector>();
}

}  // namespace

void warn_if_set(const Context& context, const Step& step,
                 std::initializer_list<const char*> parameters, std::string_view when) {
  for (const char* name : parameters) {
    const ParameterInfo* declared = step.info().find_parameter(name);
    if (declared == nullptr || same(declared->get(step), declared->initial)) continue;
    context.warn(text(step.info().name, ": ", name, " has no effect ", when));
  }
}

}  // namespace overtone
