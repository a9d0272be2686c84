#pragma once

#include <algorithm>

#include "core/shapes.h"
#include "core/statistics.h"

namespace overtone {

inline void check_level(double level) {
  require(level > 0 && level < 1, "level must be between 0 and 1, such as 0.95; got ", level);
}

/// The sizes of some quantity on held-out samples, from which a limit at any level follows.
struct HeldOutSizes {
  Vector sorted;
  /// How many independent samples they are worth; scans of one sample are worth little more than
  /// one.
  double independent = 0;

  static HeldOutSizes of(Vector sizes, double independent) {
    std::ranges::sort(sizes);
    return {std::move(sizes), independent};
  }
  double limit(double level, double power) const {
    return held_out_limit(sorted, independent, level, power);
  }

  Record store() const { return {{"sizes", sorted}, {"independent", independent}}; }
  static HeldOutSizes restore(const Value& stored, ShapeChecker& shapes) {
    HeldOutSizes out;
    shapes.read(stored.record(), "sizes", {"samples"}, out.sorted);
    shapes.read(stored.record(), "independent", {}, out.independent);
    require(out.independent >= 2 && out.independent <= static_cast<double>(out.sorted.size()),
            "the count of held-out samples is impossible");
    return out;
  }
};

}  // namespace overtone
