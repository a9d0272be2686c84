#pragma once

// Fitted steps, applied one after another.

#include "overtone/error.h"
#include "overtone/method.h"

namespace overtone {

using StepChain = std::span<const Step* const>;

/// A step's refusal that comes to light while a later step works, and does not take its name.
class EarlierRefusal : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

Matrix transform_by(const Context& context, StepChain steps, MatrixView spectra);
/// See Pipeline::transform_blocks.
void transform_blocks_by(const Context& context, StepChain steps, MatrixView spectra,
                         const std::function<void(Index, MatrixView)>& take);

}  // namespace overtone
