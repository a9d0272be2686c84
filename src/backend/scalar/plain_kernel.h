#pragma once

#include "backend/backend.h"
#include "backend/kernel_matrix.h"
#include "backend/scalar/plain_vectors.h"

namespace overtone::scalar {

class PlainKernel final : public KernelMatrix {
 public:
  PlainKernel(const Context& context, MatrixView x, const KernelFunction& kernel)
      : context_(context), values_(x.rows, x.rows) {
    for (Index i = 0; i < x.rows; ++i) {
      context.checkpoint();
      for (Index j = 0; j < x.rows; ++j) {
        values_[i][j] =
            kernel(dot(x.row(i), x.row(j)), dot(x.row(i), x.row(i)) + dot(x.row(j), x.row(j)));
      }
    }
  }

  Vector times(Span v) override {
    Vector out;
    for (Index i = 0; i < values_.rows(); ++i) out.push_back(dot(values_.row(i), v));
    return out;
  }

  Vector solve(double ridge, Span b) override {
    Backend& plain = scalar_backend();
    for (Index i = 0; i < values_.rows(); ++i) values_[i][i] += ridge;
    const Matrix lower = plain.cholesky(context_, values_);
    const Matrix half =
        plain.solve_triangular(context_, lower, Transpose::kNo, MatrixView::column(b));
    return column_of(plain.solve_triangular(context_, lower, Transpose::kYes, half), 0);
  }

 private:
  Context context_;
  Matrix values_;
};

}  // namespace overtone::scalar
