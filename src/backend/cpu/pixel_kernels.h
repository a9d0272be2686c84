#pragma once

#include "backend/cpu/dispatch.h"
#include "core/element_types.h"

namespace overtone::cpu {

struct PixelLimits {
  double low;
  double high;
  /// NaN if there is none.
  double no_data;
};

struct PixelKernels {
  /// Converts values to float64. Returns whether all lie strictly within the limits and are data.
  bool (*widen)(ElementType type, const void* values, Index count, PixelLimits limits, double* out);
  /// x = (x - dark) * gain
  void (*correct)(Index count, const double* dark, const double* gain, double* x);

  static const PixelKernels kPortable, kAvx2, kAvx512;
};

inline constexpr Index kMostRunPixels = 512;

/// Pixels of one line. Either they are neighbours in memory, and at least kMostLanes; or the bands
/// are, and `bands` counts up by one. Strides are in elements.
struct PixelRun {
  const void* first;
  ElementType type;
  Index count;
  Index pixel_stride;
  Index band_stride;
  const Index* bands;
  Index width;
  /// A weight for each band, in each of two sums.
  const double* raw;
  const double* scaled;
  PixelLimits limits;
};

/// All but `raw` are of the values less the first. `squares` is zero if one is saturated or
/// missing.
struct PixelSums {
  double raw;
  double scaled;
  double sum;
  double squares;
};

struct PixelSumKernels {
  void (*sum)(const PixelRun& run, PixelSums* out);

  static const PixelSumKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
