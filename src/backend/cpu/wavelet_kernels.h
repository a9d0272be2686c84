#pragma once

#include "backend/cpu/dispatch.h"

namespace overtone::cpu {

/// A pair of filters of an even length.
struct FilterPair {
  const double* low;
  const double* high;
  Index length;
};

/// `analyse` and `synthesise` read and write at most this many values beyond their ends.
inline constexpr Index kWaveletOverrun = 16;

struct WaveletKernels {
  /// approximation[k] = sum over t of low[t] * x[2k + t], and the same for the detail.
  void (*analyse)(FilterPair filters, Index count, const double* x, double* approximation,
                  double* detail);
  /// The transpose: out[2m + b] = sum over s of low[length - 2 - 2s + b] * approximation[m + s],
  /// plus the same of the detail.
  void (*synthesise)(FilterPair filters, Index pairs, const double* approximation,
                     const double* detail, double* out);
  /// Both bands of one Haar level, side by side, with no overrun. It fetches the next spectrum.
  void (*haar)(Index count, const double* x, double* out);
  /// Zeroes magnitudes below the threshold, and takes `cut` off the others.
  void (*shrink)(Index count, double threshold, double cut, double* x);
  /// The sum of -q ln q, where q = (factor * x)^2.
  double (*entropy)(Index count, const double* x, double factor);

  static const WaveletKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
