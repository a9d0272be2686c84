#include "backend/cpu/band_kernels.h"
#include "backend/cpu/blas.h"
#include "backend/cpu/blas_cuts.h"
#include "backend/cpu/dense.h"
#include "backend/cpu/kernel_values.h"
#include "backend/cpu/pls_workspace.h"
#include "backend/cpu/screened_points.h"
#include "backend/factor_layout.h"

namespace overtone {
namespace cpu {
namespace {

Matrix copy_of(const Context& context, MatrixView a) {
  Matrix out = Matrix::unset(a.rows, a.cols);
  parallel_ranges(context, a.rows, 4 * row_grain(a.cols), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) std::copy_n(a[i], a.cols, out[i]);
  });
  return out;
}

class CpuBackend final : public Backend {
 public:
  std::string name(const Context& context) const override { return kernels(context).name; }

  Matrix product(const Context& context, MatrixView a, Transpose a_op, MatrixView b,
                 Transpose b_op) override {
    const bool flip_a = a_op == Transpose::kYes;
    const bool flip_b = b_op == Transpose::kYes;
    Matrix out = Matrix::unset(flip_a ? a.cols : a.rows, flip_b ? b.rows : b.cols);
    for_tiles(context, out.rows(), out.cols(), 256, 512,
              [&](Index top, Index rows, Index left, Index cols) {
                gemm(flip_a ? a.column_range(top, rows) : a.row_range(top, rows), a_op,
                     flip_b ? b.row_range(left, cols) : b.column_range(left, cols), b_op, 0,
                     out[top] + left, out.cols());
              });
    return out;
  }

  Matrix cross_products(const Context& context, MatrixView a, Transpose op) override {
    return symmetric_from_triangle(context, op == Transpose::kYes ? a.cols : a.rows,
                                   triangle_of_products(context, a, op));
  }

  Matrix squared_distances(const Context& context, MatrixView a, MatrixView b) override {
    const Kernels& simd = kernels(context);
    Matrix out = Matrix::unset(a.rows, b.rows);
    const Index cached_rows = std::max<Index>(1, row_grain(b.cols) / 2);
    for_tiles(context, a.rows, b.rows, 64, cached_rows,
              [&](Index top, Index rows, Index left, Index cols) {
                for (Index i = top; i < top + rows; ++i) {
                  simd.squared_distances(a.cols, a[i], b[left], b.stride, cols, out[i] + left);
                }
              });
    return out;
  }

  EigenPairs symmetric_eigen(const Context& /*context*/, MatrixView a) override {
    return lapack_eigen(a);
  }
  Svd svd(const Context& /*context*/, MatrixView a) override { return lapack_svd(a); }
  Qr qr(const Context& /*context*/, MatrixView a) override { return lapack_qr(a); }
  Matrix cholesky(const Context& context, MatrixView a) override {
    Matrix lower = copy_of(context, a);
    check_positive_definite(factor_in_place(context, lower));
    return lower;
  }
  Matrix solve_triangular(const Context& context, MatrixView lower, Transpose op,
                          MatrixView b) override {
    Matrix x = copy_of(context, b);
    solve_in_place(context, lower, op, x);
    return x;
  }
  Matrix inverse_from_cholesky(const Context& context, MatrixView lower) override {
    return invert_factored(context, lower);
  }

  std::unique_ptr<PlsWorkspace> prepare(const PlsProblem& problem) override {
    return std::make_unique<Workspace>(problem);
  }
  std::unique_ptr<PointSet> hold(const Context& context, MatrixView x,
                                 const Outline& outline) override {
    return screened_points(context, x, outline);
  }
  std::unique_ptr<KernelMatrix> kernel_matrix(const Context& context, MatrixView x,
                                              const KernelFunction& kernel) override {
    return kernel_values(context, x, kernel);
  }
  std::vector<BandTotal> band_math(const Context& context, const BandCall& call) override {
    return tiled_band_math(context, call);
  }
  BlasResult blas(const Context& context, const BlasCall& call) override {
    if (call.routine == BlasRoutine::kCopy || call.routine == BlasRoutine::kRescale) {
      entries_in_parts(context, call);
      return {0, "own kernel"};
    }
    if (level_of(call.routine) == 1) return {vectors_in_parts(context, call), "OpenBLAS"};
    matrices_in_parts(context, call);
    return {0, "OpenBLAS"};
  }
};

}  // namespace
}  // namespace cpu

Backend& cpu_backend() {
  static cpu::CpuBackend backend;
  return backend;
}

}  // namespace overtone
