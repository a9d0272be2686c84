#pragma once

// What every model says of data that support less than was asked.

#include "backend/pls_problem.h"
#include "overtone/method.h"

namespace overtone {

/// Only the shape of `x` is read.
void warn_of_shortfall(const Context& context, const Step& step, Index asked, Index found,
                       MatrixView x);
/// A response is constant if its scale is zero. Returns whether any varies.
bool warn_of_constants(const Context& context, const Step& step, Span y_mean, Span y_scale);
/// Both.
void warn_of_fit(const Context& context, const Step& step, const PlsFit& fit, Index asked,
                 MatrixView x);

}  // namespace overtone
