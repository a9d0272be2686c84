// The file has the GPU's name on its first line, a name and a number on each of the next, and last
// a checksum of all that.

#include "offload/cost_cache.h"

#include <unistd.h>

#include <charconv>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "backend/backend.h"
#include "overtone/error.h"
#include "overtone/version.h"

namespace overtone {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string line_starting(const fs::path& path, std::string_view start = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(start)) return line;
  }
  return "";
}

std::string machine_identity() {
  std::set<std::string> cards;
  std::error_code none;
  for (const auto& card : fs::directory_iterator("/proc/driver/nvidia/gpus", none))
    cards.insert(line_starting("/sys/bus/pci/devices" / card.path().filename() / "device"));
  std::string identity =
      text(version(), line_starting("/proc/cpuinfo", "model name"), sysconf(_SC_NPROCESSORS_ONLN),
           cpu_backend().name({}), line_starting("/proc/driver/nvidia/version"),
           variable("CUDA_VISIBLE_DEVICES"));
  for (const std::string& card : cards) identity += card;
  return identity;
}

std::string digest(const std::string& content) { return text(std::hash<std::string>()(content)); }

std::string cache_text(MachineCosts& costs) {
  std::string out = costs.gpu_name + "\n";
  for (const auto& [name, value] : costs.fields()) out += text(name, " ", *value, "\n");
  return out + digest(out) + "\n";
}

}  // namespace

fs::path cost_cache_path(Device gpu) {
  fs::path folder = variable("OVERTONE_CACHE");
  if (folder.empty()) {
    const fs::path shared = variable("XDG_CACHE_HOME");
    folder = (shared.empty() ? fs::path(variable("HOME") + "/.cache") : shared) / "overtone";
  }
  return folder / text("costs-", gpu == Device::kWebGpu ? "webgpu-" : "",
                       digest(machine_identity()), ".txt");
}

std::optional<MachineCosts> read_costs(const fs::path& path) {
  std::string content(8192, '\0');
  std::ifstream file(path);
  content.resize(file.read(content.data(), std::ssize(content)).gcount());
  std::istringstream lines(content);
  MachineCosts costs{.measured = true};
  std::getline(lines, costs.gpu_name);
  for (const auto& field : costs.fields()) {
    std::string name;
    std::string digits;
    lines >> name >> digits;
    std::from_chars(digits.data(), digits.data() + digits.size(), *field.second);
    if (!std::isnormal(*field.second) || *field.second < 0) return {};
  }
  if (cache_text(costs) != content) return {};
  return costs;
}

void write_costs(const fs::path& path, MachineCosts costs) {
  const fs::path draft = text(path.string(), ".", getpid());
  std::error_code failure;
  fs::create_directories(path.parent_path(), failure);
  const bool written = (std::ofstream(draft) << cache_text(costs) << std::flush).good();
  if (written) fs::rename(draft, path, failure);
  if (written && !failure) return;
  fs::remove(draft, failure);
  throw FileError(
      text("cannot write ", path.string(), "; set OVERTONE_CACHE to a writable folder"));
}

}  // namespace overtone
