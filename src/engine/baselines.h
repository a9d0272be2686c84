#pragma once

// Baselines of each spectrum by itself. All of these check X as they read it.

#include <functional>

#include "backend/cpu/baseline_kernels.h"

namespace overtone {

using cpu::WeightRule;

struct StopRule {
  /// The most fits after the first.
  Index max_iter;
  double tol;
};

/// How one spectrum's iteration ended.
struct Outcome {
  /// Fits after the first.
  Index iterations = 0;
  bool converged = true;
  bool accurate = true;
};

struct Correction {
  /// x - z
  Matrix spectra;
  std::vector<Outcome> outcomes;
};

struct ReweightedFit {
  WeightRule rule;
  double lam;
  double lam_1;
  double p;
  /// For IAsLS: orthonormal rows, whose fit to the spectrum gives the first weights.
  MatrixView start;
};
Correction remove_reweighted_baselines(const Context& context, MatrixView x,
                                       const ReweightedFit& fit, StopRule stop);

/// `basis` holds orthonormal polynomials of rising degree. ModPoly, or IModPoly if `improved`.
Correction remove_clipped_polynomials(const Context& context, MatrixView x, MatrixView basis,
                                      bool improved, StopRule stop);

struct BeadsFit {
  double cutoff;
  double lam[3];
  double asymmetry;
  double eps;
  /// Whether the noise goes with the baseline, which leaves the peaks alone.
  bool denoise;
};
Correction remove_beads_baselines(const Context& context, MatrixView x, const BeadsFit& fit,
                                  StopRule stop);

/// Solves (I + lam D'D) z = x for second differences D.
Matrix whittaker_smooth(const Context& context, MatrixView x, double lam);

/// `reach` is at most half the channels. `lls` clips on the log-log-square-root scale.
Matrix remove_snip_baselines(const Context& context, MatrixView x, Index reach, bool decreasing,
                             bool lls);
/// Neither half window may exceed the channels.
Matrix remove_rolling_baselines(const Context& context, MatrixView x, Index half_window,
                                Index smooth_half_window);

enum class HullSide { kLower, kUpper };
/// Calls finish(i, out) when `out` holds the convex hull of row i over the `positions`, which rise.
Matrix map_hulls(const Context& context, MatrixView x, Span positions, HullSide side,
                 const std::function<void(Index, double*)>& finish);

}  // namespace overtone
