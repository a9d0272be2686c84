#include "backend/webgpu/api.h"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "overtone/error.h"

namespace overtone::webgpu {
namespace {

constexpr Word kVersion = 27;
constexpr const char* kRemedy =
    "; install it with: conda create -p ~/.overtone/webgpu -c conda-forge wgpu-native=27";

std::vector<std::string> places() {
  if (const char* named = std::getenv("OVERTONE_WGPU_LIBRARY")) return {named};
  std::vector<std::string> all;
  for (const auto& [variable, folder] :
       {std::pair{"HOME", "/.overtone/webgpu"}, {"CONDA_PREFIX", ""}}) {
    if (const char* root = std::getenv(variable))
      all.push_back(text(root, folder, "/lib/libwgpu_native.so"));
  }
  all.emplace_back("libwgpu_native.so");
  return all;
}

void* load_library() {
  std::string trouble = "wgpu-native was not found";
  for (const std::string& place : places()) {
    void* library = dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* version = library != nullptr ? dlsym(library, "wgpuGetVersion") : nullptr;
    if (version == nullptr) continue;
    // Its structures change from one version to the next.
    const Word major = reinterpret_cast<Word (*)()>(version)() >> 24;
    if (major == kVersion) return library;
    trouble = text(place, " is wgpu-native ", major, ", not ", kVersion);
  }
  throw DeviceError(trouble + kRemedy);
}

}  // namespace

void* symbol(const char* name) {
  static void* library = load_library();
  void* found = dlsym(library, name);
  if (found == nullptr) throw DeviceError(text("wgpu-native lacks ", name, kRemedy));
  return found;
}

}  // namespace overtone::webgpu
