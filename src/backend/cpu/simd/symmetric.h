#pragma once

// A symmetric matrix G is packed as the square tiles of L, row of tiles by row of tiles, where L is
// lower triangular and G = L + L'. A product then streams half of G and uses each value twice.

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

inline constexpr int kTile = kLanes * kLanes;

/// Calls put(row, values) for each row of one tile below the diagonal. An interval's rows are
/// too short for the processor to foresee, so it fetches the tile below, `ahead` values further on.
template <class Put>
OVERTONE_INLINE void read_tile(const double* const* rows, Index ahead, const int* columns,
                               Put put) {
  if (columns[kLanes - 1] - columns[0] == kLanes - 1) {
    unrolled<kLanes>([&](Index i) {
      __builtin_prefetch(rows[i] + columns[0] + ahead + i * kLanes, 0, 2);
      put(i, load(rows[i] + columns[0]));
    });
    return;
  }
  Index picks[kLanes];
  unrolled<kLanes>([&](int l) { picks[l] = columns[l]; });
  for (int i = 0; i < kLanes; ++i) {
    const double* row = rows[i];
    put(i, make_lanes([&](int l) { return row[picks[l]]; }));
  }
}

/// Writes, or adds to, one row of tiles. `own` lists the columns of its diagonal tile.
template <bool kAdds>
void gather_tiles(const double* matrix, double factor, const int* columns, int top, const int* own,
                  double* tile) {
  const double* rows[kLanes];
  unrolled<kLanes>([&](int i) { rows[i] = matrix + triangle_row(own[i], kLanes); });
  const Index ahead = triangle_row(own[0] + kLanes, kLanes) - triangle_row(own[0], kLanes);
  const auto put = [&](Index i, Lanes values) {
    store(tile + i * kLanes, kAdds ? load(tile + i * kLanes) + factor * values : factor * values);
  };
  for (int left = 0; left < top; left += kLanes, tile += kTile)
    read_tile(rows, ahead, columns + left, put);
  unrolled<kLanes>([&](int i) {
    put(i, make_lanes([&](int l) { return l > i ? 0 : (l < i ? 1 : 0.5) * rows[i][own[l]]; }));
  });
}

inline void gather_gram(const FitTask& task, GramTerms terms, double* packed) {
  for (int top = 0; top < task.length; top += kLanes) {
    // Padding repeats the last column. It only ever meets zeros in r.
    int own[kLanes];
    for (int i = 0; i < kLanes; ++i) {
      own[i] = task.columns[top + i < task.width ? top + i : task.width - 1];
    }
    for (int term = 0; term < terms.count; ++term) {
      const auto gather = term == 0 ? gather_tiles<false> : gather_tiles<true>;
      gather(terms.matrices[term], terms.factors[term], task.columns, top, own, packed);
    }
    packed += Index{top + kLanes} * kLanes;
  }
}

/// Adds one row of tiles' share of G r to z. Unless `ahead` is zero, it also fetches the line that
/// lies so far beyond each tile.
OVERTONE_INLINE void multiply_tiles(int top, const double* __restrict packed, Index ahead,
                                    const double* __restrict r, double* __restrict z) {
  packed += Index{top} * (top + kLanes) / 2;
  Lanes parts[kLanes] = {};
  double own[kLanes];
  unrolled<kLanes>([&](int i) { own[i] = r[top + i]; });
  for (int left = 0; left <= top; left += kLanes) {
    if (ahead != 0) __builtin_prefetch(packed + ahead, 0, 2);
    const Lanes factors = load(r + left);
    Lanes column_sums = load(z + left);
    unrolled<kLanes>([&](int i) {
      const Lanes values = in_register(load(packed));
      parts[i] += values * factors;
      column_sums += values * own[i];
      packed += kLanes;
    });
    store(z + left, column_sums);
  }
  store(z + top, load(z + top) + totals(parts));
}

inline void symmetric_product(int length, const double* packed, bool backwards, const double* r,
                              double* z) {
  for (int j = 0; j < length; j += kLanes) store(z + j, Lanes{});
  for (int j = 0; j < length; j += kLanes) {
    multiply_tiles(backwards ? length - kLanes - j : j, packed, 0, r, z);
  }
}

inline void symmetric_products(int length, const double* packed, bool backwards, int count,
                               const double* const* r, double* const* z) {
  for (int k = 0; k < count; ++k) {
    for (int j = 0; j < length; j += kLanes) store(z[k] + j, Lanes{});
  }
  for (int j = 0; j < length; j += kLanes) {
    const int top = backwards ? length - kLanes - j : j;
    const Index next_row = Index{backwards ? -top : top + kLanes} * kLanes;
    for (int k = 0; k < count; ++k) {
      // The vectors take turns at fetching the next row of tiles, which hides the wait for it.
      const Index ahead = j + kLanes < length ? next_row + 8 * k % kTile : 0;
      multiply_tiles(top, packed, ahead, r[k], z[k]);
    }
  }
}

}  // namespace
}  // namespace overtone::cpu
