#include "backend/cpu/kernel_values.h"

#include "backend/cpu/dense.h"
#include "backend/cpu/kernels.h"
#include "backend/factor_layout.h"

namespace overtone::cpu {
namespace {

/// Only the lower half is kept, which halves the memory and what each product reads.
class KernelValues final : public KernelMatrix {
 public:
  KernelValues(const Context& context, MatrixView x, const KernelFunction& kernel)
      : context_(context),
        order_(x.rows),
        lanes_(kernels(context).lanes),
        triangle_(triangle_of_products(context, x, Transpose::kNo)) {
    Vector squares;
    for (Index i = 0; i < order_; ++i) squares.push_back(row(i)[i]);
    parallel_ranges(context, order_, row_grain(4 * order_), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        double* values = row(i);
        for (Index j = 0; j <= i; ++j) values[j] = kernel.inner(values[j], squares[i] + squares[j]);
        if (kernel.gaussian) kernels(context).exp(i + 1, values, values);
      }
    });
  }

  Vector times(Span v) override {
    const Kernels& simd = kernels(context_);
    const Index chunk = std::max(row_grain(order_), ceil_div(order_, 128));
    Matrix parts = Matrix::unset(ceil_div(order_, chunk), order_);
    parallel_ranges(context_, order_, chunk, [&](Index first, Index last) {
      double* out = parts[first / chunk];
      std::fill_n(out, last, 0.0);
      for (Index i = first; i < last; ++i) {
        simd.add(i, v[i], row(i), out);
        out[i] += simd.dot(i + 1, row(i), v.data());
      }
    });
    Vector total(order_, 0.0);
    for (Index k = 0; k < parts.rows(); ++k)
      simd.add(std::min(order_, (k + 1) * chunk), 1, parts[k], total.data());
    return total;
  }

  Vector solve(double ridge, Span b) override {
    Matrix lower = Matrix::unset(order_, order_);
    parallel_ranges(context_, order_, row_grain(order_), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        std::fill(std::copy_n(row(i), i + 1, lower[i]), lower[i + 1], 0.0);
        lower[i][i] += ridge;
      }
    });
    triangle_ = {};
    check_positive_definite(factor_in_place(context_, lower));
    const Kernels& simd = kernels(context_);
    Vector x(b.begin(), b.end());
    for (Index i = 0; i < order_; ++i)
      x[i] = (x[i] - simd.dot(i, lower[i], x.data())) / lower[i][i];
    for (Index i = order_ - 1; i >= 0; --i) simd.add(i, -(x[i] /= lower[i][i]), lower[i], x.data());
    return x;
  }

 private:
  double* row(Index i) { return triangle_.data() + triangle_row(i, lanes_); }

  Context context_;
  Index order_;
  Index lanes_;
  Storage triangle_;
};

}  // namespace

std::unique_ptr<KernelMatrix> kernel_values(const Context& context, MatrixView x,
                                            const KernelFunction& kernel) {
  return std::make_unique<KernelValues>(context, x, kernel);
}

}  // namespace overtone::cpu
