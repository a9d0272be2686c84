#pragma once

// Element-wise expressions over arrays, in one pass. docs/band-math.md has the language.

#include <variant>

#include "overtone/device_array.h"

namespace overtone {

/// What a name stands for. A number takes the type of the array that it meets.
struct BandOperand {
  std::string name;
  std::variant<DeviceArray, Index, double> value;
};

struct BandOutput {
  /// Empty unless the expression gives one.
  std::string name;
  /// "sum", "minimum" or "maximum", which give one value on the host; or else empty.
  std::string reduction;
  DeviceArray values;
};

/// The arrays must have one shape. If any is on a GPU, so are the element-wise outputs.
std::vector<BandOutput> band_math(const Context& context, std::string_view expression,
                                  std::span<const BandOperand> operands);

/// How many operations the expression takes for each element, once it is compiled.
Index band_operations(std::string_view expression, std::span<const BandOperand> operands);

}  // namespace overtone
