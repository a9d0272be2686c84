#include "engine/band_terms.h"

#include <algorithm>
#include <limits>

#include "backend/band_arithmetic.h"
#include "overtone/error.h"

namespace overtone {
namespace {

using Wide = __int128_t;
using Type = ElementType;

/// Higher powers of a real number would gather more rounding by products than by pow.
constexpr Index kMostRealProducts = 4;

bool is_truth(const BandTerm& a) { return a.type == Type::kBool; }
Wide magnitude(const BandTerm& a) { return std::max(-a.low, a.high); }
Wide within_int64(Wide value) { return std::clamp<Wide>(value, INT64_MIN, INT64_MAX); }

BandTerm whole_between(Wide low, Wide high, bool long_operand = false) {
  const Type type =
      long_operand || low < INT32_MIN || high > INT32_MAX ? Type::kInt64 : Type::kInt32;
  return {0, type, type, within_int64(low), within_int64(high)};
}

BandTerm any_of_type(Type type) {
  BandTerm term{0, type, type};
  with_element(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      term = whole_between(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    }
  });
  term.type = type;
  return term;
}

/// float32 serves if an array has that type and the other operand loses nothing in it.
BandTerm common_real(const BandTerm& a, const BandTerm& b) {
  const auto is_short = [](const BandTerm& x) { return x.type == Type::kFloat32; };
  const auto fits = [&](const BandTerm& x) {
    return x.weak || is_short(x) || (!is_real(x.type) && magnitude(x) <= 1 << 24);
  };
  return any_of_type((is_short(a) || is_short(b)) && fits(a) && fits(b) ? Type::kFloat32
                                                                        : Type::kFloat64);
}

/// A term that can hold both operands and, if they are integers, this range.
BandTerm common(const BandTerm& a, const BandTerm& b, Wide low, Wide high) {
  if (is_real(a.type) || is_real(b.type)) return common_real(a, b);
  const auto is_long = [](const BandTerm& x) { return x.held == Type::kInt64 && !is_truth(x); };
  return whole_between(low, high, is_long(a) || is_long(b));
}

std::pair<Wide, Wide> range_of(BandOp op, const BandTerm& a, const BandTerm& b) {
  switch (op) {
    case BandOp::kAdd:
      return {a.low + b.low, a.high + b.high};
    case BandOp::kSubtract:
      return {a.low - b.high, a.high - b.low};
    case BandOp::kMultiply:
      return std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case BandOp::kMinimum:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case BandOp::kMaximum:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case BandOp::kModulo:
      return {std::min<Wide>(b.low, 0), std::max<Wide>(b.high, 0)};
    default:
      if (b.low >= 0) return {std::min<Wide>(a.low, 0), std::max<Wide>(a.high, 0)};
      return {-magnitude(a), magnitude(a)};
  }
}

BandOp capped(BandOp op) {
  if (op == BandOp::kAdd) return BandOp::kCappedAdd;
  if (op == BandOp::kSubtract) return BandOp::kCappedSubtract;
  return op == BandOp::kMultiply ? BandOp::kCappedMultiply : op;
}

std::optional<Index> known_whole(const BandTerm& a) {
  if (is_real(a.type) || a.low != a.high) return {};
  return static_cast<Index>(a.low);
}

/// Whether it adds or subtracts two inputs of 8 or 16 bits. That is exact in any real type.
bool joins_short_inputs(const BandGraph& graph, int number) {
  const auto is_short = [&](int operand) {
    return operand >= 0 && graph.node(operand).op == BandOp::kConvert &&
           element_bytes(graph.node(operand).other) < 4;
  };
  if (number < 0) return false;
  const BandGraph::Node node = graph.node(number);
  return (node.op == BandOp::kAdd || node.op == BandOp::kSubtract) && is_short(node.a) &&
         is_short(node.b);
}

}  // namespace

int BandTerms::in_type(const BandTerm& a, Type type) {
  if (a.held == type) return a.node;
  if (!is_real(type) || is_real(a.held) || !joins_short_inputs(graph_, a.node))
    return graph_.add({BandOp::kConvert, type, a.held, a.node});
  // The inputs must be widened anyway, so a ratio of counts takes two steps fewer.
  const auto widened = [&](int operand) {
    BandGraph::Node conversion = graph_.node(operand);
    conversion.type = type;
    return graph_.add(conversion);
  };
  const BandGraph::Node sum = graph_.node(a.node);
  return graph_.add({sum.op, type, {}, widened(sum.a), widened(sum.b)});
}

BandTerm BandTerms::apply(BandOp op, BandTerm result, const BandTerm& a, const BandTerm& b) {
  // A GPU keeps the latest value in registers, where it can be the first operand.
  const int second = in_type(b, result.held);
  result.node = graph_.add({op, result.held, {}, in_type(a, result.held), second});
  result.weak = a.weak && b.weak;
  if (result.node < 0 && !is_real(result.held)) {
    const std::uint64_t word = graph_.word(result.node);
    result.low = result.high =
        result.held == Type::kInt32 ? from_word<std::int32_t>(word) : from_word<Index>(word);
  }
  return result;
}

BandTerm BandTerms::input(int number, Type type) {
  BandTerm term = any_of_type(type);
  const int fetched = graph_.add({BandOp::kFetch, term.held, type, number});
  term.node = in_type({fetched, type, type}, term.held);
  return is_truth(term) ? compare(BandOp::kUnequal, term, this->number(Index{0})) : term;
}

BandTerm BandTerms::number(Index value) {
  BandTerm term = whole_between(value, value);
  term.node = in_type({graph_.constant(Type::kInt64, to_word(value)), Type::kInt64}, term.held);
  term.weak = true;
  return term;
}

