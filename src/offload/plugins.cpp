#include "offload/plugins.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <mutex>

#include "overtone/error.h"

namespace overtone {
namespace {

PluginReport with_absence(PluginReport report) {
  if (report.backend == nullptr) report.absence = "no GPU: " + report.description;
  return report;
}

/// It grows in a child.
std::atomic<int> forks{0};

class Plugin {
 public:
  Plugin(const char* file, const char* name, const char* remedy)
      : file_(file),
        unbuilt_(text("this overtone was built without ", name, remedy)),
        forked_(with_absence({.description = text(name, " was started before this process forked; ",
                                                  "use the 'spawn' start method")})) {}

  const PluginReport& open() {
    std::call_once(once_, [&] {
      const auto start = std::chrono::steady_clock::now();
      try {
        reinterpret_cast<PluginEntry>(entry("overtone_open_plugin"))(&report_);
      } catch (const std::exception& error) {
        report_.description = error.what();
      }
      report_ = with_absence(report_);
      // Another library may have started the driver already, as it will not have in every process.
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      report_.start_seconds = std::max(taken.count(), 0.2);
      pthread_atfork(nullptr, nullptr, [] { ++forks; });
      forks_before_ = forks.load();
    });
    return report_.backend == nullptr || forks_before_ == forks ? report_ : forked_;
  }
  bool opened() const { return forks_before_ >= 0; }

  void* entry(const char* name) const {
    Dl_info library;
    dladdr(reinterpret_cast<void*>(&with_absence), &library);
    const auto path = std::filesystem::path(library.dli_fname).replace_filename(file_);
    if (!std::filesystem::exists(path)) throw DeviceError(unbuilt_);
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* found = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (found == nullptr) throw DeviceError(text("the plug-in did not load: ", dlerror()));
    return found;
  }

 private:
  const char* file_;
  std::string unbuilt_;
  PluginReport forked_;
  std::once_flag once_;
  PluginReport report_;
  std::atomic<int> forks_before_{-1};
};

Plugin& plugin_of(Device gpu) {
  static Plugin cuda("libovertone_cuda.so", "CUDA", "; put nvcc on PATH and install it again");
  static Plugin webgpu("libovertone_webgpu.so", "WebGPU", "");
  return gpu == Device::kWebGpu ? webgpu : cuda;
}

std::atomic<const PluginReport*> replacement{nullptr};
std::atomic<Device> replaced{Device::kCuda};
std::atomic<Device> chosen_gpu{Device::kCuda};

/// Asking spares the start of a software adapter, which would never be chosen.
bool has_webgpu_hardware() {
  try {
    return reinterpret_cast<bool (*)()>(
        plugin_of(Device::kWebGpu).entry("overtone_has_hardware"))();
  } catch (const DeviceError&) {
    return false;
  }
}

}  // namespace

const PluginReport& open_gpu(Device gpu) {
  static const PluginReport hidden = with_absence({.description = "another stands in for it"});
  if (const PluginReport* other = replacement) return gpu == replaced ? *other : hidden;
  return plugin_of(gpu).open();
}

bool gpu_was_opened(Device gpu) { return replacement != nullptr || plugin_of(gpu).opened(); }

GpuBackend& required_gpu(Device gpu) {
  const PluginReport& report = open_gpu(gpu);
  if (report.backend == nullptr)
    throw DeviceError(
        text("device '", device_name(gpu), "' is not available: ", report.description));
  return *report.backend;
}

Index usable_gpu_bytes(Device gpu) {
  return std::min(open_gpu(gpu).memory_bytes, required_gpu(gpu).allowed_bytes());
}

Device automatic_gpu() {
  static std::once_flag once;
  if (replacement == nullptr) {
    std::call_once(once, [] {
      if (open_gpu(Device::kCuda).backend == nullptr && has_webgpu_hardware() &&
          open_gpu(Device::kWebGpu).backend != nullptr)
        chosen_gpu = Device::kWebGpu;
    });
  }
  return likely_gpu();
}

Device likely_gpu() { return replacement != nullptr ? replaced : chosen_gpu; }

void replace_gpu(Device gpu, const PluginReport* report) {
  replaced = gpu;
  replacement = report;
}

}  // namespace overtone
