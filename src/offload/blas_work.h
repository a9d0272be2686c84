#pragma once

#include "backend/blas_call.h"
#include "offload/work.h"

namespace overtone {

/// The arrays may lie anywhere.
Work blas_work(const char* name, const BlasCall& call);

}  // namespace overtone
