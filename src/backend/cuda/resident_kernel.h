#pragma once

#include <memory>

#include "backend/kernel_matrix.h"
#include "overtone/context.h"

namespace overtone::cuda {

std::unique_ptr<KernelMatrix> resident_kernel(const Context& context, MatrixView x,
                                              const KernelFunction& kernel);

}  // namespace overtone::cuda
