#include <array>
#include <numeric>

#include "core/element_types.h"

namespace overtone {

std::string_view element_name(ElementType type) {
  constexpr std::array kNames{"bool",   "int8",  "uint8",  "int16",   "uint16",  "int32",
                              "uint32", "int64", "uint64", "float32", "float64", "complex64"};
  return kNames.at(static_cast<int>(type));
}

Index element_bytes(ElementType type) {
  Index bytes = 2 * sizeof(float);
  with_element(type, [&](auto zero) { bytes = sizeof zero; });
  return bytes;
}

DeviceArray DeviceArray::borrow(const void* data, ElementType type, Indices shape, Device device) {
  return {type, std::move(shape), device, {std::shared_ptr<void>(), const_cast<void*>(data)}};
}

Index DeviceArray::size() const {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

}  // namespace overtone
