#pragma once

#include "backend/cpu/dispatch.h"

namespace overtone::cpu {

/// Tests of low <= x <= high, which NaN fails.
struct RangeKernels {
  Index (*count_within)(Index count, const double* x, double low, double high);
  /// Clears the flag of each value that fails.
  void (*keep_within)(Index count, const double* x, double low, double high, Index* flags);

  static const RangeKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
