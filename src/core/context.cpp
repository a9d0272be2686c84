#include "overtone/context.h"

#include <algorithm>
#include <array>

#include "overtone/error.h"

namespace overtone {
namespace {
constexpr std::array<std::string_view, 5> kDeviceNames{"auto", "cpu", "scalar", "cuda", "webgpu"};
}

Device parse_device(std::string_view name) {
  const auto* place = std::ranges::find(kDeviceNames, name);
  require(place != kDeviceNames.end(),
          "device must be one of auto, cpu, scalar, cuda, webgpu; got '", name, "'");
  return static_cast<Device>(place - kDeviceNames.begin());
}

std::string_view device_name(Device device) { return kDeviceNames.at(static_cast<int>(device)); }

int Context::thread_count() const {
  if (device == Device::kScalar) return 1;
  return threads > 0 ? std::min(threads, kMaxThreads) : default_threads();
}

void Context::checkpoint() const {
  if (observer != nullptr && observer->cancelled()) throw Cancelled();
}

void Context::progress(std::string_view task, double fraction) const {
  if (observer != nullptr) observer->progress(task, fraction);
  checkpoint();
}

void Context::warn(const std::string& message) const {
  if (observer != nullptr) observer->warning(message);
}

}  // namespace overtone
