#pragma once

#include "overtone/context.h"

namespace overtone {

/// Scores as the rows of a design for Newton's method: each over its standard deviation, and after
/// them a row of ones if it is to have an intercept.
Matrix standardised_design(MatrixView scores, Span variances, bool intercept);
/// Turns the coefficients of such a design into those of the scores, without the intercept.
Vector score_coefficients(Span point, Span variances);
/// The lower half of design * diag(weights) * design'.
Matrix weighted_products(const Context& context, MatrixView design, Span weights);

}  // namespace overtone
