#pragma once

#include <functional>

#include "backend/kernel_matrix.h"
#include "overtone/context.h"

namespace overtone {

/// What will be asked of a kernel matrix. It decides the device, and the memory that is needed.
struct KernelUse {
  Index products = 0;
  bool solves = false;
};

/// Makes the kernel matrix of x's rows on the device that suits, and hands it to `use`. A Gaussian
/// kernel comes from products of rows, so they should be centred. Refuses too many rows. If a
/// GPU fails, `use` is called again.
void with_kernel_matrix(const Context& context, MatrixView x, const KernelFunction& kernel,
                        KernelUse expected, const std::function<void(KernelMatrix&)>& use);

/// Calls use(i, values) with the kernel's values between row i of x - centre and each row of
/// `training`, on several threads. They have the same bits alone and in any batch.
void for_kernel_rows(const Context& context, MatrixView x, Span centre, MatrixView training,
                     const KernelFunction& kernel, const std::function<void(Index, Span)>& use);

/// Those values times weights', plus the offsets.
Matrix kernel_sums(const Context& context, MatrixView x, Span centre, MatrixView training,
                   const KernelFunction& kernel, MatrixView weights, Span offsets);

}  // namespace overtone
