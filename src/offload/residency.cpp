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
  named.device = Device::kCuda;
  Placement placement = place(named, work);
  run_placed(
      named, placement, work, [&] { return text(array.bytes(), " bytes"); },
      [&] { required_cuda().copy(context, array, copy); });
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
    array.data = required_cuda().allocate(context, bytes);
  }
  return array;
}

DeviceArray to_device(const Context& context, const DeviceArray& array) {
  if (context.device != Device::kAuto) {
    const bool gpu = place(context, {"copy"}).device == Device::kCuda;
    return copied(context, array, gpu ? Device::kCuda : Device::kCpu);
  }
  try {
    if (open_cuda().backend != nullptr) return copied(context, array, Device::kCuda);
  } catch (const DeviceError& error) {
    context.warn(text("The array stays on the host: ", error.what(), "."));
  }
  return to_host(context, array);
}

DeviceArray to_host(const Context& context, const DeviceArray& array) {
  return copied(context, array, Device::kCpu);
}

DeviceArray mirror_on_host(const Context& context, const DeviceArray& array) {
  return array.device == Device::kCpu ? array : as_mirror(to_host(context, array), array);
}

void wait_for_device(const DeviceArray& array) {
  if (array.device != Device::kCpu) required_cuda().wait_for_all();
}

}  // namespace overtone
