#pragma once

#include "core/inline.h"
#include "overtone/device_array.h"

namespace overtone {

/// Calls visit with a zero of the type, unless that is complex.
template <class Visit>
OVERTONE_INLINE void with_element(ElementType type, Visit visit) {
  switch (type) {
    case ElementType::kInt8:
      return visit(std::int8_t{});
    case ElementType::kBool:
    case ElementType::kUint8:
      return visit(std::uint8_t{});
    case ElementType::kInt16:
      return visit(std::int16_t{});
    case ElementType::kUint16:
      return visit(std::uint16_t{});
    case ElementType::kInt32:
      return visit(std::int32_t{});
    case ElementType::kUint32:
      return visit(std::uint32_t{});
    case ElementType::kInt64:
      return visit(std::int64_t{});
    case ElementType::kUint64:
      return visit(std::uint64_t{});
    case ElementType::kFloat32:
      return visit(float{});
    case ElementType::kFloat64:
      return visit(double{});
    case ElementType::kComplex64:
      return;
  }
}

inline bool is_real(ElementType type) { return type >= ElementType::kFloat32; }

}  // namespace overtone
