#include "core/registry.h"

#include <array>
#include <stdexcept>

#include "overtone/error.h"

namespace overtone {
namespace {

struct KindInfo {
  std::string_view name;
  /// What pipelines and the bindings call on every method of the kind. A diagnostic may do all
  /// its work in fitting.
  std::string_view operation;
};

constexpr std::array<KindInfo, 9> kKinds{{{"transformer", "transform"},
                                          {"augmenter", "augment"},
                                          {"splitter", "split"},
                                          {"filter", "mask"},
                                          {"regressor", "predict"},
                                          {"classifier", "predict"},
                                          {"selector", "transform"},
                                          {"diagnostic", ""},
                                          {"transfer", "transform"}}};

const Registry& registry() {
  static const Registry instance = [] {
    Registry built;
    declare_all_methods(built);
    for (const auto& [name, info] : built.entries()) {
      const std::string_view needed = kKinds.at(static_cast<int>(info.kind)).operation;
      if (!needed.empty() && info.find_operation(needed) == nullptr) {
        throw std::logic_error(text(name, " must declare the operation ", needed));
      }
    }
    return built;
  }();
  return instance;
}

}  // namespace

std::string_view kind_name(Kind kind) { return kKinds.at(static_cast<int>(kind)).name; }

MethodInfo& Registry::add(const std::string& name, const std::string& class_name, Kind kind) {
  const auto [place, added] = entries_.try_emplace(name);
  if (!added) throw std::logic_error(name + " is declared twice");
  MethodInfo& info = place->second;
  info.name = name;
  info.class_name = class_name;
  info.family = family_;
  info.kind = kind;
  return info;
}

Names methods() {
  Names names;
  for (const auto& entry : registry().entries()) names.push_back(entry.first);
  return names;
}

const MethodInfo& method_info(std::string_view name) {
  const auto place = registry().entries().find(name);
  if (place == registry().entries().end()) {
    Names similar = methods();
    std::erase_if(similar, [&](const std::string& own) { return own.find(name) == own.npos; });
    refuse("there is no method '", name, "'; ",
           similar.empty() ? "the methods are " : "similar are ",
           joined(similar.empty() ? methods() : similar));
  }
  return place->second;
}

std::unique_ptr<Step> create(std::string_view name, const Record& parameters) {
  const MethodInfo& info = method_info(name);
  std::unique_ptr<Step> step = info.make();
  step->info_ = &info;
  for (std::size_t i = 0; i < parameters.names().size(); ++i) {
    step->set(parameters.names()[i], parameters.values()[i]);
  }
  return step;
}

}  // namespace overtone
