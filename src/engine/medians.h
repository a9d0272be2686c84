#pragma once

#include "overtone/context.h"

namespace overtone {

Vector column_medians(const Context& context, MatrixView x);
/// The point with the least sum of distances to the rows (Vardi and Zhang 2000).
Vector spatial_median(const Context& context, MatrixView x);

}  // namespace overtone
