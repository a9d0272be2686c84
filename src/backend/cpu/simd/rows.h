#pragma once

// Passes over rows of the data.

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

/// kCount rows from `first` on. Past the end, the last row stands in with no weight.
template <int kCount>
struct RowGroup {
  const double* rows[kCount];
  double weights[kCount];

  OVERTONE_INLINE RowGroup(const WeightedRows& all, Index first) {
    unrolled<kCount>([&](int i) {
      const bool real = first + i < all.count;
      rows[i] = all.rows[real ? first + i : all.count - 1];
      weights[i] = real ? all.weights[first + i] : 0;
    });
  }
};

inline void pack_row(const FitTask& task, const double* row, const double* centre, double factor,
                     double* out) {
  const int* columns = task.columns;
  const int width = task.width;
  if (task.length > width) store(out + task.length - kLanes, Lanes{});
  if (columns[width - 1] - columns[0] + 1 == width) {
    row += columns[0];
    across(width, [&]<class T>(T, Index j) {
      store(out + j, (load<T>(row + j) - load<T>(centre + j)) * factor);
    });
    return;
  }
  int j = 0;
  for (; j + kLanes <= width; j += kLanes) {
    const Lanes picked = make_lanes([&](int l) { return row[columns[j + l]]; });
    store(out + j, (picked - load(centre + j)) * factor);
  }
  for (; j < width; ++j) out[j] = (row[columns[j]] - centre[j]) * factor;
}

inline void accumulate(WeightedRows all, const double* anchor, const double* y,
                       SumsAt<double> sums) {
  constexpr int kRows = 4;
  for (Index first = 0; first < all.count; first += kRows) {
    const RowGroup<kRows> group(all, first);
    const double* responses[kRows];
    unrolled<kRows>([&](int i) {
      responses[i] = y + (first + i < all.count ? first + i : first) * sums.responses;
    });
    across(sums.p, [&]<class T>(T plain, Index j) {
      T squares = plain;
      T weighted[kRows];
      unrolled<kRows>([&](int i) {
        const T gap = load<T>(group.rows[i] + j) - load<T>(anchor + j);
        weighted[i] = group.weights[i] * gap;
        plain += weighted[i];
        squares += weighted[i] * gap;
      });
      store(sums.x() + j, load<T>(sums.x() + j) + plain);
      store(sums.x_squares() + j, load<T>(sums.x_squares() + j) + squares);
      for (Index r = 0; r < sums.responses; ++r) {
        T cross = load<T>(sums.cross(r) + j);
        unrolled<kRows>([&](int i) { cross += responses[i][r] * weighted[i]; });
        store(sums.cross(r) + j, cross);
      }
    });
  }
}

/// Both products of the Data form use a group of rows while it is in the nearest cache. Streamed
/// rows come from main memory and are not yet centred.
template <bool kStreamed>
double sweep_rows(WeightedRows all, int width, const double* centre, const double* r, double offset,
                  double* z) {
  constexpr int kRows = 8;
  const int whole = width / kLanes * kLanes;
  double squares = 0;
  for (Index first = 0; first < all.count; first += kRows) {
    const RowGroup<kRows> group(all, first);
    const auto value = [&]<class T>(T, int i, Index j) {
      return kStreamed ? load<T>(group.rows[i] + j) - load<T>(centre + j)
                       : load<T>(group.rows[i] + j);
    };

    Lanes parts[kRows] = {};
    for (int j = 0; j < whole; j += kLanes) {
      unrolled<kRows>([&](int i) { parts[i] += value(Lanes{}, i, j) * load(r + j); });
    }
    double scores[kRows];
    unrolled<kRows / kLanes>(
        [&](Index h) { store(scores + h * kLanes, totals(parts + h * kLanes) - offset); });
    for (int j = whole; kStreamed && j < width; ++j) {
      unrolled<kRows>([&](int i) { scores[i] += value(0.0, i, j) * r[j]; });
    }

    double factors[kRows];
    double own_squares = 0;
    unrolled<kRows>([&](int i) {
      factors[i] = group.weights[i] * scores[i];
      own_squares += factors[i] * scores[i];
    });
    squares += own_squares;

    const RowGroup<kRows> next(all, first + kRows);
    across(kStreamed ? width : whole, [&]<class T>(T odd, Index j) {
      T even = odd;
      unrolled<kRows / 2>([&](int i) {
        even += factors[i] * value(odd, i, j);
        odd += factors[i + kRows / 2] * value(odd, i + kRows / 2, j);
      });
      store(z + j, load<T>(z + j) + (even + odd));
      if (kStreamed && j % 8 == 0) {
        unrolled<kRows>([&](int i) { __builtin_prefetch(next.rows[i] + j, 0, 2); });
      }
    });
  }
  return squares;
}

inline double sweep(WeightedRows rows, int width, const double* centre, const double* r,
                    double offset, double* z) {
  return centre != nullptr ? sweep_rows<true>(rows, width, centre, r, offset, z)
                           : sweep_rows<false>(rows, width, centre, r, offset, z);
}

}  // namespace
}  // namespace overtone::cpu
