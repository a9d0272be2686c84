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

/// Overflows to infinity and underflows to zero.
OVERTONE_INLINE Lanes exp(Lanes x) {
  x = x < -746 ? broadcast(-746) : x;
  x = x > 710 ? broadcast(710) : x;
  const Lanes n = (x * 0x1.71547652b82fep0 + kRounder) - kRounder;
  const Lanes r = (x - n * kLn2High) - n * kLn2Low;
  // Taylor's series to the 13th power, as even and odd halves that run side by side.
  const Lanes square = r * r;
  Lanes even = broadcast(1 / 479001600.0);
  Lanes odd = broadcast(1 / 6227020800.0);
  constexpr double kFactorials[] = {39916800, 3628800, 362880, 40320, 5040, 720, 120, 24, 6, 2};
  unrolled<5>([&](Index k) {
    odd = odd * square + 1 / kFactorials[2 * k];
    even = even * square + 1 / kFactorials[2 * k + 1];
  });
  // 2^n in two factors, since it need not itself be a normal number.
  const Lanes half = 0.5 * n + kRounder;
  return (1 + (r + square * (even + r * odd))) * power_of_two(half) *
         power_of_two((n - (half - kRounder)) + kRounder);
}

/// Of positive, finite numbers.
OVERTONE_INLINE Lanes log(Lanes x) {
  const auto subnormal = x < 0x1p-1022;
  // x = 2^n m, with m between the roots of 1/2 and 2.
  constexpr std::uint64_t kRootHalf = 0x3fe6a09e667f3bcd;
  const LaneBits shifted = bits_of(subnormal ? x * 0x1p54 : x) + (0x3ff0000000000000 - kRootHalf);
  const Lanes n = from_bits((shifted >> 52) + bits_of(broadcast(kRounder))) -
                  (subnormal ? broadcast(kRounder + 1023 + 54) : broadcast(kRounder + 1023));
  const Lanes f = from_bits((shifted & 0xfffffffffffff) + kRootHalf) - 1;
  // ln m = 2 atanh s, whose first term is f - s f.
  const Lanes s = f / (2 + f);
  const Lanes square = s * s;
  Lanes series = broadcast(2.0 / 21);
  unrolled<9>([&](int k) { series = series * square + 2.0 / (19 - 2 * k); });
  return n * kLn2High + (f - (s * (f - square * series) - n * kLn2Low));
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
