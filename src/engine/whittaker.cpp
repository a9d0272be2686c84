// Penalised least squares with second differences. simd/whittaker.h explains the elimination.

#include <array>
#include <cmath>

#include "core/parallel.h"
#include "engine/lane_solver.h"
#include "engine/streams.h"

namespace overtone {
namespace {

using cpu::BaselineKernels;

/// Smaller values act as these do, and would leave the range of float64.
constexpr double kLeastLam = 1e-50;
constexpr double kLeastWeight = 1e-25;
/// Residuals below this share of the spectrum keep under four digits, too few to choose weights by.
constexpr double kLeastResidual = 1e-12;
/// Those below this share may be rounding error alone.
constexpr double kLeastAirplsDepth = 1e-14;
/// airPLS's weights grow no sharper after this many fits.
constexpr Index kSharpest = 50;

/// The penalty is blind to a straight line, so the lanes hold each spectrum less its chord.
class ReweightedSolver final : public LaneSolver {
 public:
  ReweightedSolver(const Context& context, Index channels, const ReweightedFit& fit, double tol)
      : simd_(cpu::table_for<BaselineKernels>(context)),
        ops_(context),
        planes_(5, channels, simd_.lanes),
        batch_{.channels = channels,
               .rule = fit.rule,
               .lam = std::max(fit.lam, kLeastLam),
               .lam_1 = fit.lam_1,
               .p = std::max(fit.p, kLeastWeight),
               .x = planes_[0],
               .weights = planes_[1],
               .residuals = planes_[2],
               .couplings = planes_[3],
               .pulls = planes_[4]},
        start_(fit.start),
        row_(start_.cols),
        tol_(tol) {}

  bool begin(Index lane, Span x) override {
    const Chord chord(x);
    if (chord.fits()) return false;
    for (Index j = 0; j < batch_.channels; ++j) batch_.x[j * simd_.lanes + lane] = chord.gap(j);
    sizes_[lane] = ops_.sum_of_sizes(x);
    // airPLS can be left with two weighted channels. Its line then meets them, and rounding must
    // not decide whether they keep their weights.
    if (batch_.rule == WeightRule::kAirpls) {
      batch_.negative_below[lane] =
          -kLeastAirplsDepth * sizes_[lane] / static_cast<double>(batch_.channels);
    }
    if (start_.empty()) {
      batch_.unweighted[lane] = 1;
    } else {
      weigh_by_start(lane, chord);
    }
    return true;
  }

  void fit(const Indices& fits) override {
    for (Index lane = 0; lane < simd_.lanes; ++lane) {
      batch_.sharpness[lane] = static_cast<double>(std::min(fits[lane] + 1, kSharpest));
    }
    simd_.reweight(batch_);
  }

  bool settled(Index lane) const override {
    const bool too_few = batch_.negatives[lane] < 2;
    if (batch_.rule == WeightRule::kAirpls) {
      return too_few || batch_.negative_sum[lane] < tol_ * sizes_[lane];
    }
    const double change = std::sqrt(batch_.change_squares[lane] / batch_.weight_squares[lane]);
    return change < tol_ || change == 0 || (too_few && batch_.rule == WeightRule::kArpls);
  }

  bool finish(Index lane, double* out) override {
    const Index p = batch_.channels;
    for (Index j = 0; j < p; ++j) out[j] = batch_.residuals[j * simd_.lanes + lane];
    const double least = kLeastResidual * sizes_[lane] / static_cast<double>(p);
    return std::any_of(out, out + p, [&](double residual) { return std::abs(residual) > least; });
  }

 private:
  void weigh_by_start(Index lane, const Chord& chord) {
    for (Index j = 0; j < batch_.channels; ++j) row_[j] = chord.gap(j);
    for (Index k = 0; k < start_.rows; ++k) {
      ops_.add(-ops_.dot(row_, start_.row(k)), start_.row(k), row_.data());
    }
    const std::array weights{1 - batch_.p, batch_.p};
    for (Index j = 0; j < batch_.channels; ++j) {
      batch_.weights[j * simd_.lanes + lane] = weights[row_[j] > 0 ? 1 : 0];
    }
  }

  const BaselineKernels& simd_;
  StreamOps ops_;
  Planes planes_;
  cpu::ReweightedLanes batch_;
  MatrixView start_;
  Vector row_;
  double tol_;
  /// The sum of each spectrum's magnitudes.
  std::array<double, cpu::kMostLanes> sizes_{};
};

/// Fills the two rows of `storage`, to which the result points.
cpu::SmootherFactors factor_smoother(double lam, Matrix& storage) {
  const double weight = 1 / std::max(lam, kLeastLam);
  double a = 0, b = 0, c = 0, determinant = 0;
  for (Index j = 0; j < storage.cols(); ++j) {
    const double gain = storage[0][j] = 1 / (1 + c);
    storage[1][j] = b * gain;
    c = (c + 2 * b + a + determinant) * gain;
    b = (b + a + determinant) * gain;
    a = (a + determinant) * gain + weight;
    determinant = determinant * gain + weight * c;
  }
  return {storage.cols(),  weight,          storage[0],     storage[1],
          c / determinant, b / determinant, a / determinant};
}

}  // namespace

Correction remove_reweighted_baselines(const Context& context, MatrixView x,
                                       const ReweightedFit& fit, StopRule stop) {
  return iterate_in_lanes(
      context, x, cpu::table_for<BaselineKernels>(context).lanes, stop.max_iter,
      [&] { return std::make_unique<ReweightedSolver>(context, x.cols, fit, stop.tol); });
}

Matrix whittaker_smooth(const Context& context, MatrixView x, double lam) {
  if (x.cols < 3) {
    return map_spectra(context, x, x.cols, x.cols,
                       [&](Index i, double* out) { std::copy_n(x[i], x.cols, out); });
  }
  const auto& simd = cpu::table_for<BaselineKernels>(context);
  const VectorOps ops(context);
  Matrix storage(2, x.cols);
  const cpu::SmootherFactors factors = factor_smoother(lam, storage);
  Matrix out = Matrix::unset(x.rows, x.cols);
  const Index grain = round_up(row_grain(x.cols), simd.lanes);
  parallel_ranges(context, x.rows, grain, [&](Index first, Index last) {
    Storage plane(x.cols * simd.lanes);
    std::array<const double*, cpu::kMostLanes> from{};
    std::array<double*, cpu::kMostLanes> to{};
    for (Index top = first; top < last; top += simd.lanes) {
      for (Index lane = 0; lane < simd.lanes; ++lane) {
        const Index row = std::min(top + lane, last - 1);
        ops.check_row(x, row);
        from[lane] = x[row];
        to[lane] = out[row];
      }
      simd.smooth(factors, from.data(), plane.data(), to.data());
    }
  });
  return out;
}

}  // namespace overtone
