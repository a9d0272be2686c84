#pragma once

#include "overtone/device_array.h"

namespace overtone {

/// Borrows a matrix whose rows have no gaps between them.
inline DeviceArray array_of(MatrixView a) {
  return DeviceArray::borrow(a.data, ElementType::kFloat64, {a.rows, a.cols});
}

/// Unset, on the host or on the GPU.
DeviceArray allocate_array(const Context& context, Device device, ElementType type, Indices shape);

/// Whether so many float64 take little enough of CUDA's memory to be a second copy of a matrix.
bool suits_a_twin(const Indices& shape);
/// Unset float64 on CUDA, for such a copy. It has no data if it does not suit, or finds no room.
DeviceArray allocate_twin(const Context& context, const Indices& shape);

/// A copy on the host, which the caller must not change. CUDA's kernels that are given float64
/// matrices within it read the original where it lies.
DeviceArray mirror_on_host(const Context& context, const DeviceArray& array);

}  // namespace overtone
