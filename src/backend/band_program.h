#pragma once

// A compiled band expression. A device runs its steps in turn on a tile of elements, whose values
// lie in numbered slots.

#include "core/element_types.h"

namespace overtone {

enum class BandOp : std::uint8_t {
  kFetch,
  kConvert,
  kWhere,
  // These give an output.
  kStore,
  kSum,
  kLeast,
  kGreatest,
  // These are a few instructions. Comparisons give one or zero, in the type that they compare.
  kAdd,
  kSubtract,
  kMultiply,
  kMinimum,
  kMaximum,
  kLess,
  kLessOrEqual,
  kEqual,
  kUnequal,
  kBitAnd,
  kBitOr,
  kShiftRight,
  kCappedAdd,
  kCappedSubtract,
  kDivide,
  kAbs,
  kSqrt,
  kFloor,
  kCeil,
  kRound,
  // These are calls.
  kCappedMultiply,
  kFloorDivide,
  kModulo,
  kPower,
  kArctan2,
  kExp,
  kLog,
  kLog2,
  kLog10,
  kSin,
  kCos,
  kTan,
  kArcsin,
  kArccos,
  kArctan,
  kSinh,
  kCosh,
  kTanh
};

OVERTONE_INLINE bool gives_output(BandOp op) {
  return op >= BandOp::kStore && op <= BandOp::kGreatest;
}
OVERTONE_INLINE bool is_call(BandOp op) { return op >= BandOp::kCappedMultiply; }

/// Arithmetic is done in these.
inline constexpr ElementType kWorkTypes[] = {ElementType::kInt32, ElementType::kInt64,
                                             ElementType::kFloat32, ElementType::kFloat64};

template <class Visit>
OVERTONE_INLINE void with_work_type(ElementType type, Visit visit) {
  if (type == ElementType::kFloat32) return visit(float{});
  if (type == ElementType::kFloat64) return visit(double{});
  if (type == ElementType::kInt32) return visit(std::int32_t{});
  visit(std::int64_t{});
}

struct alignas(16) BandInstruction {
  BandOp op;
  /// The work type.
  ElementType type;
  /// What is fetched, converted from or stored.
  ElementType other;
  /// The size of `other`.
  std::uint8_t bytes;
  /// Slots, or ~k for constant k. A fetch's `a` is the input's number. `c` is a condition.
  std::int16_t a;
  std::int16_t b;
  std::int16_t c;
  /// A slot, or the number of a stored output or of a total.
  std::int16_t target;
  // For a device that keeps the latest value in its registers.
  bool a_is_latest;
  bool needs_slot;
  /// Whether the next step is a fetch too.
  bool more_fetches;
};

struct BandProgram {
  std::vector<BandInstruction> steps;
  /// The bits of each, in its work type.
  std::vector<std::uint64_t> constants;
  Index slots = 0;
  /// The steps that reduce, by their targets.
  std::vector<BandInstruction> totals;
};

/// A reduction so far. A sum of integers is high * 2^32 + whole.
struct BandTotal {
  double real;
  std::int64_t whole;
  std::int64_t high;
};

struct BandArray {
  void* data;
  Index element_bytes;
  /// In the device's own memory, as opposed to the host's.
  bool resident = false;
};

struct BandCall {
  const BandProgram& program;
  Index count;
  std::vector<BandArray> inputs;
  std::vector<BandArray> outputs;

  /// How many elements a thread of the CPU takes at once, and how many travel to a GPU together.
  /// Sums follow these cuts, so they depend on the call alone.
  Index cpu_grain() const;
  Index gpu_chunk() const;
  /// Of an element of each array that is, or is not, resident.
  static Index bytes_of(std::span<const BandArray> arrays, bool resident);

  std::vector<BandTotal> empty_totals() const;
  /// Takes in any number of sets of totals, in order.
  void merge(std::span<const BandTotal> parts, std::span<BandTotal> totals) const;
};

}  // namespace overtone
