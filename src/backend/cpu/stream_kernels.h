#pragma once

#include "backend/cpu/dispatch.h"

namespace overtone::cpu {

/// Loops of the steps that pass over the spectra once, compiled for each instruction set.
struct StreamKernels {
  /// Whether no value is NaN or greater than `limit` in size.
  bool (*within)(Index count, const double* x, double limit);

  static const StreamKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
