#include "engine/distortions.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/distortion_kernels.h"
#include "backend/cpu/stream_kernels.h"
#include "core/axis.h"
#include "core/parallel.h"
#include "overtone/error.h"

namespace overtone {

DistortionOps::DistortionOps(const Context& context)
    : StreamOps(context),
      filters_(cpu::table_for<cpu::StreamKernels>(context)),
      own_(cpu::table_for<cpu::DistortionKernels>(context)) {}

void DistortionOps::affine(Span x, double gain, double offset, const double* weights,
                           MatrixView basis, double* out) const {
  own_.affine(std::ssize(x), x.data(), gain, offset, basis.rows, weights, basis.data, out, next_);
}

double DistortionOps::largest_size(Span x) const {
  const auto [low, high] = extremes(x);
  return std::max(-low, high);
}

double DistortionOps::deviation(Span x) const {
  const Spread own = spread(x);
  return std::sqrt(own.squares / own.count);
}

void DistortionOps::slide(Span x, Span taps, double* out) const {
  const auto width = static_cast<int>(taps.size());
  const Band band{.count = static_cast<int>(x.size()) - width + 1, .width = width};
  filters_.apply_bands(&band, 1, taps.data(), x.data(), out);
}

void DistortionOps::displace(Span x, const double* slopes, const double* shifts, double scale,
                             double* out) const {
  own_.displace(std::ssize(x), x.data(), slopes, shifts, scale, out, next_);
}

void DistortionOps::stray_light(Span x, double fraction, const double* profile, double* out) const {
  own_.stray_light(std::ssize(x), x.data(), fraction, profile, out, next_);
}

AxisWarp::AxisWarp(Span axis) : axis_(axis) {
  if (axis.size() < 2) return;
  require(is_monotonic(axis), "needs wavelengths that rise or fall throughout");
  const double step = (axis.back() - axis.front()) / static_cast<double>(axis.size() - 1);
  direction_ = step > 0 ? 1 : -1;
  density_ = 1 / step;
  // Far stricter than even_step: the result must be the interpolation on the axis as given.
  for (std::size_t j = 0; j < axis.size(); ++j) {
    const double gap = axis[j] - axis.front() - step * static_cast<double>(j);
    if (std::abs(gap) > 1e-10 * std::abs(step)) density_ = 0;
  }
}

void AxisWarp::unfold(double* shifts) const {
  const auto step = static_cast<Index>(direction_);
  const Index end = step > 0 ? std::ssize(axis_) : -1;
  const auto source = [&](Index j) { return axis_[j] - shifts[j]; };
  for (Index j = step > 0 ? 0 : std::ssize(axis_) - 1; j != end;) {
    const double top = source(j);
    for (j += step; j != end && source(j) < top; j += step) shifts[j] = axis_[j] - top;
  }
}

void AxisWarp::apply(const DistortionOps& ops, Span x, double* shifts, double* out) const {
  if (density_ != 0) return ops.displace(x, nullptr, shifts, density_, out);
  const Index last = std::ssize(axis_) - 1;
  Index k = 0;
  for (Index j = 0; j <= last; ++j) {
    const double source = axis_[j] - shifts[j];
    const auto passed = [&](Index channel) { return (source - axis_[channel]) * direction_ >= 0; };
    while (k + 1 < last && passed(k + 1)) ++k;
    while (k > 0 && !passed(k)) --k;
    shifts[j] = static_cast<double>(j - k) - (source - axis_[k]) / (axis_[k + 1] - axis_[k]);
  }
  ops.displace(x, nullptr, shifts, 1, out);
}

Matrix smoothing_splines(const Context& context, MatrixView x, Span penalties) {
  constexpr Index kGroup = cpu::kMostLanes;
  const VectorOps ops(context);
  const auto& kernels = cpu::table_for<cpu::DistortionKernels>(context);
  Matrix out = Matrix::unset(x.rows, x.cols);
  const Index grain = round_up(row_grain(x.cols), kGroup);
  parallel_ranges(context, x.rows, grain, [&](Index first, Index last) {
    Storage scratch(3 * kGroup * x.cols);
    for (Index top = first; top < last; top += kGroup) {
      const Index rows = std::min(kGroup, last - top);
      for (Index i = top; i < top + rows; ++i) ops.check_row(x, i);
      kernels.smoothing_splines(rows, x.cols, x[top], x.stride, &penalties[top], scratch.data(),
                                out[top]);
    }
  });
  return out;
}

Matrix blended_rows(const Context& context, MatrixView x, const Indices& partners,
                    const std::function<double(Index)>& share) {
  Matrix out = Matrix::unset(x.rows, x.cols);
  parallel_ranges(context, x.rows, row_grain(x.cols), [&](Index first, Index last) {
    DistortionOps ops(context);
    for (Index i = first; i < last; ++i) {
      const Index next = std::min(i + 1, x.rows - 1);
      ops.expect({x[next], out[next], x[partners[next]]});
      const Index fetched = ops.expected().fetch_burst(0);
      ops.check_row(x, i);
      ops.expected().fetch_burst(fetched);
      const double own = share(i);
      const double rest = 1 - own;
      ops.affine(x.row(i), own, 0, &rest, x.row_range(partners[i], 1), out[i]);
    }
  });
  return out;
}

}  // namespace overtone
