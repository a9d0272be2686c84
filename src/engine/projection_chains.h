#pragma once

// Columns picked one after another, each once the earlier ones are projected out.

#include "engine/pls_batch.h"

namespace overtone {

/// Successive projections (Araújo et al. 2001) from each start: the next pick is the centred column
/// with the longest remainder. A chain ends early if only rounding error remains.
std::vector<Indices> projection_chains(const Context& context, MatrixView x, const Indices& starts,
                                       Index length);

/// CovSel (Roger et al. 2011): the next pick is the remainder that covaries most with y.
Indices covariance_chain(const Context& context, MatrixView x, MatrixView y, Index length);

/// chains x length: the cross-validated error of least squares on each prefix of each chain. Past
/// the end of a chain its last value repeats.
Matrix least_squares_prefixes(const Context& context, MatrixView x, MatrixView y,
                              const FoldPlan& plan, std::span<const Indices> chains, Index length,
                              Progress progress);

}  // namespace overtone
