#include "offload/plugins.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "overtone/error.h"

namespace overtone {
namespace {

std::atomic<pid_t> cuda_process{0};

PluginReport open_plugin(const char* file) {
  Dl_info library;
  dladdr(reinterpret_cast<void*>(&open_plugin), &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename(file);
  if (!std::filesystem::exists(path)) {
    return {.description =
                "this overtone was built without CUDA; put nvcc on PATH and install it again"};
  }
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "overtone_open_plugin") : nullptr;
  if (entry == nullptr) return {.description = text("the plug-in did not load: ", dlerror())};
  PluginReport report;
  reinterpret_cast<PluginEntry>(entry)(&report);
  return report;
}

}  // namespace

const PluginReport& open_cuda() {
  static const PluginReport report = [] {
    cuda_process = getpid();
    return open_plugin("libovertone_cuda.so");
  }();
  static const PluginReport forked{
      .description = "CUDA was started before this process forked; use the 'spawn' start method"};
  return report.backend == nullptr || cuda_process == getpid() ? report : forked;
}

bool cuda_was_opened() { return cuda_process != 0; }

}  // namespace overtone
