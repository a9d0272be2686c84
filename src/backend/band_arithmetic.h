#pragma once

// What each step of band math means for one element. Every device uses these.

#include <cmath>
#include <cstring>
#include <type_traits>

#include "backend/band_program.h"

namespace overtone {

template <class T>
inline constexpr T kMostOf = sizeof(T) == 4 ? INT32_MAX : INT64_MAX;
template <class T>
inline constexpr T kLeastOf = -kMostOf<T> - 1;

template <class T>
OVERTONE_INLINE T from_word(std::uint64_t word) {
  const auto bits =
      static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(word);
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
OVERTONE_INLINE std::uint64_t to_word(T value) {
  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

/// Reals are cut towards zero and stop at the integer's limits, and NaN becomes zero.
template <class T, class From>
OVERTONE_INLINE T converted(From value) {
  if constexpr (std::is_integral_v<T> && !std::is_integral_v<From>) {
    constexpr auto kEdge = static_cast<From>(kLeastOf<T>);
    const From inside = value > kEdge && value < -kEdge ? value : 0;
    return value >= -kEdge ? kMostOf<T> : value <= kEdge ? kLeastOf<T> : static_cast<T>(inside);
  } else if constexpr (std::is_integral_v<T> && std::is_same_v<From, std::uint64_t>) {
    return value > From{kMostOf<T>} ? kMostOf<T> : static_cast<T>(value);
  } else {
    return static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

/// Either is NaN if a or b is.
template <class T>
OVERTONE_INLINE T least_of(T a, T b) {
  return a < b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}
template <class T>
OVERTONE_INLINE T greatest_of(T a, T b) {
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}

template <class T>
OVERTONE_INLINE T capped_sum(T a, T b) {
  using Bits = std::make_unsigned_t<T>;
  const auto sum = static_cast<T>(static_cast<Bits>(a) + static_cast<Bits>(b));
  return ((a ^ sum) & (b ^ sum)) >= 0 ? sum : a < 0 ? kLeastOf<T> : kMostOf<T>;
}

template <class T>
OVERTONE_INLINE T capped_difference(T a, T b) {
  using Bits = std::make_unsigned_t<T>;
  const auto gap = static_cast<T>(static_cast<Bits>(a) - static_cast<Bits>(b));
  return ((a ^ b) & (a ^ gap)) >= 0 ? gap : a < 0 ? kLeastOf<T> : kMostOf<T>;
}

/// The C library's function of that name, for T.
#define OVERTONE_MATH(name, ...)    \
  [](auto... x) {                   \
    if constexpr (sizeof(T) == 4) { \
      return name##f(x...);         \
    } else {                        \
      return name(x...);            \
    }                               \
  }(__VA_ARGS__)

/// Calls visit with the function of (a, b) that is an operation of a few instructions.
template <class T, class Visit>
OVERTONE_INLINE void with_operation(BandOp op, Visit visit) {
  switch (op) {
    case BandOp::kAdd:
      return visit([](T a, T b) { return a + b; });
    case BandOp::kSubtract:
      return visit([](T a, T b) { return a - b; });
    case BandOp::kMultiply:
      return visit([](T a, T b) { return a * b; });
    case BandOp::kMinimum:
      return visit([](T a, T b) { return least_of(a, b); });
    case BandOp::kMaximum:
      return visit([](T a, T b) { return greatest_of(a, b); });
    case BandOp::kLess:
      return visit([](T a, T b) { return a < b ? T{1} : T{0}; });
    case BandOp::kLessOrEqual:
      return visit([](T a, T b) { return a <= b ? T{1} : T{0}; });
    case BandOp::kEqual:
      return visit([](T a, T b) { return a == b ? T{1} : T{0}; });
    case BandOp::kUnequal:
      return visit([](T a, T b) { return a != b ? T{1} : T{0}; });
    default:
      break;
  }
  if constexpr (std::is_integral_v<T>) {
    switch (op) {
      case BandOp::kBitAnd:
        return visit([](T a, T b) { return a & b; });
      case BandOp::kBitOr:
        return visit([](T a, T b) { return a | b; });
      case BandOp::kShiftRight:
        return visit([](T a, T b) { return a >> b; });
      case BandOp::kCappedAdd:
        return visit([](T a, T b) { return capped_sum(a, b); });
      default:
        return visit([](T a, T b) { return capped_difference(a, b); });
    }
  } else {
    switch (op) {
      case BandOp::kDivide:
        return visit([](T a, T b) { return a / b; });
      case BandOp::kAbs:
        return visit([](T a, T) { return OVERTONE_MATH(fabs, a); });
      case BandOp::kSqrt:
        return visit([](T a, T) { return OVERTONE_MATH(sqrt, a); });
      case BandOp::kFloor:
        return visit([](T a, T) { return OVERTONE_MATH(floor, a); });
      case BandOp::kCeil:
        return visit([](T a, T) { return OVERTONE_MATH(ceil, a); });
      default:
        return visit([](T a, T) { return OVERTONE_MATH(rint, a); });
    }
  }
}

/// A quotient is rounded down, and a remainder has the divisor's sign. By zero, both are zero.
template <class T>
OVERTONE_INLINE T whole_call(BandOp op, T a, T b) {
  if (op == BandOp::kCappedMultiply) {
    const __int128_t product = __int128_t{a} * b;
    return product > kMostOf<T>    ? kMostOf<T>
           : product < kLeastOf<T> ? kLeastOf<T>
                                   : static_cast<T>(product);
  }
  if (b == 0) return 0;
  if (b == -1) return op == BandOp::kModulo ? 0 : capped_difference(T{0}, a);
  const T rest = a % b;
  const bool lower = rest != 0 && (rest < 0) != (b < 0);
  return op == BandOp::kModulo ? rest + (lower ? b : 0) : a / b - (lower ? 1 : 0);
}

template <class T>
OVERTONE_INLINE T real_division(BandOp op, T a, T b) {
  const T rest = OVERTONE_MATH(fmod, a, b);
  const bool lower = rest != 0 && (rest < 0) != (b < 0);
  if (op == BandOp::kModulo) return lower ? rest + b : rest;
  return b == 0 ? a / b : OVERTONE_MATH(rint, (a - rest) / b) - (lower ? 1 : 0);
}

/// An operation for which is_call holds.
template <class T>
OVERTONE_INLINE T called(BandOp op, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return whole_call(op, a, b);
  } else {
    switch (op) {
      case BandOp::kPower:
        return OVERTONE_MATH(pow, a, b);
      case BandOp::kArctan2:
        return OVERTONE_MATH(atan2, a, b);
      case BandOp::kExp:
        return OVERTONE_MATH(exp, a);
      case BandOp::kLog:
        return OVERTONE_MATH(log, a);
      case BandOp::kLog2:
        return OVERTONE_MATH(log2, a);
      case BandOp::kLog10:
        return OVERTONE_MATH(log10, a);
      case BandOp::kSin:
        return OVERTONE_MATH(sin, a);
      case BandOp::kCos:
        return OVERTONE_MATH(cos, a);
      case BandOp::kTan:
        return OVERTONE_MATH(tan, a);
      case BandOp::kArcsin:
        return OVERTONE_MATH(asin, a);
      case BandOp::kArccos:
        return OVERTONE_MATH(acos, a);
      case BandOp::kArctan:
        return OVERTONE_MATH(atan, a);
      case BandOp::kSinh:
        return OVERTONE_MATH(sinh, a);
      case BandOp::kCosh:
        return OVERTONE_MATH(cosh, a);
      case BandOp::kTanh:
        return OVERTONE_MATH(tanh, a);
      default:
        return real_division(op, a, b);
    }
  }
}
#undef OVERTONE_MATH

OVERTONE_INLINE BandTotal empty_total(BandOp op) {
  if (op == BandOp::kSum) return {0, 0, 0};
  return op == BandOp::kLeast ? BandTotal{INFINITY, INT64_MAX, 0}
                              : BandTotal{-INFINITY, INT64_MIN, 0};
}

OVERTONE_INLINE void merge_total(BandOp op, const BandTotal& part, BandTotal& total) {
  if (op == BandOp::kSum) {
    const std::int64_t whole = total.whole + (part.whole & UINT32_MAX);
    total = {total.real + part.real, whole & UINT32_MAX,
             total.high + part.high + (part.whole >> 32) + (whole >> 32)};
  } else if (op == BandOp::kLeast) {
    total = {least_of(total.real, part.real), least_of(total.whole, part.whole), 0};
  } else {
    total = {greatest_of(total.real, part.real), greatest_of(total.whole, part.whole), 0};
  }
}

/// Takes in a tile's values. fold(start, term, join) must join `start` and each value's term.
template <class T, class Fold>
OVERTONE_INLINE void add_to_total(BandOp op, Fold fold, BandTotal& total) {
  constexpr bool kWhole = std::is_integral_v<T>;
  const auto same = [](T value) { return value; };
  const auto plus = [](auto a, auto b) { return a + b; };
  BandTotal part = empty_total(op);
  if (op != BandOp::kSum) {
    const T start = kWhole ? converted<T>(part.real) : static_cast<T>(part.real);
    const T found = op == BandOp::kLeast
                        ? fold(start, same, [](T a, T b) { return least_of(a, b); })
                        : fold(start, same, [](T a, T b) { return greatest_of(a, b); });
    if constexpr (kWhole) {
      part.whole = found;
    } else {
      part.real = found;
    }
  } else if constexpr (!kWhole) {  // NOLINT(bugprone-branch-clone): the terms differ
    part.real = fold(
        0.0, [](T value) -> double { return value; }, plus);
  } else if constexpr (sizeof(T) == 4) {
    part.whole = fold(
        Index{0}, [](T value) -> Index { return value; }, plus);
  } else {
    part.whole = fold(
        Index{0}, [](T value) -> Index { return value & UINT32_MAX; }, plus);
    part.high = fold(
        Index{0}, [](T value) -> Index { return value >> 32; }, plus);
  }
  merge_total(op, part, total);
}

/// Calls visit with a zero of the type that a step stores. Its values are known to fit.
template <class T, class Visit>
OVERTONE_INLINE void with_stored_type(const BandInstruction& step, Visit visit) {
  if constexpr (std::is_integral_v<T>) {
    if (step.bytes == 1) return visit(std::uint8_t{});
    if (step.bytes == 2) return visit(std::uint16_t{});
    if (step.bytes == 4) return visit(std::uint32_t{});
  }
  visit(T{});
}

/// The result of a step that computes, on the bits of single values.
OVERTONE_INLINE std::uint64_t band_value(const BandInstruction& step, std::uint64_t a,
                                         std::uint64_t b, std::uint64_t c) {
  std::uint64_t result = 0;
  with_work_type(step.type, [&]<class T>(T) {
    if (step.op == BandOp::kConvert) {
      with_element(step.other, [&](auto value) {
        memcpy(&value, &a, sizeof value);
        result = to_word(converted<T>(value));
      });
    } else if (step.op == BandOp::kWhere) {
      result = from_word<T>(c) != 0 ? a : b;
    } else if (is_call(step.op)) {
      result = to_word(called(step.op, from_word<T>(a), from_word<T>(b)));
    } else {
      with_operation<T>(step.op,
                        [&](auto f) { result = to_word<T>(f(from_word<T>(a), from_word<T>(b))); });
    }
  });
  return result;
}

}  // namespace overtone
