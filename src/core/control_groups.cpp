#include "core/control_groups.h"

#include <fstream>

namespace overtone {

std::vector<std::filesystem::path> control_groups(const std::filesystem::path& membership,
                                                  const std::filesystem::path& mount) {
  std::vector<std::filesystem::path> groups;
  std::ifstream lines(membership);
  // Each line is "id:controllers:path"; version 2 leaves the controllers empty.
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    groups.push_back(mount / controllers);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      groups.push_back(groups.back() / part);
    }
  }
  return groups;
}

}  // namespace overtone
