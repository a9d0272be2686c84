#pragma once

// The files of this folder make one object per instruction set. All in them has internal linkage,
// and they use no library templates, or the linker could hand one set's code to another.

#include "backend/cpu/kernels.h"

namespace overtone::cpu {
namespace {

inline constexpr int kLanes = OVERTONE_LANES;
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));

template <class T = Lanes>
OVERTONE_INLINE T load(const double* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
OVERTONE_INLINE void store(double* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
OVERTONE_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
OVERTONE_INLINE T greater(T a, T b) {
  return a > b ? a : b;
}

/// Keeps the compiler from loading a value once for each use.
OVERTONE_INLINE Lanes in_register(Lanes value) {
#ifdef __AVX2__
  asm("" : "+v"(value));
#endif
  return value;
}

/// Lanes of lane(0), lane(1), ...
template <class Lane>
OVERTONE_INLINE Lanes make_lanes(Lane lane) {
#if OVERTONE_LANES == 8
  return Lanes{lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)};
#else
  return Lanes{lane(0), lane(1), lane(2), lane(3)};
#endif
}

#ifdef __clang__
#define OVERTONE_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
using LaneIndices = Index __attribute__((vector_size(sizeof(Lanes))));
#define OVERTONE_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, LaneIndices{__VA_ARGS__})
#endif

// fold<n>(a, b) adds lanes that are n apart, keeping a's sums and b's in alternate runs of n.
template <int kSpan>
OVERTONE_INLINE Lanes fold(Lanes a, Lanes b) {
#if OVERTONE_LANES == 8
  if constexpr (kSpan == 1) {
    return OVERTONE_SHUFFLE(a, b, 0, 8, 2, 10, 4, 12, 6, 14) +
           OVERTONE_SHUFFLE(a, b, 1, 9, 3, 11, 5, 13, 7, 15);
  } else if constexpr (kSpan == 2) {
    return OVERTONE_SHUFFLE(a, b, 0, 1, 8, 9, 4, 5, 12, 13) +
           OVERTONE_SHUFFLE(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  } else {
    return OVERTONE_SHUFFLE(a, b, 0, 1, 2, 3, 8, 9, 10, 11) +
           OVERTONE_SHUFFLE(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
  }
#else
  if constexpr (kSpan == 1) {
    return OVERTONE_SHUFFLE(a, b, 0, 4, 2, 6) + OVERTONE_SHUFFLE(a, b, 1, 5, 3, 7);
  } else {
    return OVERTONE_SHUFFLE(a, b, 0, 1, 4, 5) + OVERTONE_SHUFFLE(a, b, 2, 3, 6, 7);
  }
#endif
}

/// Lane i of the result is the total of parts[i].
template <int kCount = kLanes>
OVERTONE_INLINE Lanes totals(const Lanes* parts) {
  if constexpr (kCount == 1) {
    return parts[0];
  } else {
    return fold<kCount / 2>(totals<kCount / 2>(parts), totals<kCount / 2>(parts + kCount / 2));
  }
}

OVERTONE_INLINE double total(Lanes v) {
  if constexpr (kLanes == 8) v = fold<kLanes / 2>(v, v);
  return (v[0] + v[2]) + (v[1] + v[3]);
}

/// Calls body(0) ... body(kCount - 1) without a loop, so that small arrays stay in registers.
template <int kCount, class Body>
OVERTONE_INLINE void unrolled(Body body) {
  if constexpr (kCount > 0) {
    unrolled<kCount - 1>(body);
    body(kCount - 1);
  }
}

/// Calls body(Lanes{}, j) for each whole vector below `count`, then body(0.0, j) for the rest.
template <class Body>
OVERTONE_INLINE void across(Index count, Body body) {
  Index j = 0;
  for (; j + kLanes <= count; j += kLanes) body(Lanes{}, j);
  for (; j < count; ++j) body(0.0, j);
}

/// The sum of term(like, j), called as by `across`, in four independent chains.
template <class Term>
OVERTONE_INLINE double reduce(Index count, Term term) {
  constexpr Index kStep = Index{4} * kLanes;
  Lanes chains[4] = {};
  Index j = 0;
  for (; j + kStep <= count; j += kStep) {
    unrolled<4>([&](int c) { chains[c] += term(Lanes{}, j + Index{c} * kLanes); });
  }
  for (; j + kLanes <= count; j += kLanes) chains[0] += term(Lanes{}, j);
  double result = total((chains[1] + chains[2]) + (chains[3] + chains[0]));
  for (; j < count; ++j) result += term(0.0, j);
  return result;
}

}  // namespace
}  // namespace overtone::cpu
