#pragma once

#include "overtone/context.h"

namespace overtone {

/// The first `count` picks of max-min selection: the two rows farthest apart, then always the row
/// farthest from those picked. Ties go to the lowest index. Memory is linear in the rows.
Indices max_min_order(const Context& context, MatrixView points, Index count);

}  // namespace overtone
