#include "offload/plugins.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <filesystem>

#include "overtone/error.h"

namespace overtone {
namespace {

std::atomic<pid_t> cuda_process{0};
std::atomic<const PluginReport*> replacement{nullptr};

PluginReport with_absence(PluginReport report) {
  if (report.backend == nullptr) report.absence = "no GPU: " + report.description;
  return report;
}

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
  if (const PluginReport* other = replacement) return *other;
  static const PluginReport report = [] {
    cuda_process = getpid();
    const auto start = std::chrono::steady_clock::now();
    PluginReport own = with_absence(open_plugin("libovertone_cuda.so"));
    // Another library may have started the driver already, as it will not have in every process.
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    own.start_seconds = std::max(taken.count(), 0.2);
    return own;
  }();
  static const PluginReport forked = with_absence(
      {.description = "CUDA was started before this process forked; use the 'spawn' start method"});
  return report.backend == nullptr || cuda_process == getpid() ? report : forked;
}

bool cuda_was_opened() { return cuda_process != 0 || replacement != nullptr; }

GpuBackend& required_cuda() {
  const PluginReport& cuda = open_cuda();
  if (cuda.backend == nullptr)
    throw DeviceError("device 'cuda' is not available: " + cuda.description);
  return *cuda.backend;
}

Index usable_gpu_bytes() {
  return std::min(open_cuda().memory_bytes, required_cuda().allowed_bytes());
}

void replace_cuda(const PluginReport* report) { replacement = report; }

}  // namespace overtone
