#pragma once

#include <type_traits>

#include "core/registry.h"
#include "overtone/error.h"

namespace overtone {

namespace detail {

template <class T>
inline constexpr const char* kTypeName = "";
template <>
inline constexpr const char* kTypeName<bool> = "flag";
template <>
inline constexpr const char* kTypeName<Index> = "integer";
template <>
inline constexpr const char* kTypeName<double> = "number";
template <>
inline constexpr const char* kTypeName<std::string> = "text";
template <>
inline constexpr const char* kTypeName<Vector> = "numbers";
template <>
inline constexpr const char* kTypeName<Indices> = "integers";
template <>
inline constexpr const char* kTypeName<Matrix> = "matrix";
template <class T>
inline constexpr const char* kTypeName<std::optional<T>> = kTypeName<T>;

}  // namespace detail

/// Fills in a MethodInfo by binding names to the members of `Method`.
template <class Method>
class Declaration {
 public:
  Declaration(Registry& registry, const char* name, const char* class_name, Kind kind)
      : info(registry.add(name, class_name, kind)) {
    info.make = [] { return std::make_unique<Method>(); };
  }

  void describe(const char* summary, const char* citation = "") {
    info.summary = summary;
    info.citation = citation;
  }

  /// The member's initialiser is the default. If that is none, the parameter may be none.
  template <class T, class Owner>
  ParameterInfo& parameter(const char* name, T Owner::*member, const char* help) {
    ParameterInfo& added = info.parameters.emplace_back();
    bind(added, name, member, help);
    added.initial = added.get(*info.make());
    added.nullable = added.initial.is_none();
    return added;
  }

  template <class T, class Owner>
  StateInfo& state(const char* name, T Owner::*member, const Names& shape, const char* help) {
    StateInfo& added = info.state.emplace_back();
    bind(added, name, member, help);
    added.shape = shape;
    return added;
  }

  template <class Result, class Owner>
  void operation(const char* name, Result (Owner::*member)(const Context&, const Inputs&) const,
                 const Names& shape, const char* help) {
    info.operations.push_back(
        {name, help, shape, [member](const Step& step, const Context& context, const Inputs& in) {
           return Value((static_cast<const Method&>(step).*member)(context, in));
         }});
  }

  void needs(const char* input, const char* help) { info.inputs.push_back({input, help, true}); }
  void accepts(const char* input, const char* help) { info.inputs.push_back({input, help, false}); }
  void accepts_sample_weight() { accepts("sample_weight", "A weight of two repeats the row."); }
  void accepts_groups() { accepts("groups", "Rows with the same label stay together."); }

  /// The axis may come as an input or as a parameter; `learn` finds it among the inputs.
  void uses_axis() {
    accepts("wavelengths", "The position of each channel.");
    parameter("wavelengths", &Step::wavelengths_,
              "The position of each channel, unless it is given when fitting.");
  }

  /// `learn` and the operations find the choice in their context's seed.
  void is_random() {
    parameter("random_state", &Step::random_state_, "Seed of the random numbers; none means 0.")
        .at_least(0);
  }

  void runs_on_device() {
    parameter("device", &Step::device_, "Where fitting runs.")
        .one_of({"auto", "cpu", "scalar", "cuda", "webgpu"});
  }

  MethodInfo& info;

 private:
  template <class T, class Owner>
  static void bind(Field& field, const char* name, T Owner::*member, const char* help) {
    field.name = name;
    field.help = help;
    field.type = detail::kTypeName<T>;
    field.get = [member](const Step& step) {
      return Value(static_cast<const Owner&>(step).*member);
    };
    field.set = [member](Step& step, const Value& value) {
      value.read(static_cast<Owner&>(step).*member);
    };
  }
};

}  // namespace overtone
