#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// Jackson and Mudholkar's limit on Q, from the variances along the axes of the residuals, the
/// largest first.
double residual_limit(Span discarded, double confidence);

}  // namespace overtone
