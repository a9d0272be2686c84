#pragma once

#include "overtone/context.h"
#include "overtone/folds.h"

namespace overtone {

/// The places of the `count` smallest values, ascending by place. Ties go to the lowest.
Indices smallest_places(Span values, Index count);

/// For each row of squared distances, the training rows of a local model: the `count` nearest, with
/// the weights exp(-d / (bandwidth * sd(d))), the largest of which is scaled to one. The standard
/// deviation is over all rows.
std::vector<Split> local_weights(const Context& context, Matrix squares, double bandwidth,
                                 Index count);

}  // namespace overtone
