#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// A count, for use in arithmetic on reals.
constexpr double real(Index count) { return static_cast<double>(count); }

}  // namespace overtone
