#pragma once

#include "backend/cpu/dispatch.h"
#include "backend/cpu/upcoming.h"

namespace overtone::cpu {

/// Loops of the augmenters, compiled for each instruction set. DistortionOps describes them.
struct DistortionKernels {
  void (*affine)(Index count, const double* x, double gain, double offset, Index terms,
                 const double* weights, const double* basis, double* out, Upcoming next);
  void (*displace)(Index count, const double* x, const double* slopes, const double* shifts,
                   double scale, double* out, Upcoming next);
  void (*stray_light)(Index count, const double* x, double fraction, const double* profile,
                      double* out, Upcoming next);
  /// `scratch` holds 3 * kMostLanes * count values.
  void (*smoothing_splines)(Index rows, Index count, const double* x, Index stride,
                            const double* penalties, double* scratch, double* out);

  static const DistortionKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
