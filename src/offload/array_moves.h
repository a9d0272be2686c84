#pragma once

// Strided arrays on their way between devices.

#include "backend/blas_call.h"

namespace overtone {

/// An array, and its memory if it has any of its own.
struct HeldArray {
  blas::Array array;
  DeviceArray memory;
};

/// Unset, with the shape and type of another.
HeldArray make_packed(const Context& context, const blas::Array& like, bool by_columns,
                      Device device);
/// to = from, within `part`. Each may have any strides, and lie anywhere.
void move_entries(const Context& context, const blas::Array& from, const blas::Array& to,
                  Part part = Part::kAll);

}  // namespace overtone
