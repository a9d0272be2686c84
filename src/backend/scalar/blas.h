#pragma once

#include "backend/blas_call.h"

namespace overtone {

/// Each entry from its formula.
BlasResult plain_blas(const Context& context, const BlasCall& call);

}  // namespace overtone
