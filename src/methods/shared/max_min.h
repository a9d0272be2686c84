#pragma once

#include "engine/held_points.h"

namespace overtone {

/// Max-min selection by sets that take turns, so that pick t belongs to set t mod `sets`. Each
/// takes the row whose nearest member of that set is farthest away; ties go to the lowest index.
/// `picks` begins with at least one row for each set, and is extended to `count`.
Indices max_min_order(const Context& context, HeldPoints& points, Indices picks, Index sets,
                      Index count);

}  // namespace overtone
