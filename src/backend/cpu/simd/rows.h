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

inline void pack_row(const FitTask& task, const double* row, const double* centre, double* out) {
  const int* columns = task.columns;
  const int width = task.width;
  if (task.length > width) store(out + task.length - kLanes, Lanes{});
  if (columns[width - 1] - columns[0] + 1 == width) {
    row += columns[0];
    across(width,
           [&]<class T>(T, Index j) { store(out + j, load<T>(row + j) - load<T>(centre + j)); });
    return;
  }
  int j = 0;
  for (; j + kLanes <= width; j += kLanes) {
    const Lanes picked = make_lanes([&](int l) { return row[columns[j + l]]; });
    store(out + j, picked - load(centre + j));
  }
  for (; j < width; ++j) out[j] = row[columns[j]] - centre[j];
}

/// Adds the rows from `top` up to `bottom` to the cross-products with the responses from `left` up
/// to `right` and, if kAll, to the sums of x.
template <bool kAll>
OVERTONE_INLINE void accumulate_block(WeightedRows all, const double* anchor, const double* y,
                                      SumsAt<double> sums, Index top, Index bottom, Index left,
                                      Index right) {
  constexpr int kRows = 4;
  for (Index first = top; first < bottom; first += kRows) {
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
      if constexpr (kAll) {
        store(sums.x() + j, load<T>(sums.x() + j) + plain);
        store(sums.x_squares() + j, load<T>(sums.x_squares() + j) + squares);
      }
      for (Index r = left; r < right; ++r) {
        T cross = load<T>(sums.cross(r) + j);
        unrolled<kRows>([&](int i) { cross += responses[i][r] * weighted[i]; });
        store(sums.cross(r) + j, cross);
      }
    });
  }
}

/// Many responses go a few at a time, so that their sums stay in cache for a block of rows.
inline void accumulate(WeightedRows all, const double* anchor, const double* y,
                       SumsAt<double> sums) {
  constexpr Index kBlockRows = 32;
  constexpr Index kResponses = 8;
  for (Index top = 0; top < all.count; top += kBlockRows) {
    const Index bottom = top + kBlockRows < all.count ? top + kBlockRows : all.count;
    for (Index left = 0; left < sums.responses; left += kResponses) {
      const Index right = left + kResponses < sums.responses ? left + kResponses : sums.responses;
      if (left == 0) {
        accumulate_block<true>(all, anchor, y, sums, top, bottom, left, right);
      } else {
        accumulate_block<false>(all, anchor, y, sums, top, bottom, left, right);
      }
    }
  }
}

/// Weighs a group's scores into `factors`, and returns their weighted squares.
template <int kRows>
OVERTONE_INLINE double weigh(const RowGroup<kRows>& group, const double* scores, double* factors) {
  double squares = 0;
  unrolled<kRows>([&](int i) {
    factors[i] = group.weights[i] * scores[i];
    squares += factors[i] * scores[i];
  });
  return squares;
}

/// Both products of the Data form use a group of rows while it is in the nearest cache.
inline double sweep_packed(WeightedRows all, int length, const double* r, double offset,
                           double* z) {
  constexpr int kRows = 8;
  double squares = 0;
  for (Index first = 0; first < all.count; first += kRows) {
    const RowGroup<kRows> group(all, first);
    Lanes parts[kRows] = {};
    for (int j = 0; j < length; j += kLanes) {
      unrolled<kRows>([&](int i) { parts[i] += load(group.rows[i] + j) * load(r + j); });
    }
    double scores[kRows];
    unrolled<kRows / kLanes>(
        [&](Index h) { store(scores + h * kLanes, totals(parts + h * kLanes) - offset); });
    double factors[kRows];
    squares += weigh(group, scores, factors);

    for (int j = 0; j < length; j += kLanes) {
      Lanes halves[2] = {};
      unrolled<kRows>([&](int i) { halves[i % 2] += factors[i] * load(group.rows[i] + j); });
      store(z + j, load(z + j) + (halves[0] + halves[1]));
    }
  }
  return squares;
}

/// The same for rows in main memory, not yet centred. One loop makes a group's scores and adds the
/// group before it to z, so that memory is never left idle.
inline double sweep_streamed(WeightedRows all, int width, const double* centre, const double* r,
                             double offset, double* z) {
  constexpr int kRows = kLanes == 8 ? 6 : 4;
  constexpr Index kAhead = 64;
  double squares = 0;
  double factors[kRows] = {};
  for (Index first = 0; all.count > 0 && first < all.count + kRows; first += kRows) {
    const RowGroup<kRows> group(all, first);
    const RowGroup<kRows> before(all, first > 0 ? first - kRows : 0);
    Lanes parts[kRows] = {};
    double scores[kRows] = {};
    across(width, [&]<class T>(T sum, Index j) {
      const T middle = load<T>(centre + j);
      unrolled<kRows>([&](int i) {
        __builtin_prefetch(group.rows[i] + j + kAhead);
        const T term = (load<T>(group.rows[i] + j) - middle) * load<T>(r + j);
        if constexpr (sizeof(T) == sizeof(double)) {
          scores[i] += term;
        } else {
          parts[i] += term;
        }
        sum += factors[i] * (load<T>(before.rows[i] + j) - middle);
      });
      store(z + j, load<T>(z + j) + sum);
    });
    unrolled<kRows>([&](int i) { scores[i] += total(parts[i]) - offset; });
    squares += weigh(group, scores, factors);
  }
  return squares;
}

inline double sweep(WeightedRows rows, int width, const double* centre, const double* r,
                    double offset, double* z) {
  return centre != nullptr ? sweep_streamed(rows, width, centre, r, offset, z)
                           : sweep_packed(rows, width, r, offset, z);
}

}  // namespace
}  // namespace overtone::cpu
