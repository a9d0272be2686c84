#pragma once

#include "backend/blas_call.h"

// SciPy's build of OpenBLAS prefixes its symbols, so that it can sit beside another copy.
#ifdef OVERTONE_SCIPY_OPENBLAS
#define OVERTONE_BLAS(name) scipy_##name
#else
#define OVERTONE_BLAS(name) name
#endif

namespace overtone::cpu {

/// Our pool supplies the threads. Others, such as threadpoolctl, may raise OpenBLAS's count.
void use_one_thread();

/// One call of OpenBLAS, on this thread, for any routine but copy, rescale and gemmtr. Sizes and
/// strides must fit an int, and a lone vector's stride be positive.
double call_openblas(const BlasCall& call);

}  // namespace overtone::cpu
