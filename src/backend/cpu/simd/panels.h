#pragma once

// Packing into panels, and their cross-products. One panel serves as both factors, where BLAS would
// copy it twice more.

#include "backend/cpu/simd/tile.h"

namespace overtone::cpu {
namespace {

inline void pack_along_rows(WeightedRows all, Index first, Index width, const double* centre,
                            double* panel) {
  constexpr Index kRowsAhead = 4;
  for (Index d = 0; d < all.count; ++d) {
    const double* row = all.rows[d] + first;
    const double* coming = all.rows[d + kRowsAhead < all.count ? d + kRowsAhead : d] + first;
    const double factor = all.weights[d];
    double* out = panel + d * kStrip;
    Index j = 0;
    for (; j + kStrip <= width; j += kStrip, out += all.count * kStrip) {
      unrolled<kStripVectors>([&](Index v) {
        __builtin_prefetch(coming + j + v * kLanes);
        store(out + v * kLanes,
              (load(row + j + v * kLanes) - load(centre + j + v * kLanes)) * factor);
      });
    }
    if (j == width) continue;
    unrolled<kStripVectors>([&](Index v) { store(out + v * kLanes, Lanes{}); });
    across(width - j, [&]<class T>(T, Index k) {
      store(out + k, (load<T>(row + j + k) - load<T>(centre + j + k)) * factor);
    });
  }
}

inline void pack_across_rows(const double* const* rows, Index count, ScaledColumns columns,
                             double* panel) {
  for (Index first = 0; first < count; first += kLanes) {
    const double* own[kLanes];
    unrolled<kLanes>([&](int l) { own[l] = rows[first + l < count ? first + l : first]; });
    const Lanes real = make_lanes([&](int l) { return first + l < count ? 1.0 : 0.0; });
    double* out = panel + first / kStrip * kStrip * columns.count + first % kStrip;
    for (Index d = 0; d < columns.count; ++d, out += kStrip) {
      const Index column = columns.columns[d];
      const Lanes gaps = make_lanes([&](int l) { return own[l][column]; }) - columns.centre[column];
      store(out, gaps * (columns.scale != nullptr ? columns.scale[d] * real : real));
    }
  }
}

template <int kVectors>
void cross_tile(const double* rows, const double* columns, Index depth, bool adds, double* out,
                Index stride) {
  Lanes sums[kLanes][kVectors] = {};
  unrolled<kLanes>([&](Index i) {
    unrolled<kVectors>([&](Index v) { __builtin_prefetch(out + i * stride + v * kLanes, 1, 2); });
  });
  multiply_tile(
      depth, [&](Index d, int i) { return rows[d * kStrip + i]; },
      [&](Index d) { return columns + d * kStrip; }, sums);
  unrolled<kLanes>([&](Index i) {
    unrolled<kVectors>([&](Index v) {
      double* place = out + i * stride + v * kLanes;
      store(place, adds ? load(place) + sums[i][v] : sums[i][v]);
    });
  });
}

inline void cross_panels(Panel rows, Panel columns, Index depth, bool adds, double* triangle) {
  for (Index j = 0; j < columns.count; j += kStrip) {
    const Index left = columns.first + j;
    for (Index i = left > rows.first ? left - rows.first : 0; i < rows.count; i += kLanes) {
      const Index top = rows.first + i;
      with_count<kStripVectors>((top - left) / kLanes + 1, [&](auto vectors) {
        cross_tile<vectors.value>(rows.values + i / kStrip * kStrip * depth + i % kStrip,
                                  columns.values + j * depth, depth, adds,
                                  triangle + triangle_row(top, kLanes) + left,
                                  triangle_row(top + 1, kLanes) - triangle_row(top, kLanes));
      });
    }
  }
}

}  // namespace
}  // namespace overtone::cpu
