#pragma once

// A mirror is the library's own copy on the host of an array on a GPU. Nothing writes to it, so a
// matrix that lies within one need not travel.

#include "overtone/device_array.h"

namespace overtone {

/// Returns the copy, which is a mirror for as long as the result lives.
DeviceArray as_mirror(DeviceArray copy, const DeviceArray& original);

/// Where the same values lie on the GPU, or null.
const double* twin_of(MatrixView a);
/// What an upload of the matrix moves.
double bytes_to_send(MatrixView a);

}  // namespace overtone
