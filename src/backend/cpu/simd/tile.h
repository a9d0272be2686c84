#pragma once

// The register tile of every matrix product.

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

inline constexpr int kStrip = kStripVectors * kLanes;

template <int kValue>
struct Count {
  static constexpr int value = kValue;
};

/// Calls body(Count<count>{}), for a count from 1 to kMost.
template <int kMost, class Body>
OVERTONE_INLINE void with_count(Index count, Body body) {
  if constexpr (kMost > 1) {
    if (count < kMost) return with_count<kMost - 1>(count, body);
  }
  body(Count<kMost>{});
}

/// sums[i] += factor(d, i) * the values at row(d), for each d below `depth` in turn.
template <int kRows, int kVectors, class Factor, class Row>
OVERTONE_INLINE void multiply_tile(Index depth, Factor factor, Row row,
                                   Lanes (&sums)[kRows][kVectors]) {
  for (Index d = 0; d < depth; ++d) {
    Lanes values[kVectors];
    const double* start = row(d);
    unrolled<kVectors>([&](Index v) { values[v] = load(start + v * kLanes); });
    unrolled<kRows>([&](int i) {
      const double own = factor(d, i);
      unrolled<kVectors>([&](int v) { sums[i][v] += own * values[v]; });
    });
  }
}

}  // namespace
}  // namespace overtone::cpu
