#pragma once

#include "backend/cpu/simd/fetch.h"
#include "backend/cpu/simd/vectors.h"
#include "overtone/band_operator.h"

namespace overtone::cpu {
namespace {

/// Adds kTaps taps that lie a whole vector apart. They share their loads, which mostly straddle
/// two cache lines and would otherwise set the speed.
template <int kTaps, int kChains>
OVERTONE_INLINE void add_taps(const double* x, const double* taps, Lanes (&chains)[kChains]) {
  double own[kTaps];
  unrolled<kTaps>([&](Index t) { own[t] = taps[t * kLanes]; });
  unrolled<kChains + kTaps - 1>([&](Index v) {
    const Lanes values = in_register(load(x + v * kLanes));
    unrolled<kTaps>([&](Index t) {
      if (v >= t && v - t < kChains) chains[v - t] += own[t] * values;
    });
  });
}

/// Writes kChains vectors at a time. There is at least one such lot, and the last overlaps.
template <int kChains>
OVERTONE_INLINE void slide(Index count, const double* x, const double* taps, Index width,
                           double* out) {
  constexpr Index kStep = Index{kChains} * kLanes;
  for (Index next = 0; next < count; next += kStep) {
    const Index j = next < count - kStep ? next : count - kStep;
    Lanes chains[kChains] = {};
    // Requests are spread among the taps, since a burst of them would stall.
    for (Index first = 0; first < kLanes; ++first) {
      for (Index c = first; c < kChains; c += kLanes) {
        fetch_input(x + j + c * kLanes);
        fetch_output(out + j + c * kLanes);
      }
      Index t = first;
      for (; t + Index{3} * kLanes < width; t += Index{4} * kLanes)
        add_taps<4>(x + j + t, taps + t, chains);
      for (; t + kLanes < width; t += Index{2} * kLanes) add_taps<2>(x + j + t, taps + t, chains);
      if (t < width) add_taps<1>(x + j + t, taps + t, chains);
    }
    unrolled<kChains>([&](Index c) { store(out + j + c * kLanes, chains[c]); });
  }
}

inline void pass_over(Index count, const double* x) {
  for (Index j = 0; j < count; j += kLanes) fetch_input(x + j);
}

[[gnu::flatten]] inline void apply_bands(const Band* bands, Index count, const double* taps,
                                         const double* x, double* out) {
  // Channels that no long band passes over are fetched too, as each row is checked in full.
  Index fetched = 0;
  for (const Band* band = bands; band < bands + count; ++band) {
    const double* from = x + band->input;
    const double* own = taps + band->tap;
    double* to = out + band->output;
    for (; fetched < band->input; fetched += kLanes) fetch_input(x + fetched);
    if (band->count < kLanes) {
      for (int i = 0; i < band->count; ++i) {
        to[i] = band->width == 1 ? *own * from[i] : dot(band->width, own, from + i);
      }
      continue;
    }
    if (band->count >= 8 * kLanes) {
      slide<8>(band->count, from, own, band->width, to);
    } else {
      slide<1>(band->count, from, own, band->width, to);
    }
    fetched = Index{band->input} + band->count;
  }
}

inline void apply_pairs(const Band* bands, Index count, const double* taps, Index inputs,
                        const double* x, double* out) {
  const auto products = [&](Index m) {
    return load(taps + 2 * m) *
           make_lanes([&](int l) { return x[Index{bands[m + l / 2].input} + l % 2]; });
  };
  Index m = 0;
  for (Index fetched = 0; m + kLanes <= count; m += kLanes) {
    for (; fetched * count < (m + kLanes) * inputs; fetched += kLanes) fetch_input(x + fetched);
    fetch_output(out + m);
    const Lanes sums = fold<1>(products(m), products(m + kLanes / 2));
    store(out + m, make_lanes([&](int l) { return sums[2 * l % kLanes + 2 * l / kLanes]; }));
  }
  for (; m < count; ++m) out[m] = dot(2, taps + 2 * m, x + bands[m].input);
}

}  // namespace
}  // namespace overtone::cpu
