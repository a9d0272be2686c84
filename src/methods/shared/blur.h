#pragma once

#include "engine/copies.h"

namespace overtone {

/// The median distance between neighbours; one if there are none.
double median_spacing(Span axis);
/// Channels `first` to `first + count` of x under a centred kernel, with x reflected at its ends.
void blur(Copy& copy, Span x, Span taps, Index first, Index count, double* out);

}  // namespace overtone
