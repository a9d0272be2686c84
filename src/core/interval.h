#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// A parameter that users give as (low, high), both included, or as one value that is both.
template <class T>
struct IntervalOf {
  T low{};
  T high{};
};
using Interval = IntervalOf<double>;
using WholeInterval = IntervalOf<Index>;

}  // namespace overtone
