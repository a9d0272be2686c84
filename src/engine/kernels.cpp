#include "engine/kernels.h"

#include "core/memory_budget.h"
#include "core/mirrors.h"
#include "core/real.h"
#include "engine/projector.h"
#include "engine/rows.h"
#include "offload/placement.h"
#include "overtone/error.h"

namespace overtone {

void with_kernel_matrix(const Context& context, MatrixView x, const KernelFunction& kernel,
                        KernelUse expected, const std::function<void(KernelMatrix&)>& use) {
  const double n = real(x.rows);
  const double products = real(expected.products);
  const double arithmetic = n * n * (real(x.cols) / 2 + (expected.solves ? n / 4 : 0));
  const Work work{.kernel = "kernel_matrix",
                  .cpu_operations = arithmetic + n * n * (40 + 6 * products),
                  .gpu_operations = (expected.solves ? 3 : 1.5) * arithmetic + 100 * n * n,
                  .gpu_traffic = n * n * (30 + 8 * products),
                  .sent = bytes_to_send(x) + 8 * n * (products + 1),
                  .returned = 8 * n * (products + 1),
                  .launches = 20 + 8 * products,
                  // Waking the other threads.
                  .serial_operations = context.thread_count() > 1 ? 2e6 : 0,
                  .needs_libraries = expected.solves,
                  .held_bytes = 10 * n * n + 16 * real(x.size())};
  Placement placement = place(context, work);
  run_placed(
      context, placement, work, [&] { return text(x.rows, " x ", x.cols); },
      [&] {
        if (!is_gpu(placement.device)) {
          require_memory(n * n * (expected.solves ? 1.5 : 0.5) + 2 * real(x.size()),
                         text("the kernel matrix of ", x.rows, " samples"), "use fewer samples");
        }
        use(*placement.backend->kernel_matrix(context, x, kernel));
      });
}

void for_kernel_rows(const Context& context, MatrixView x, Span centre, MatrixView training,
                     const KernelFunction& kernel, const std::function<void(Index, Span)>& use) {
  const VectorOps ops(context);
  const Matrix squares =
      map_rows(context, training.rows, 1, training.cols,
               [&](Index j, double* out) { *out = ops.dot(training.row(j), training.row(j)); });
  for_scores(context, x, centre, training, [&](Index first, MatrixView products) {
    Vector values(training.rows);
    for (Index i = 0; i < products.rows; ++i) {
      Vector gap(x[first + i], x[first + i] + x.cols);
      ops.add(-1, centre, gap.data());
      const double own = ops.dot(gap, gap);
      for (Index j = 0; j < training.rows; ++j)
        values[j] = kernel.inner(products[i][j], own + squares.data()[j]);
      if (kernel.gaussian) ops.exp(values, values.data());
      use(first + i, values);
    }
  });
}

Matrix kernel_sums(const Context& context, MatrixView x, Span centre, MatrixView training,
                   const KernelFunction& kernel, MatrixView weights, Span offsets) {
  const VectorOps ops(context);
  Matrix out = Matrix::unset(x.rows, weights.rows);
  for_kernel_rows(context, x, centre, training, kernel, [&](Index i, Span values) {
    for (Index r = 0; r < weights.rows; ++r) {
      out[i][r] = offsets[r] + ops.dot(values, weights.row(r));
      require(std::isfinite(out[i][r]), "the kernel overflows at sample ", i);
    }
  });
  return out;
}

}  // namespace overtone
