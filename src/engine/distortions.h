#pragma once

// What augmenters do to a spectrum, in the context's instruction set.

#include "backend/cpu/upcoming.h"
#include "engine/streams.h"

namespace overtone {

namespace cpu {
struct DistortionKernels;
}

class DistortionOps : public StreamOps {
 public:
  explicit DistortionOps(const Context& context);

  /// The loops below then fetch these rows while they work.
  void expect(const cpu::Upcoming& next) { next_ = next; }
  const cpu::Upcoming& expected() const { return next_; }

  /// out = gain * x + offset + weights * basis, whose rows are dense. `out` may be x.
  void affine(Span x, double gain, double offset, const double* weights, MatrixView basis,
              double* out) const;
  /// out = gain * x, to the bit.
  void times(Span x, double gain, double* out) const { affine(x, gain, -0.0, nullptr, {}, out); }
  double largest_size(Span x) const;
  /// With the divisor n; zero for a flat spectrum.
  double deviation(Span x) const;
  /// out[j] = the sum of taps[t] * x[j + t], for each j at which the taps lie within x.
  void slide(Span x, Span taps, double* out) const;
  /// out[j] = x(j - scale * shifts[j]), holding the end values. Between channels x is a line, or
  /// with `slopes` the cubic that has them.
  void displace(Span x, const double* slopes, const double* shifts, double scale,
                double* out) const;
  /// -log10((10^-x + s) / (1 + s)), with s = fraction * profile in (0, 1e7). `out` may be x.
  void stray_light(Span x, double fraction, const double* profile, double* out) const;

 private:
  const cpu::StreamKernels& filters_;
  const cpu::DistortionKernels& own_;
  cpu::Upcoming next_;
};

/// Reads spectra at shifted positions of an axis that rises or falls, evenly or not.
class AxisWarp {
 public:
  /// Refuses an axis that turns. It borrows the axis.
  explicit AxisWarp(Span axis);

  /// Changes the shifts so that, along the rising axis, axis - shifts is its own running maximum.
  void unfold(double* shifts) const;
  /// out = x(axis - shifts) by linear interpolation, holding the end values. It overwrites the
  /// shifts, and `out` must not be x.
  void apply(const DistortionOps& ops, Span x, double* shifts, double* out) const;

 private:
  Span axis_;
  double direction_ = 1;
  /// Channels for each unit of the axis, with its sign; zero if the axis is uneven.
  double density_ = 1;
};

/// Each row's cubic smoothing spline on the channel index, with that row's penalty. It checks the
/// rows as map_spectra does.
Matrix smoothing_splines(const Context& context, MatrixView x, Span penalties);

/// Row i is w x[i] + (1 - w) x[partners[i]], with w = share(i), which any thread may call. It
/// checks the rows as map_spectra does.
Matrix blended_rows(const Context& context, MatrixView x, const Indices& partners,
                    const std::function<double(Index)>& share);

}  // namespace overtone
