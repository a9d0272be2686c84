#include "offload/residency.h"

#include <cstring>

#include "core/memory_budget.h"
#include "core/mirrors.h"
#include "core/parallel.h"
#include "core/real.h"
#include "offload/placement.h"
#include "offload/plugins.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Between any two places.
DeviceArray copied(const Context& context, const DeviceArray& array, Device device) {
  if (is_gpu(array.device) && is_gpu(device) && array.device != device)
    return copied(context, copied(context, array, Device::kCpu), device);
  DeviceArray copy = allocate_array(context, device, array.type, array.shape);
  auto* target = static_cast<std::byte*>(copy.data.get());
  const auto* source = static_cast<const std::byte*>(array.data.get());
  if (array.device == Device::kCpu && device == Device::kCpu) {
    parallel_ranges(context, array.bytes(), Index{2} << 20, [&](Index first, Index last) {
      std::memcpy(target + first, source + first, last - first);
    });
    return copy;
  }
  const auto bytes = real(array.bytes());
  const Work work{.kernel = "copy",
                  .gpu_traffic = bytes,
                  .sent = array.device == Device::kCpu ? bytes : 0,
                  .returned = device == Device::kCpu ? bytes : 0};
  Context named = context;
  named.device = is_gpu(device) ? device : array.device;
  Placement placement = place(named, work);
  run_placed(
      named, placement, work, [&] { return text(array.bytes(), " bytes"); },
      [&] { required_gpu(named.device).copy(context, array, copy); });
  return copy;
}

}  // namespace

DeviceArray allocate_array(const Context& context, Device device, ElementType type, Indices shape) {
  DeviceArray array{type, std::move(shape), device};
  const Index bytes = std::max<Index>(array.bytes(), 1);
  if (device == Device::kCpu) {
    if (bytes > Index{1} << 30)
      require_memory(real(bytes) / 8, text("an array of ", bytes, " bytes"));
    array.data = {detail::allocate(bytes), detail::release};
  } else {
    array.data = required_gpu(device).allocate(context, bytes);
  }
  return array;
}

bool suits_a_twin(const Indices& shape) {
  return DeviceArray{.shape = shape}.bytes() <= usable_gpu_bytes(Device::kCuda) / kTwinShare;
}

DeviceArray allocate_twin(const Context& context, const Indices& shape) {
  if (!suits_a_twin(shape)) return {};
  try {
    return allocate_array(context, Device::kCuda, ElementType::kFloat64, shape);
  } catch (const DeviceError&) {
    return {};
  }
}

DeviceArray to_device(const Context& context, const DeviceArray& array) {
  if (context.device != Device::kAuto)
    return copied(context, array, is_gpu(context.device) ? context.device : Device::kCpu);
  try {
    const PluginReport& report = open_gpu(automatic_gpu());
    const bool suits =
        !report.software && (report.whole_float64 || array.type != ElementType::kFloat64);
    if (report.backend != nullptr && suits) return copied(context, array, automatic_gpu());
  } catch (const DeviceError& error) {
    context.warn(text("The array stays on the host: ", error.what(), "."));
  }
  return to_host(context, array);
}

DeviceArray to_host(const Context& context, const DeviceArray& array) {
  return copied(context, array, Device::kCpu);
}

DeviceArray mirror_on_host(const Context& context, const DeviceArray& array) {
  if (array.device == Device::kCuda) return as_mirror(to_host(context, array), array);
  return array.device == Device::kCpu ? array : to_host(context, array);
}

void wait_for_device(const DeviceArray& array) {
  if (array.device != Device::kCpu) required_gpu(array.device).wait_for_all();
}

}  // namespace overtone
