#pragma once

#include <memory>

#include "backend/kernel_matrix.h"
#include "overtone/context.h"

namespace overtone::cpu {

std::unique_ptr<KernelMatrix> kernel_values(const Context& context, MatrixView x,
                                            const KernelFunction& kernel);

}  // namespace overtone::cpu
