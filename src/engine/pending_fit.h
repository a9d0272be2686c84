#pragma once

#include "engine/pending_spectra.h"
#include "overtone/pipeline.h"

namespace overtone {

/// As Pipeline::fit_transform, for training spectra that are and stay in `x`. The X of the inputs,
/// and of the result, is only their shape. `origins` must be those of x's rows, in order.
OwnedInputs fit_pending(const Context& context, Pipeline& pipeline, const Inputs& inputs,
                        PendingSpectra& x, Origins& origins);

}  // namespace overtone
