#pragma once

// How much each of a PLS fit's channels matters in its first `count` components.

#include "backend/pls_problem.h"

namespace overtone {

/// Variable importance in projection (Wold, Johansson and Cocchi 1993).
Vector projection_importance(const PlsFit& fit, Index count);
/// Weighted variable contribution (Lin et al. 2018), if `normalised` as a share of the largest.
Vector weighted_contribution(const PlsFit& fit, Index count, bool normalised);
/// Rajalahti et al. (2009).
Vector selectivity_ratio(const PlsFit& fit, Index count);
/// The F values of significance multivariate correlation (Tran et al. 2014).
Vector multivariate_correlation(const PlsFit& fit, Index count, Index rows);
Vector coefficient_sizes(const PlsFit& fit, Index count);
Vector magnitudes(Span values);

}  // namespace overtone
