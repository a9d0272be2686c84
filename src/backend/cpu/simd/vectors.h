#pragma once

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

inline double dot(Index count, const double* a, const double* b) {
  return reduce(count, [&]<class T>(T, Index j) { return load<T>(a + j) * load<T>(b + j); });
}

inline double sum(Index count, const double* x) {
  return reduce(count, [&]<class T>(T, Index j) { return load<T>(x + j); });
}

inline double squares_about(Index count, const double* x, double centre) {
  return reduce(count, [&]<class T>(T, Index j) {
    const T gap = load<T>(x + j) - centre;
    return gap * gap;
  });
}

inline void add(Index count, double factor, const double* x, double* y) {
  across(count,
         [&]<class T>(T, Index j) { store(y + j, load<T>(y + j) + factor * load<T>(x + j)); });
}

inline void shift_and_scale(Index count, const double* x, double shift, double factor,
                            double* out) {
  across(count, [&]<class T>(T, Index j) { store(out + j, (load<T>(x + j) - shift) * factor); });
}

inline void multiply(Index count, double factor, const double* a, const double* b, double* out) {
  across(count,
         [&]<class T>(T, Index j) { store(out + j, factor * load<T>(a + j) * load<T>(b + j)); });
}

inline void squared_distances(Index width, const double* row, const double* others, Index stride,
                              Index count, double* out) {
  for (Index i = 0; i < count; ++i) {
    out[i] = reduce(width, [&]<class T>(T, Index j) {
      const T gap = load<T>(row + j) - load<T>(others + i * stride + j);
      return gap * gap;
    });
  }
}

/// Rows go four at a time, and a short last group repeats its final one.
OVERTONE_INLINE Index row_start(int k, int count, int stride) {
  return Index{k < count ? k : count - 1} * stride;
}

inline void dots(int length, int count, const double* rows, int stride, const double* x,
                 double* out) {
  for (int k = 0; k < count; k += 4) {
    Lanes parts[kLanes] = {};
    for (int j = 0; j < length; j += kLanes) {
      const Lanes own = load(x + j);
      unrolled<4>(
          [&](int i) { parts[i] += own * load(rows + row_start(k + i, count, stride) + j); });
    }
    store(out + k, totals(parts));
  }
}

inline void take_out(int length, int count, const double* rows, int stride, const double* factors,
                     double* x) {
  for (int k = 0; k < count; k += 4) {
    double own_factors[4];
    unrolled<4>([&](int i) { own_factors[i] = k + i < count ? factors[k + i] : 0; });
    for (int j = 0; j < length; j += kLanes) {
      Lanes own = load(x + j);
      unrolled<4>(
          [&](int i) { own -= own_factors[i] * load(rows + row_start(k + i, count, stride) + j); });
      store(x + j, own);
    }
  }
}

}  // namespace
}  // namespace overtone::cpu
