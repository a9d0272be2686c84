#pragma once

// A symmetric matrix G is packed as the square tiles of L, row of tiles by row of tiles, where L is
// lower triangular and G = L + L'. A product then streams half of G and uses each value twice.

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

/// Calls put(row, values) for each row of one tile of `matrix`.
template <class Put>
OVERTONE_INLINE void read_tile(const double* matrix, const Index* starts, const int* columns,
                               Put put) {
  // A padded tile repeats a column, so its span can match without its being contiguous.
  if (columns[kLanes - 1] - columns[0] == kLanes - 1 &&
      columns[kLanes - 2] != columns[kLanes - 1]) {
    unrolled<kLanes>([&](int i) { put(i, load(matrix + starts[i] + columns[0])); });
    return;
  }
  Index picks[kLanes];
  unrolled<kLanes>([&](int l) { picks[l] = columns[l]; });
  for (int i = 0; i < kLanes; ++i) {
    const double* row = matrix + starts[i];
    put(i, make_lanes([&](int l) { return row[picks[l]]; }));
  }
}

inline void gather_gram(const FitTask& task, GramTerms terms, double* packed) {
  constexpr int kTile = kLanes * kLanes;
  for (int top = 0; top < task.length; top += kLanes) {
    // Padding repeats the last column. It only ever meets zeros in r.
    int own[kLanes];
    Index starts[kLanes];
    for (int i = 0; i < kLanes; ++i) {
      own[i] = task.columns[top + i < task.width ? top + i : task.width - 1];
      starts[i] = own[i] * terms.stride;
    }
    for (int term = 0; term < terms.count; ++term) {
      const double factor = terms.factors[term];
      double* tile = packed;
      for (int left = 0; left <= top; left += kLanes, tile += kTile) {
        const int* columns = left < top ? task.columns + left : own;
        if (term == 0) {
          read_tile(terms.matrices[term], starts, columns,
                    [&](Index i, Lanes v) { store(tile + i * kLanes, factor * v); });
        } else {
          read_tile(terms.matrices[term], starts, columns, [&](Index i, Lanes v) {
            store(tile + i * kLanes, load(tile + i * kLanes) + factor * v);
          });
        }
      }
    }
    packed += Index{top} * kLanes;
    unrolled<kLanes>([&](int i) {
      const Lanes keep = make_lanes([&](int l) { return l < i ? 1.0 : l == i ? 0.5 : 0.0; });
      store(packed, keep * load(packed));
      packed += kLanes;
    });
  }
}

inline void symmetric_product(int length, const double* __restrict packed,
                              const double* __restrict r, double* __restrict z) {
  for (int top = 0; top < length; top += kLanes) {
    Lanes parts[kLanes] = {};
    double own[kLanes];
    unrolled<kLanes>([&](int i) { own[i] = r[top + i]; });
    const auto use_tile = [&](int left, Lanes column_sums) {
      const Lanes factors = load(r + left);
      unrolled<kLanes>([&](int i) {
        Lanes values = load(packed);
#ifdef __AVX2__
        // Keeps the compiler from loading the values once for each use.
        asm("" : "+v"(values));
#endif
        parts[i] += values * factors;
        column_sums += values * own[i];
        packed += kLanes;
      });
      return column_sums;
    };
    for (int left = 0; left < top; left += kLanes) store(z + left, use_tile(left, load(z + left)));
    const Lanes diagonal = use_tile(top, Lanes{});
    store(z + top, diagonal + totals(parts));
  }
}

}  // namespace
}  // namespace overtone::cpu
