#pragma once

// A mirror is an array on the host that nothing writes to, and that has a twin on a GPU. A matrix
// that lies within one need not travel.

#include "overtone/device_array.h"

namespace overtone {

/// A twin is a second copy, so a matrix is given one only if the GPU's memory is this many times
/// its size.
inline constexpr Index kTwinShare = 8;

/// Returns the copy, which is a mirror for as long as the result lives.
DeviceArray as_mirror(DeviceArray copy, const DeviceArray& original);

/// Promises that a matrix will not change within a scope. It gets a twin when it first travels.
class Unchanging {
 public:
  Unchanging(const Context& context, MatrixView x);

 private:
  std::shared_ptr<void> mirror_;
};

/// Where the same values lie on the GPU, or null.
std::shared_ptr<const double> twin_of(MatrixView a);
/// Whether this is the whole of an unchanging matrix that has no twin yet.
bool awaits_twin(MatrixView a);
/// The values must have arrived.
void set_twin(MatrixView a, const std::shared_ptr<void>& twin);
/// What an upload of the matrix moves.
double bytes_to_send(MatrixView a);

}  // namespace overtone
