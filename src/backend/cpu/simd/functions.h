#pragma once

// exp and log on whole vectors, within two units in the last place.

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

using LaneBits = std::uint64_t __attribute__((vector_size(sizeof(Lanes))));

OVERTONE_INLINE LaneBits bits_of(Lanes x) { return __builtin_bit_cast(LaneBits, x); }
OVERTONE_INLINE Lanes from_bits(LaneBits x) { return __builtin_bit_cast(Lanes, x); }
OVERTONE_INLINE Lanes broadcast(double x) { return x - Lanes{}; }

/// Adding this rounds to a whole number and leaves it in the low bits.
inline constexpr double kRounder = 0x1.8p52;
/// ln 2 in two parts, the first short enough for its multiples to be exact.
inline constexpr double kLn2High = 0x1.62e42feep-1;
inline constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

/// 2^n, from n + kRounder.
OVERTONE_INLINE Lanes power_of_two(Lanes rounded) {
  return from_bits((bits_of(rounded) + 1023) << 52);
}

/// The chain of operations on one vector is longer than the processor can look ahead, so these
/// functions take up to this many and advance them side by side.
inline constexpr int kSideBySide = 4;

/// Overflows to infinity and underflows to zero.
template <int kCount>
OVERTONE_INLINE void exp_each(Lanes (&values)[kCount]) {
  Lanes n[kCount], r[kCount], even[kCount], odd[kCount];
  unrolled<kCount>([&](int i) {
    Lanes x = values[i] < -746 ? broadcast(-746) : values[i];
    x = x > 710 ? broadcast(710) : x;
    n[i] = (x * 0x1.71547652b82fep0 + kRounder) - kRounder;
    r[i] = (x - n[i] * kLn2High) - n[i] * kLn2Low;
    even[i] = broadcast(1 / 479001600.0);
    odd[i] = broadcast(1 / 6227020800.0);
  });
  // Taylor's series to the 13th power, as even and odd halves.
  constexpr double kFactorials[] = {39916800, 3628800, 362880, 40320, 5040, 720, 120, 24, 6, 2};
  unrolled<5>([&](Index k) {
    unrolled<kCount>([&](int i) {
      odd[i] = odd[i] * (r[i] * r[i]) + 1 / kFactorials[2 * k];
      even[i] = even[i] * (r[i] * r[i]) + 1 / kFactorials[2 * k + 1];
    });
  });
  unrolled<kCount>([&](int i) {
    // 2^n in two factors, since it need not itself be a normal number.
    const Lanes half = 0.5 * n[i] + kRounder;
    values[i] = (1 + (r[i] + r[i] * r[i] * (even[i] + r[i] * odd[i]))) * power_of_two(half) *
                power_of_two((n[i] - (half - kRounder)) + kRounder);
  });
}

/// Of positive, finite numbers.
template <int kCount>
OVERTONE_INLINE void log_each(Lanes (&values)[kCount]) {
  Lanes n[kCount], f[kCount], s[kCount], series[kCount];
  unrolled<kCount>([&](int i) {
    const Lanes x = values[i];
    const auto subnormal = x < 0x1p-1022;
    // x = 2^n m, with m between the roots of 1/2 and 2.
    constexpr std::uint64_t kRootHalf = 0x3fe6a09e667f3bcd;
    const LaneBits shifted = bits_of(subnormal ? x * 0x1p54 : x) + (0x3ff0000000000000 - kRootHalf);
    n[i] = from_bits((shifted >> 52) + bits_of(broadcast(kRounder))) -
           (subnormal ? broadcast(kRounder + 1023 + 54) : broadcast(kRounder + 1023));
    f[i] = from_bits((shifted & 0xfffffffffffff) + kRootHalf) - 1;
    // ln m = 2 atanh s, whose first term is f - s f.
    s[i] = f[i] / (2 + f[i]);
    series[i] = broadcast(2.0 / 21);
  });
  unrolled<9>([&](int k) {
    unrolled<kCount>([&](int i) { series[i] = series[i] * (s[i] * s[i]) + 2.0 / (19 - 2 * k); });
  });
  unrolled<kCount>([&](int i) {
    values[i] =
        n[i] * kLn2High + (f[i] - (s[i] * (f[i] - s[i] * s[i] * series[i]) - n[i] * kLn2Low));
  });
}

OVERTONE_INLINE Lanes exp(Lanes x) {
  Lanes one[] = {x};
  exp_each(one);
  return one[0];
}

OVERTONE_INLINE Lanes log(Lanes x) {
  Lanes one[] = {x};
  log_each(one);
  return one[0];
}

/// out = function(x). The last values go through a whole vector too, so that none's result depends
/// on its place.
template <class Function>
OVERTONE_INLINE void map_values(Index count, const double* x, double* out, Function function) {
  Index j = 0;
  for (; j + kLanes <= count; j += kLanes) store(out + j, function(load(x + j)));
  if (j == count) return;
  const Lanes last = function(make_lanes([&](int l) { return x[j + l < count ? j + l : j]; }));
  for (int l = 0; j + l < count; ++l) out[j + l] = last[l];
}

inline void exponentials(Index count, const double* x, double* out) {
  map_values(count, x, out, [](Lanes values) { return exp(values); });
}

inline void logarithms(Index count, const double* x, double* out) {
  map_values(count, x, out, [](Lanes values) { return log(values); });
}

}  // namespace
}  // namespace overtone::cpu
