#pragma once

#include "engine/pls_loop.h"

namespace overtone {

/// The filter of OPLS and its relatives. It adds to the loop up to `count` components that are
/// orthogonal to the orthonormal rows of `joint` and yet disturb their scores. Returns how many.
Index remove_unrelated(PlsLoop& loop, MatrixView joint, Index count);

/// One part of the loop's components from `first` up to `last`, one in each row.
Matrix parts_of(const PlsLoop& loop, Vector PlsLoop::Component::*part, Index first, Index last);

}  // namespace overtone
