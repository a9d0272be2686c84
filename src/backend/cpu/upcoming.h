#pragma once

#include <cstdint>

#include "backend/fit_layout.h"

namespace overtone::cpu {

/// The rows that will be needed next. Loops fetch them as they go, so that the wait for memory
/// passes during their arithmetic.
struct Upcoming {
  const double* rows[3] = {};

  /// `place` may lie beyond the rows, where an address may point but a pointer may not.
  OVERTONE_INLINE void fetch(Index place) const {
    for (const double* row : rows) {
      if (row == nullptr) return;
      const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(row) + place * sizeof(double);
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(address));
    }
  }

  /// As much from `first` on as can be under way at once. Returns the place after it.
  OVERTONE_INLINE Index fetch_burst(Index first) const {
    constexpr Index kLine = 8;
    constexpr Index kLines = 5;
    for (Index k = 0; k < kLines; ++k) fetch(first + k * kLine);
    return first + kLines * kLine;
  }
};

}  // namespace overtone::cpu
