#include "backend/webgpu/adapter.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace overtone::webgpu {
namespace {

std::atomic<bool> was_lost{false};
thread_local std::string first_error;
thread_local bool ran_out = false;

void note_loss(const Handle* /*device*/, Word /*kind*/, Text /*message*/, void* /*a*/,
               void* /*b*/) {
  was_lost = true;
}

void note_error(const Handle* /*device*/, Word kind, Text message, void* /*a*/, void* /*b*/) {
  if (!first_error.empty()) return;
  first_error = message.view();
  // It counts a buffer that the driver refuses as an error of validation.
  ran_out = kind == kOutOfMemoryError || first_error.find("Not enough memory") != std::string::npos;
}

Adapter find_adapter() {
  const InstanceExtras extras;
  const InstanceDescriptor descriptor{&extras};
  Handle instance = wgpu<"wgpuCreateInstance", Handle>(&descriptor);
  const auto list = [&](Handle* out) {
    return wgpu<"wgpuInstanceEnumerateAdapters", Size>(instance, Handle{}, out);
  };
  std::vector<Handle> handles(list(nullptr));
  list(handles.data());
  const char* wanted = std::getenv("OVERTONE_WEBGPU_ADAPTER");
  std::vector<Adapter> found;
  for (Handle handle : handles) {
    AdapterInfo info{};
    wgpu<"wgpuAdapterGetInfo", Word>(handle, &info);
    const Adapter own{handle, text(info.device.view(), ", driver ", info.driver.view()),
                      info.type == kSoftwareAdapter, info.type == kDiscreteAdapter};
    wgpu<"wgpuAdapterInfoFreeMembers">(info);
    if (wanted == nullptr || own.name.find(wanted) != std::string::npos) found.push_back(own);
  }
  if (found.empty() && !handles.empty())
    throw DeviceError(
        text("no adapter has '", wanted, "' in its name, as OVERTONE_WEBGPU_ADAPTER asks"));
  if (found.empty()) throw DeviceError("no adapter was found; install the GPU's Vulkan driver");
  return *std::ranges::min_element(
      found, {}, [](const Adapter& own) { return std::pair(own.software, !own.discrete); });
}

Gpu start_device() {
  Gpu own;
  Handle handle = adapter().handle;
  wgpu<"wgpuAdapterGetLimits", Word>(handle, &own.limits);
  if (own.limits.storage_bindings < kMostArrays || own.limits.workgroup_threads < 256 ||
      own.limits.workgroup_bytes < 16384)
    throw DeviceError(adapter().name + " is below WebGPU's standard limits");
  std::vector<Word> features;
  const auto take = [&](Word feature) {
    const bool offered = wgpu<"wgpuAdapterHasFeature", Word>(handle, feature) != 0;
    if (offered) features.push_back(feature);
    return offered;
  };
  own.has_int64 = take(kShaderInt64);
  // Only as an int64 can a shader see the bits of a float64.
  own.has_float64 = take(kShaderFloat64) && own.has_int64;
  own.has_timestamps = take(kTimestamps);

  const DeviceDescriptor descriptor{.feature_count = features.size(),
                                    .features = features.data(),
                                    .limits = &own.limits,
                                    .on_loss = {.function = note_loss},
                                    .on_error = note_error};
  // The library answers before it returns.
  const auto answered = [](Word /*status*/, Handle device, Text message, void* out, void* /*b*/) {
    *static_cast<Handle*>(out) = device;
    if (device == nullptr) first_error = message.view();
  };
  wgpu<"wgpuAdapterRequestDevice", Size>(
      handle, &descriptor,
      Callback<void(Word, Handle, Text, void*, void*)>{.function = answered, .first = &own.device});
  check("start");
  own.queue = wgpu<"wgpuDeviceGetQueue", Handle>(own.device);
  return own;
}

Index lowered(Size limit, const char* variable, Index least, Index unit = 1) {
  const auto most = static_cast<Index>(std::min<Size>(limit, Size{1} << 50));
  const char* asked = std::getenv(variable);
  if (asked == nullptr) return most;
  char* end = nullptr;
  const Index count = std::strtoll(asked, &end, 10);
  require(*end == '\0' && count >= least, variable, " must be a whole number of at least ", least,
          "; got '", asked, "'");
  return std::min(most / unit, count) * unit;
}

}  // namespace

const Adapter& adapter() {
  static const Adapter own = find_adapter();
  return own;
}

Gpu& gpu() {
  static Gpu own = start_device();
  return own;
}

Precision Gpu::precision_of(ElementType type) const {
  if (type == ElementType::kFloat32) return Precision::kSingle;
  if (!wide) throw Lacking("float64, which failed its test");
  return *wide;
}

// NVIDIA's driver claims more, but allocates no more than this at once.
Index largest_buffer_bytes() {
  return lowered(std::min(gpu().limits.buffer_bytes, Size{4094} << 20), "OVERTONE_WEBGPU_BUFFER_KB",
                 4, 1024);
}

// Shaders count in int32.
Index most_bound_bytes() {
  const Size limit = std::min({gpu().limits.storage_binding_bytes,
                               static_cast<Size>(largest_buffer_bytes()), Size{1} << 31});
  return lowered(limit, "OVERTONE_WEBGPU_BINDING_KB", 4, 1024) / 16 * 16 - kBindingAlignment - 32;
}

Index most_workgroups() {
  return lowered(gpu().limits.workgroups, "OVERTONE_WEBGPU_WORKGROUPS", 1);
}

Index allowed_memory() { return lowered(~Size{0}, "OVERTONE_WEBGPU_MEMORY_MB", 1, 1 << 20); }

void check(std::string_view attempt) {
  const std::string error = std::exchange(first_error, {});
  if (was_lost) throw DeviceError("the GPU was lost; only a new process can use it again");
  if (error.empty()) return;
  if (std::exchange(ran_out, false)) throw OutOfMemory("the GPU is out of memory");
  throw DeviceError(text("the GPU could not ", attempt, ": ", error));
}

}  // namespace overtone::webgpu
