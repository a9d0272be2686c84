#pragma once

#include "backend/point_set.h"

namespace overtone::cpu {

/// Looks at a sample of the rows, to plan searches that compare about this many pairs and want the
/// nearest k for each row.
Outline outline_of(const Context& context, MatrixView x, double pairs, Index k);

}  // namespace overtone::cpu
