#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "engine/lane_solver.h"

namespace overtone {
namespace {

using cpu::BaselineKernels;

/// An error beyond this share of the spectrum's range counts as a loss of accuracy.
constexpr double kLargestError = 1e-4;

class BeadsSolver final : public LaneSolver {
 public:
  BeadsSolver(const Context& context, Index channels, const BeadsFit& fit, double tol)
      : simd_(cpu::table_for<BaselineKernels>(context)),
        planes_(11, channels, simd_.lanes),
        // tan^2 pi f is (1 - cos 2 pi f) / (1 + cos 2 pi f), without its cancellation.
        batch_{.channels = channels,
               .tau = std::pow(std::tan(std::numbers::pi * fit.cutoff), 2),
               .lam = {fit.lam[0], fit.lam[1], fit.lam[2]},
               .asymmetry = fit.asymmetry,
               .eps = fit.eps,
               .peaks = planes_[0],
               .noise = planes_[1],
               .weights = {planes_[2], planes_[3], planes_[4]},
               .factors = {planes_[5], planes_[6], planes_[7], planes_[8], planes_[9]},
               .work = planes_[10]},
        denoise_(fit.denoise),
        tol_(tol) {}

  bool begin(Index lane, Span x) override {
    if (Chord(x).fits()) return false;
    const Index p = batch_.channels;
    const auto [low, high] = std::ranges::minmax(x);
    const double bend = ((x.back() - low) + (x.front() - low)) / 2;
    const double slope = (x.back() - x.front()) / 2;
    const double step = 2 / static_cast<double>(p - 1);
    for (Index j = 0, at = lane; j < p; ++j, at += simd_.lanes) {
      const double u = static_cast<double>(j) * step - 1;
      batch_.peaks[at] = (x[j] - low) - (slope + bend * u) * u;
      batch_.noise[at] = 0;
    }
    batch_.cost[lane] = batch_.error[lane] = 0;
    ranges_[lane] = high - low;
    return true;
  }

  void fit(const Indices& /*fits*/) override {
    std::ranges::copy(batch_.cost, old_costs_.begin());
    simd_.improve_beads(batch_);
  }

  bool settled(Index lane) const override {
    return batch_.solved[lane] == 0 ||
           std::abs(batch_.cost[lane] - old_costs_[lane]) < tol_ * std::abs(old_costs_[lane]);
  }

  bool finish(Index lane, double* out) override {
    for (Index j = 0, at = lane; j < batch_.channels; ++j, at += simd_.lanes) {
      out[j] = batch_.peaks[at] + (denoise_ ? 0 : batch_.noise[at]);
    }
    return batch_.solved[lane] != 0 && batch_.error[lane] <= kLargestError * ranges_[lane];
  }

 private:
  const BaselineKernels& simd_;
  Planes planes_;
  cpu::BeadsLanes batch_;
  bool denoise_;
  double tol_;
  std::array<double, cpu::kMostLanes> old_costs_{};
  std::array<double, cpu::kMostLanes> ranges_{};
};

}  // namespace

Correction remove_beads_baselines(const Context& context, MatrixView x, const BeadsFit& fit,
                                  StopRule stop) {
  return iterate_in_lanes(
      context, x, cpu::table_for<BaselineKernels>(context).lanes, stop.max_iter,
      [&] { return std::make_unique<BeadsSolver>(context, x.cols, fit, stop.tol); });
}

}  // namespace overtone
