#pragma once

#include <memory>

#include "overtone/context.h"

namespace overtone {

/// kBool is a byte, true unless zero.
enum class ElementType : std::uint8_t {
  kBool,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat32,
  kFloat64,
  /// For BLAS alone.
  kComplex64
};
/// As NumPy spells it.
std::string_view element_name(ElementType type);
Index element_bytes(ElementType type);

/// A dense row-major array in the memory of one device. Copies share their elements.
struct DeviceArray {
  ElementType type = ElementType::kFloat64;
  Indices shape;
  Device device = Device::kCpu;
  std::shared_ptr<void> data;

  /// Of the caller's own memory, which must outlive it. The library only reads it.
  static DeviceArray borrow(const void* data, ElementType type, Indices shape,
                            Device device = Device::kCpu);
  Index size() const;
  Index bytes() const { return size() * element_bytes(type); }
};

/// A copy on the context's device. kAuto means a GPU if there is one with room, else the host.
DeviceArray to_device(const Context& context, const DeviceArray& array);
DeviceArray to_host(const Context& context, const DeviceArray& array);
/// Waits for all the work on the array's device, other libraries' too. Call it before overtone
/// reads what they have written, or frees what they have read.
void wait_for_device(const DeviceArray& array);

}  // namespace overtone
