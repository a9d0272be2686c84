#pragma once

// (W + lam D'D) z = W x, eliminated in the coordinates of level z and slope s, as in an information
// filter. With lam scaled to 1, all channels so far contribute the quadratic
//
//   a z^2 - 2 b z s + c s^2 - 2 (g z - h s).
//
// Cholesky's method adds the weights to 6 lam and subtracts it again, which loses a digit for each
// power of ten in lam. Here a, b, c and the determinant grow by sums of positive terms alone, so
// the solution is as accurate at any lam and with any weights.

#include "backend/cpu/simd/planes.h"

namespace overtone::cpu {
namespace {

struct Tangent {
  Lanes level;
  Lanes slope;

  /// Moves to the channel before, given that channel's factors.
  OVERTONE_INLINE void step_back(Lanes gain, Lanes coupling, Lanes pull) {
    level -= slope;
    slope = (gain * slope - pull) + coupling * level;
  }
};

/// Stores the factors, and returns the baseline at the last channel.
template <bool kImproved>
Tangent eliminate(const ReweightedLanes& batch) {
  const double* const spectra = batch.x;
  const double* const weights = batch.weights;
  double* const gains = batch.residuals;
  double* const couplings = batch.couplings;
  double* const pulls = batch.pulls;
  const double scale = 1 / batch.lam;
  const double slope_weight = batch.lam_1 * scale;
  const auto unweighted = load(batch.unweighted) > 0;
  const auto weight = [&](Index j) {
    const Lanes w = unweighted ? broadcast(1) : at(weights, j);
    return kImproved ? scale * w * w : scale * w;
  };

  Lanes a = weight(0), b = {}, c = {}, g = a * at(spectra, 0), h = {};
  // The best level and slope are u / determinant and v / determinant.
  Lanes determinant = {}, u = {}, v = {};
  for (Index j = 1, end = batch.channels; j < end; ++j) {
    const Lanes gain = 1 / (1 + c);
    c = ((c + 2 * b) + (a + determinant)) * gain;
    a = (a + determinant) * gain;
    g = (g + u) * gain;
    b *= gain;
    h *= gain;
    put(gains, j - 1, gain);
    put(couplings, j - 1, b);
    put(pulls, j - 1, h);
    b += a;
    h += g;
    determinant *= gain;
    u = (u + v) * gain;
    v *= gain;

    const Lanes x = at(spectra, j);
    if constexpr (kImproved) {
      const Lanes rise = x - at(spectra, j - 1);
      determinant += slope_weight * a;
      u += slope_weight * (g + b * rise);
      v += slope_weight * a * rise;
      c += slope_weight;
      h -= slope_weight * rise;
    }
    const Lanes w = weight(j);
    determinant += w * c;
    u += w * x * c;
    v += w * (b * x - h);
    a += w;
    g += w * x;
  }
  return {u / determinant, v / determinant};
}

/// Replaces each weight by rule(its residual).
template <class Rule>
OVERTONE_INLINE void replace_weights(ReweightedLanes& batch, Rule rule) {
  const double* const residuals = batch.residuals;
  double* const weights = batch.weights;
  const auto unweighted = load(batch.unweighted) > 0;
  store(batch.unweighted, Lanes{});
  Lanes squares = {}, changes = {};
  for (Index j = 0, end = batch.channels; j < end; ++j) {
    const Lanes old = unweighted ? broadcast(1) : at(weights, j);
    const Lanes next = rule(at(residuals, j));
    squares += old * old;
    changes += (next - old) * (next - old);
    put(weights, j, next);
  }
  store(batch.weight_squares, squares);
  store(batch.change_squares, changes);
}

inline void reweight(ReweightedLanes& batch) {
  const double* const spectra = batch.x;
  const double* const couplings = batch.couplings;
  const double* const pulls = batch.pulls;
  double* const residuals = batch.residuals;
  Tangent z = batch.rule == WeightRule::kIasls ? eliminate<true>(batch) : eliminate<false>(batch);
  const Lanes limit = load(batch.negative_below);
  Lanes count = {}, sum = {}, squares = {};
  for (Index j = batch.channels - 1; j >= 0; --j) {
    const Lanes residual = at(spectra, j) - z.level;
    put(residuals, j, residual);
    const Lanes below = lesser(residual, Lanes{});
    count = residual < limit ? count + 1 : count;
    sum -= below;
    squares += below * below;
    z.step_back(at(residuals, j - 1), at(couplings, j - 1), at(pulls, j - 1));
  }
  store(batch.negatives, count);
  store(batch.negative_sum, sum);

  if (batch.rule == WeightRule::kAirpls) {
    const Lanes rate = -load(batch.sharpness) / greater(sum, broadcast(1e-300));
    replace_weights(batch,
                    [&](Lanes d) { return d < limit ? exp(rate * lesser(d, Lanes{})) : Lanes{}; });
  } else if (batch.rule == WeightRule::kArpls) {
    const Lanes depth = sum / count;
    const Lanes variance = greater((squares - sum * depth) / (count - 1), broadcast(1e-300));
    const Lanes spread = make_lanes([&](int l) { return __builtin_sqrt(variance[l]); });
    const Lanes rate = 2 / spread;
    const Lanes middle = 2 * spread + depth;
    // Weights below exp(-100) change nothing, and subnormal numbers are slow.
    replace_weights(batch, [&](Lanes d) {
      return 1 / (1 + exp(greater(lesser(rate * (d - middle), broadcast(100)), broadcast(-100))));
    });
  } else {
    const Lanes above = broadcast(batch.p);
    const Lanes below = 1 - above;
    replace_weights(batch, [&](Lanes d) { return d > 0 ? above : below; });
  }
}

inline void smooth(const SmootherFactors& shared, const double* const* x, double* plane,
                   double* const* out) {
  const SmootherFactors factors = shared;
  Lanes g = {}, h = {};
  for (Index j = 0; j < factors.channels; ++j) {
    const Lanes pull = factors.gains[j] * h;
    put(plane, j, pull);
    g -= factors.couplings[j] * h;
    h = pull + g;
    g += factors.weight * make_lanes([&](int l) { return x[l][j]; });
  }
  Tangent z{factors.level_variance * g - factors.covariance * h,
            factors.covariance * g - factors.slope_variance * h};
  for (Index j = factors.channels - 1; j >= 0; --j) {
    unrolled<kLanes>([&](int l) { out[l][j] = z.level[l]; });
    z.step_back(broadcast(factors.gains[j]), broadcast(factors.couplings[j]), at(plane, j));
  }
}

}  // namespace
}  // namespace overtone::cpu
