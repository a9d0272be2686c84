#pragma once

// Pipeline::fit_transform in parts, for a caller who keeps the training spectra in its own way.

#include "overtone/pipeline.h"

namespace overtone {

/// All that a step needs if it does not learn.
Inputs first_row(Inputs inputs);

/// Whether step i may see, or leave, other rows than the step before it left.
bool changes_rows(const Pipeline& pipeline, Index i, const Inputs& training);

/// Calls `fit` with the inputs for step i, which transforms, and then gives `training` the axis
/// that the step leaves.
void fit_transformer(const Context& context, const Pipeline& pipeline, Index i,
                     OwnedInputs& training, const std::function<void(const Inputs&)>& fit);

/// Fits the steps from `first` on. None before it may change the rows.
OwnedInputs fit_steps_from(const Context& context, const Pipeline& pipeline, Index first,
                           OwnedInputs training, Origins& origins);

}  // namespace overtone
