#pragma once

// Which values lie in a closed range. NaN lies in none.

#include "backend/cpu/range_kernels.h"

namespace overtone {

inline Index count_within(const Context& context, Span values, double low, double high) {
  return cpu::table_for<cpu::RangeKernels>(context).count_within(std::ssize(values), values.data(),
                                                                 low, high);
}

/// Clears the flag of each value outside it.
inline void keep_within(const Context& context, Span values, double low, double high,
                        Indices& flags) {
  cpu::table_for<cpu::RangeKernels>(context).keep_within(std::ssize(values), values.data(), low,
                                                         high, flags.data());
}

}  // namespace overtone
