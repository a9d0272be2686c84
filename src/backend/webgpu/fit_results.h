#pragma once

#include "backend/webgpu/lockstep.h"

namespace overtone::webgpu {

/// Takes the rows that shaders/fit_step.wgsl has left back to the problem's own units. `memory` is
/// empty unless models are wanted.
void hand_over(const Context& context, const ResidentProblem& problem, const FitShape& shape,
               std::span<const FitRef> fits, MatrixView rows, MatrixView memory,
               FitResults& results);

}  // namespace overtone::webgpu
