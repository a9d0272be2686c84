#pragma once

// The step of Table 3 in Ning, Selesnick and Duval (2014): (B^2 + A M A) y = B H v - tilt A 1, and
// s = A y. Since H s = B y, the noise H (v - s) needs no solve of its own.
//
// Forming that matrix loses many digits. So each solve is for the change in y, from a residual that
// is made of the matrix's factors, and a second solve refines the first.
//
// The functions take the batch by value, so that stores to the planes cannot alias its fields.

#include "backend/cpu/simd/planes.h"

namespace overtone::cpu {
namespace {

OVERTONE_INLINE Lanes times_b(const double* plane, Index j) {
  return (at(plane, j) - at(plane, j - 1)) - (at(plane, j + 1) - at(plane, j));
}

/// A - B, less its factor tau.
OVERTONE_INLINE Lanes blurred(const double* plane, Index j) {
  return 2 * at(plane, j) + (at(plane, j - 1) + at(plane, j + 1));
}

/// The weight of first differences at j is for channels j and j + 1, and that of second differences
/// is centred on j.
inline void majorise(const BeadsLanes batch) {
  const double on_peaks = batch.lam[0] * (1 + batch.asymmetry) / 2;
  const Index last = batch.channels - 1;
  for (Index j = 0; j <= last; ++j) {
    const Lanes level = greater(size_of(at(batch.peaks, j)), broadcast(batch.eps));
    const Lanes slope = size_of(at(batch.peaks, j + 1) - at(batch.peaks, j)) + batch.eps;
    const Lanes bend = size_of(times_b(batch.peaks, j)) + batch.eps;
    // One division serves all three.
    const Lanes inverse = 1 / (level * slope * bend);
    put(batch.weights[0], j, on_peaks * (slope * bend * inverse));
    put(batch.weights[1], j, batch.lam[1] * (level * bend * inverse));
    put(batch.weights[2], j, batch.lam[2] * (level * slope * inverse));
  }
  put(batch.weights[1], last, Lanes{});
  put(batch.weights[2], last, Lanes{});
  put(batch.weights[2], 0, Lanes{});
}

/// A row of M, from the diagonal outwards.
struct PenaltyRow {
  Lanes own, near, far;
};

OVERTONE_INLINE PenaltyRow penalty_row(const BeadsLanes& batch, Index j) {
  const double* const first = batch.weights[1];
  const double* const second = batch.weights[2];
  return {at(batch.weights[0], j) + (at(first, j - 1) + at(first, j)) +
              (at(second, j - 1) + 4 * at(second, j) + at(second, j + 1)),
          -at(first, j) - 2 * (at(second, j) + at(second, j + 1)), at(second, j + 1)};
}

/// Forms B^2 + A M A row by row and factors it as L D L'. Returns 1 where all pivots are positive.
/// Entries beyond the matrix's edge come out wrong, but only ever multiply the margin's zeros.
inline Lanes factor_beads(const BeadsLanes batch) {
  const double middle = 2 + 2 * batch.tau, side = batch.tau - 1;
  const double mm = middle * middle, ms = middle * side, ss = side * side;
  const Index last = batch.channels - 1;
  Lanes solved = broadcast(1);
  PenaltyRow up{}, row = penalty_row(batch, 0);
  // What elimination has so far taken from entry (j + r, j + r + k).
  Lanes taken[4][4] = {};
  for (Index j = 0; j <= last; ++j) {
    const PenaltyRow down = penalty_row(batch, j + 1);
    const Lanes band[5] = {mm * row.own + 2 * ms * (up.near + row.near) +
                               ss * (up.own + down.own + 2 * up.far) +
                               (j == 0 || j == last ? 5.0 : 6.0) - taken[0][0],
                           mm * row.near + ms * (row.own + down.own + up.far + row.far) +
                               ss * (up.near + row.near + down.near) - 4 - taken[0][1],
                           mm * row.far + ms * (row.near + down.near) +
                               ss * (up.far + down.far + down.own) + 1 - taken[0][2],
                           ms * (row.far + down.far) + ss * down.near - taken[0][3], ss * down.far};
    solved = band[0] > 0 ? solved : Lanes{};
    const Lanes inverse = 1 / band[0];
    put(batch.factors[0], j, inverse);
    unrolled<4>([&](int r) {
      const Lanes multiplier = band[r + 1] * inverse;
      put(batch.factors[r + 1], j, multiplier);
      unrolled<4>([&](int k) {
        if (r + k < 3) taken[r][k] = taken[r + 1][k] + multiplier * band[r + k + 1];
        if (r + k == 3) taken[r][k] = multiplier * band[4];
      });
    });
    up = row;
    row = down;
  }
  return solved;
}

/// Replaces the right-hand side in `work` by the solution, and returns its squared length.
inline Lanes substitute(const BeadsLanes batch) {
  Lanes taken[5] = {};
  for (Index j = 0; j < batch.channels; ++j) {
    const Lanes value = at(batch.work, j) - taken[0];
    put(batch.work, j, value * at(batch.factors[0], j));
    unrolled<4>([&](int k) { taken[k] = taken[k + 1] + at(batch.factors[k + 1], j) * value; });
  }
  Lanes later[4] = {}, squares = {};
  for (Index j = batch.channels - 1; j >= 0; --j) {
    Lanes value = at(batch.work, j);
    unrolled<4>([&](int k) { value -= at(batch.factors[4 - k], j) * later[3 - k]; });
    unrolled<3>([&](int k) { later[3 - k] = later[2 - k]; });
    later[0] = value;
    put(batch.work, j, value);
    squares += value * value;
  }
  return squares;
}

inline Lanes beads_cost(const BeadsLanes batch) {
  const double eps = batch.eps, r = batch.asymmetry;
  const double curvature = (1 + r) / (4 * eps);
  const Lanes one = broadcast(1);
  const Index last = batch.channels - 1;
  Lanes squares = {}, levels = {}, slopes = {}, bends = {};
  // One logarithm serves a product of four terms, which stays within range.
  for (Index first = 0; first <= last; first += 4) {
    Lanes slope_product = one, bend_product = one;
    for (Index j = first; j <= lesser(first + 3, last); ++j) {
      const Lanes s = at(batch.peaks, j);
      squares += at(batch.noise, j) * at(batch.noise, j);
      levels += size_of(s) > eps ? greater(s, -r * s)
                                 : (curvature * s + (1 - r) / 2) * s + (1 + r) * eps / 4;
      if (j == last) break;
      const Lanes slope = size_of(at(batch.peaks, j + 1) - s);
      slopes += slope;
      slope_product *= slope + eps;
      if (j == 0) continue;
      const Lanes bend = size_of(times_b(batch.peaks, j));
      bends += bend;
      bend_product *= bend + eps;
    }
    slopes -= eps * log(slope_product);
    bends -= eps * log(bend_product);
  }
  return 0.5 * squares + batch.lam[0] * levels + batch.lam[1] * slopes + batch.lam[2] * bends;
}

/// Puts B noise - A (M s + tilt) in `work`.
inline void form_residual(const BeadsLanes batch) {
  const double tilt = batch.lam[0] * (1 - batch.asymmetry) / 2;
  const auto bend_at = [&](Index j) { return at(batch.weights[2], j) * times_b(batch.peaks, j); };
  Lanes slope = {}, bend = {}, next_bend = {};
  // Of consecutive channels, from the first.
  const auto gradient = [&](Index j) {
    const Lanes s = at(batch.peaks, j);
    const Lanes last_slope = slope, last_bend = bend;
    slope = at(batch.weights[1], j) * (at(batch.peaks, j + 1) - s);
    bend = next_bend;
    next_bend = bend_at(j + 1);
    return at(batch.weights[0], j) * s + (last_slope - slope) +
           ((bend - last_bend) - (next_bend - bend)) + tilt;
  };
  Lanes before = {}, own = gradient(0);
  for (Index j = 0; j < batch.channels; ++j) {
    const Lanes after = j + 1 < batch.channels ? gradient(j + 1) : Lanes{};
    put(batch.work, j,
        (times_b(batch.noise, j) - ((own - before) - (after - own))) -
            batch.tau * (2 * own + (before + after)));
    before = own;
    own = after;
  }
}

/// Corrects the peaks and the noise, and returns the largest change of the baseline. A lane that is
/// not `solved`, or ceases to be, is left as it was.
inline Lanes refine(const BeadsLanes batch, Lanes& solved) {
  form_residual(batch);
  solved = substitute(batch) < 1e200 ? solved : Lanes{};
  const auto usable = solved > 0;
  Lanes largest = {};
  for (Index j = 0; j < batch.channels; ++j) {
    const Lanes high = usable ? times_b(batch.work, j) : Lanes{};
    const Lanes low = usable ? batch.tau * blurred(batch.work, j) : Lanes{};
    put(batch.peaks, j, at(batch.peaks, j) + (high + low));
    put(batch.noise, j, at(batch.noise, j) - high);
    largest = greater(largest, size_of(low));
  }
  return largest;
}

inline void improve_beads(BeadsLanes& batch) {
  majorise(batch);
  Lanes solved = factor_beads(batch);
  const Lanes step = refine(batch, solved);
  const Lanes correction = refine(batch, solved);
  // Each solve shrinks the error by about the same factor.
  const Lanes error = correction < step ? correction * (correction / step) : correction;
  store(batch.error, greater(load(batch.error), error));
  store(batch.cost, beads_cost(batch));
  store(batch.solved, solved);
}

}  // namespace
}  // namespace overtone::cpu
