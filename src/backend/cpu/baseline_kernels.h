#pragma once

// Recurrences along the channels cannot be vectorised within a spectrum, so each lane takes a
// spectrum of its own. A plane holds one value for each lane, channel after channel.

#include "backend/cpu/dispatch.h"

namespace overtone::cpu {

/// Every plane has this many channels of zeros before and after it.
inline constexpr int kPlaneMargin = 4;

enum class WeightRule { kAsls, kIasls, kAirpls, kArpls };

/// Spectra whose baselines minimise sum w (x - z)^2 + lam sum (second differences of z)^2.
struct ReweightedLanes {
  Index channels;
  WeightRule rule;
  double lam;
  double lam_1;
  double p;

  double* x;
  double* weights;
  /// x - z. The forward sweep uses it, with the next two, for the factors.
  double* residuals;
  double* couplings;
  double* pulls;

  /// Nonzero for a new spectrum, whose weights count as ones whatever the plane holds.
  double unweighted[kMostLanes];
  /// The factor in the exponent of airPLS.
  double sharpness[kMostLanes];
  /// A residual counts as negative if it is below this.
  double negative_below[kMostLanes];
  /// How many residuals are negative, and the sum of their sizes.
  double negatives[kMostLanes];
  double negative_sum[kMostLanes];
  /// The squared lengths of the old weights, and of their change.
  double weight_squares[kMostLanes];
  double change_squares[kMostLanes];
};

/// The factors of the Whittaker smoother, which all spectra share.
struct SmootherFactors {
  Index channels;
  /// 1 / lam
  double weight;
  const double* gains;
  const double* couplings;
  /// The covariance of level and slope at the last channel.
  double level_variance;
  double covariance;
  double slope_variance;
};

/// Spectra v that BEADS splits into peaks s = A y, noise H (v - s) and a baseline.
struct BeadsLanes {
  Index channels;
  /// A = B + tau tridiag(1, 2, 1)
  double tau;
  double lam[3];
  double asymmetry;
  double eps;

  double* peaks;
  double* noise;
  /// The weights of s and of its first and second differences.
  double* weights[3];
  /// The inverse pivots, and the four bands of L.
  double* factors[5];
  double* work;

  double cost[kMostLanes];
  /// Zero if the solve broke down, which leaves the peaks and the noise as they were.
  double solved[kMostLanes];
  /// An estimate of the largest error that any step has left in the baseline.
  double error[kMostLanes];
};

struct BaselineKernels {
  int lanes;

  /// Solves for the baselines, and replaces the weights by the next ones.
  void (*reweight)(ReweightedLanes& batch);
  /// Of `lanes` spectra, of which some may be the same. `plane` is work space.
  void (*smooth)(const SmootherFactors& factors, const double* const* x, double* plane,
                 double* const* out);
  /// One step of majorisation-minimisation.
  void (*improve_beads)(BeadsLanes& batch);

  /// x = min(x, level)
  void (*cap)(Index count, double level, double* x);
  /// out[j] = min(x[j], the mean of x[j - gap] and x[j + gap])
  void (*clip_peaks)(Index count, Index gap, const double* x, double* out);
  /// Of x[j] ... x[j + window - 1], for `count` values of j. Both overwrite x.
  void (*moving_minimum)(Index count, Index window, double* x);
  void (*moving_sum)(Index count, Index window, double* x, double* out);

  static const BaselineKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