BandTerm BandTerms::number(double value) {
  return {
      graph_.constant(Type::kFloat64, to_word(value)), Type::kFloat64, Type::kFloat64, 0, 0, true};
}

BandTerm BandTerms::arithmetic(BandOp op, const BandTerm& a, const BandTerm& b) {
  const auto [low, high] = range_of(op, a, b);
  const BandTerm result = common(a, b, low, high);
  const bool may_overflow = !is_real(result.type) && (low < INT64_MIN || high > INT64_MAX);
  return apply(may_overflow ? capped(op) : op, result, a, b);
}

BandTerm BandTerms::real(BandOp op, const BandTerm& a, const std::optional<BandTerm>& b) {
  const BandTerm other = b.value_or(number(Index{0}));
  return apply(op, common_real(a, other), a, other);
}

BandTerm BandTerms::compare(BandOp op, const BandTerm& a, const BandTerm& b) {
  BandTerm result = common(a, b, 0, 1);
  result.high = 1;
  result = apply(op, result, a, b);
  result.type = Type::kBool;
  return result;
}

BandTerm BandTerms::bits(BandOp op, const BandTerm& a, const BandTerm& b) {
  require(!is_real(a.type) && !is_real(b.type),
          "'&' and '|' take integers or comparisons, not reals; write (a > 1) & (b < 2), or use "
          "'and' and 'or'");
  if (is_truth(a) && is_truth(b)) {
    return apply(op == BandOp::kBitAnd ? BandOp::kMinimum : BandOp::kMaximum,
                 {0, a.held, Type::kBool, 0, 1}, a, b);
  }
  Wide reach = 1;
  while (reach <= std::max(a.high, b.high) || -reach > std::min(a.low, b.low)) reach *= 2;
  Wide low = std::min(a.low, b.low) < 0 ? -reach : 0;
  Wide high = reach - 1;
  for (const BandTerm* mask : {&a, &b}) {
    if (op == BandOp::kBitAnd && mask->low >= 0) low = 0, high = std::min(high, mask->high);
  }
  return apply(op, common(a, b, low, high), a, b);
}

BandTerm BandTerms::shift(const BandTerm& a, const BandTerm& places, bool right) {
  const Index count = known_whole(places).value_or(-1);
  require(!is_real(a.type) && count >= 0 && count < 63,
          "a shift takes an integer and a fixed number of places, from 0 to 62");
  if (!right) return arithmetic(BandOp::kMultiply, a, number(Index{1} << count));
  const BandTerm result = common(a, a, a.low >> count, a.high >> count);
  return apply(BandOp::kShiftRight, result, a,
               number(std::min(count, 8 * element_bytes(result.held) - 1)));
}

BandTerm BandTerms::power(const BandTerm& base, const BandTerm& exponent) {
  const Index count = known_whole(exponent).value_or(-1);
  if (count < 0 || (is_real(base.type) && (count == 0 || count > kMostRealProducts))) {
    return real(BandOp::kPower, base, exponent);
  }
  if (count == 0) return number(Index{1});
  if (count == 1) return base;
  const BandTerm half = power(base, number(count / 2));
  const BandTerm square = arithmetic(BandOp::kMultiply, half, half);
  return count % 2 == 0 ? square : arithmetic(BandOp::kMultiply, square, base);
}

BandTerm BandTerms::negative(const BandTerm& a) {
  return is_real(a.type) ? arithmetic(BandOp::kMultiply, a, number(Index{-1}))
                         : arithmetic(BandOp::kSubtract, number(Index{0}), a);
}

BandTerm BandTerms::absolute(const BandTerm& a) {
  if (is_real(a.type)) return real(BandOp::kAbs, a);
  if (a.low >= 0) return a;
  BandTerm result = arithmetic(BandOp::kMaximum, negative(a), a);
  result.low = std::max<Wide>(result.low, 0);
  return result;
}

BandTerm BandTerms::truth(const BandTerm& a) {
  return is_truth(a) ? a : compare(BandOp::kUnequal, a, number(Index{0}));
}

BandTerm BandTerms::where(const BandTerm& test, const BandTerm& yes, const BandTerm& no) {
  BandTerm result = common(yes, no, std::min(yes.low, no.low), std::max(yes.high, no.high));
  const Type type = result.held;
  result.node = graph_.add({BandOp::kWhere,
                            type,
                            {},
                            in_type(yes, type),
                            in_type(no, type),
                            in_type(truth(test), type)});
  if (is_truth(yes) && is_truth(no)) result.type = Type::kBool;
  return result;
}

BandTerm BandTerms::cast(const BandTerm& a, Type type) {
  if (type == Type::kBool) return truth(a);
  BandTerm result = any_of_type(type);
  BandTerm value = a;
  if (!is_real(type)) {
    if (is_real(a.type)) {
      value = any_of_type(result.held);
      value.node = in_type(a, result.held);
    }
    if (value.low < result.low)
      value = arithmetic(BandOp::kMaximum, value, number(static_cast<Index>(result.low)));
    if (value.high > result.high)
      value = arithmetic(BandOp::kMinimum, value, number(static_cast<Index>(result.high)));
    result.low = value.low;
    result.high = value.high;
  }
  result.node = in_type(value, result.held);
  return result;
}

int BandTerms::output(BandOp op, const BandTerm& a) {
  const Type type = is_truth(a) ? Type::kInt32 : a.held;
  return graph_.add({op, type, a.type, in_type(a, type)});
}

}  // namespace overtone
