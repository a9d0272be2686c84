#pragma once

// The coefficients of many PLS fits of one response, on samples of the rows. No split may
// weigh its rows, or list one twice.

#include "engine/subset_scorer.h"

namespace overtone {

/// A row for each split of the plan and each column of y, split by split, with all of x's columns.
Matrix resampled_coefficients(const Context& context, MatrixView x, MatrixView y, FoldPlan plan,
                              Index components, Progress progress = {});

/// The same for several subsets, each on its own equal run of the plan's splits. For each subset: a
/// row for each of those splits, with the subset's columns.
std::vector<Matrix> resampled_coefficients(const Context& context, MatrixView x, MatrixView y,
                                           FoldPlan plan, Index components,
                                           std::span<const Subset> subsets);

}  // namespace overtone
