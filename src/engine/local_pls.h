#pragma once

// PLS on a sample's nearest neighbours, from squared distances alone. Its cost does not depend on
// the number of channels, and one matrix of distances serves every split. It runs on the CPU.

#include "overtone/context.h"
#include "overtone/folds.h"

namespace overtone {

/// The `count` candidates with the least squares, the nearest first. Ties go to the lowest.
Indices nearest_first(Span squares, Indices candidates, Index count);

/// A sample's predictions from zero components up. `between` holds the squared distances among its
/// neighbours, and `squares` those from it. A neighbour at the distance d has the weight
/// exp(-d / (2 sd(d))).
Vector local_pls(const Context& context, MatrixView between, Span squares, Span y,
                 Index components);

/// For each of the ascending `sizes` of neighbourhood and each split of a partition: those
/// predictions for each test row, from neighbours among the training rows.
std::vector<std::vector<Matrix>> local_pls_curves(const Context& context, MatrixView squares,
                                                  Span y, const FoldPlan& plan,
                                                  std::span<const Index> sizes, Index components);

}  // namespace overtone
