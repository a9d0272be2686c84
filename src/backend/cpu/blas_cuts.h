#pragma once

// BLAS calls, cut into calls of OpenBLAS for the pool's threads. The cuts depend on the call alone,
// so the bits do not depend on the thread count.

#include "backend/blas_call.h"

namespace overtone::cpu {

/// Level 1.
double vectors_in_parts(const Context& context, const BlasCall& call);
/// Copy and rescale.
void entries_in_parts(const Context& context, const BlasCall& call);
/// Levels 2 and 3.
void matrices_in_parts(const Context& context, const BlasCall& call);

}  // namespace overtone::cpu
