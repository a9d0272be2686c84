#pragma once

#include "engine/blas_request.h"

namespace overtone {

/// A request whose arrays agree with one another, and have the strides that a BlasCall needs.
/// `c` is set, with no data if it was left out.
BlasRequest checked_request(const BlasRequest& request);

/// Whether two arrays have a byte in common. Those with no unit stride count by whole lines.
bool overlap(const blas::Array& a, const blas::Array& b);
bool same_entries(const blas::Array& a, const blas::Array& b);

}  // namespace overtone
