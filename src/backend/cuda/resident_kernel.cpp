#include "backend/cuda/resident_kernel.h"

#include "backend/cuda/blas_kernels.h"
#include "backend/cuda/factorisations.h"
#include "backend/cuda/gemm.h"
#include "backend/cuda/squares.h"
#include "backend/cuda/transfer.h"
#include "backend/factor_layout.h"

namespace overtone::cuda {
namespace {

class ResidentKernel final : public KernelMatrix {
 public:
  ResidentKernel(const Context& context, MatrixView x, const KernelFunction& kernel)
      : queue_(context), order_(x.rows) {
    const Buffer<double> rows = upload_matrix(queue_, x, padded_stride(x.cols));
    values_ = cross_products(queue_, {rows.data(), padded_stride(x.cols)}, order_, x.cols);
    apply_kernel(queue_, values_.data(), order_, kernel);
    queue_.wait();
  }

  Vector times(Span v) override {
    const OnOurGpu selected;
    const Buffer<double> factor = upload(queue_, v);
    const Buffer<double> out(queue_, order_);
    multiply_vector(queue_, {.routine = BlasRoutine::kSymv,
                             .a = blas::Array::matrix(values_.data(), order_, order_),
                             .b = blas::Array::vector(factor.data(), order_),
                             .c = blas::Array::vector(out.data(), order_),
                             .part = Part::kLower});
    return download(queue_, out);
  }

  Vector solve(double ridge, Span b) override {
    const OnOurGpu selected;
    add_to_diagonal(queue_, values_.data(), order_, ridge);
    check_positive_definite(factor_in_place(queue_, values_.data(), order_));
    const Buffer<double> x = upload(queue_, b);
    for (const Transpose op : {Transpose::kNo, Transpose::kYes})
      solve_in_place(queue_, {values_.data(), order_, order_}, op, x.data(), 1, 1);
    return download(queue_, x);
  }

 private:
  Queue queue_;
  Index order_;
  Buffer<double> values_;
};

}  // namespace

std::unique_ptr<KernelMatrix> resident_kernel(const Context& context, MatrixView x,
                                              const KernelFunction& kernel) {
  const OnOurGpu selected;
  return std::make_unique<ResidentKernel>(context, x, kernel);
}

}  // namespace overtone::cuda
