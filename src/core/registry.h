#pragma once

#include <map>

#include "overtone/method.h"

namespace overtone {

class Registry {
 public:
  /// Methods added from now on belong to this family.
  void begin_family(std::string family) { family_ = std::move(family); }
  MethodInfo& add(const std::string& name, const std::string& class_name, Kind kind);
  const std::map<std::string, MethodInfo, std::less<>>& entries() const { return entries_; }

 private:
  std::string family_;
  std::map<std::string, MethodInfo, std::less<>> entries_;
};

/// Calls declare_<stem> of every file src/methods/<family>/<stem>.cpp. The build writes it.
void declare_all_methods(Registry& registry);

}  // namespace overtone
