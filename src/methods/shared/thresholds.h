#pragma once

#include "overtone/matrix.h"

namespace overtone {

double largest_size(Span values);
/// Moves each value towards zero by `cut`, and no further.
Vector soft_threshold(Vector values, double cut);
/// The w that minimises |w - z|^2 / 2 + penalty * (the sum of |w[j] - w[j - 1]|), exactly.
Vector total_variation_denoised(Span z, double penalty);

}  // namespace overtone
