#include "engine/graded_gram.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/blas.h"
#include "backend/cpu/cross_products.h"
#include "backend/cpu/kernels.h"
#include "core/parallel.h"
#include "engine/projector.h"

namespace overtone {
namespace {

constexpr Transpose kAsIs = Transpose::kNo;
constexpr Transpose kFlipped = Transpose::kYes;

Matrix times(MatrixView a, MatrixView b, Transpose b_op = kAsIs) {
  Matrix out = Matrix::unset(a.rows, b_op == kFlipped ? b.rows : b.cols);
  cpu::gemm(a, kAsIs, b, b_op, 0, out.data(), out.cols());
  return out;
}

double squares(Span values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// The rows less `share` of their parts along the axes.
Matrix less_parts(MatrixView rows, MatrixView axes, double share = 1) {
  Matrix out(rows);
  if (axes.empty()) return out;
  Matrix parts = times(rows, axes, kFlipped);
  for (double& part : std::span(parts.data(), parts.size())) part *= -share;
  cpu::gemm(parts, kAsIs, axes, kAsIs, 1, out.data(), out.cols());
  return out;
}

/// sum += factor * (a'b + b'a)
void add_symmetric(double factor, MatrixView a, Matrix b, Matrix& sum) {
  for (double& value : std::span(b.data(), b.size())) value *= factor;
  cpu::gemm(a, kFlipped, b, kAsIs, 1, sum.data(), sum.cols());
  cpu::gemm(b, kFlipped, a, kAsIs, 1, sum.data(), sum.cols());
}

Storage plain_products(const Context& context, MatrixView x, Span centre) {
  const cpu::Kernels& simd = cpu::kernels(context);
  std::vector<const double*> rows(x.rows);
  for (Index i = 0; i < x.rows; ++i) rows[i] = x[i];
  const Vector ones(x.rows, 1.0);
  const Vector zeros(x.cols, 0.0);
  const double* origin = centre.empty() ? zeros.data() : centre.data();
  const auto fill = [&](Index top, Index count, Index first, Index width, double* panel) {
    simd.pack_along_rows({&rows[top], ones.data(), count}, first, width, origin + first, panel);
  };
  return std::move(cpu::cross_products(context, x.cols, {{x.rows, fill}})[0]);
}

/// Of [e t].
Storage split_products(const Context& context, MatrixView x, Span centre, MatrixView probes) {
  const Index strip = Index{cpu::kStripVectors} * cpu::kernels(context).lanes;
  const Matrix scores = scores_of(context, x, centre, probes);
  const Residuals residuals(context, centre, probes);
  const auto fill = [&](Index top, Index count, Index first, Index width, double* panel) {
    const Index channels = std::clamp<Index>(x.cols - first, 0, width);
    std::fill(panel + channels / strip * strip * count, panel + round_up(width, strip) * count,
              0.0);
    if (channels > 0) {
      residuals.pack(x.row_range(top, count), scores.view().row_range(top, count), first, channels,
                     panel);
    }
    for (Index j = channels; j < width; ++j) {
      double* column = panel + j / strip * strip * count + j % strip;
      for (Index i = 0; i < count; ++i) column[i * strip] = scores[top + i][first + j - x.cols];
    }
  };
  return std::move(cpu::cross_products(context, x.cols + probes.rows, {{x.rows, fill}})[0]);
}

}  // namespace

GradedGram::GradedGram(const Context& context, MatrixView x, Span centre, Matrix probes)
    : probes_(std::move(probes)) {
  const Storage triangle = probes_.empty() ? plain_products(context, x, centre)
                                           : split_products(context, x, centre, probes_);
  const Index lanes = cpu::kernels(context).lanes;
  const auto block = [&](Index top, Index rows, Index left, Index cols) {
    Matrix out = Matrix::unset(rows, cols);
    for (Index i = top; i < top + rows; ++i) {
      for (Index j = left; j < left + cols; ++j) {
        out[i - top][j - left] =
            triangle[cpu::triangle_row(std::max(i, j), lanes) + std::min(i, j)];
      }
    }
    return out;
  };
  const Index count = probes_.rows();
  residuals_ = block(0, x.cols, 0, x.cols);
  mixed_ = block(x.cols, count, 0, x.cols);
  scores_ = block(x.cols, count, x.cols, count);
}

EigenPairs GradedGram::strong_pairs() const {
  if (probes_.empty()) return {};
  constexpr int kSteps = 8;
  const Matrix gram = without({});
  Matrix basis = probes_;
  for (int step = 0; step < kSteps; ++step) {
    basis = transposed(cpu::lapack_qr(transposed(times(basis, gram))).q);
  }
  Matrix images = times(basis, gram);
  const EigenPairs ritz = cpu::lapack_eigen(times(images, basis, kFlipped));
  basis = times(ritz.vectors, basis);
  images = times(ritz.vectors, images);

  Vector values;
  const double largest = ritz.values[0];
  for (Index a = 0; a < basis.rows() && ritz.values[a] > 1e-5 * largest; ++a) {
    Vector miss(basis.cols());
    for (Index j = 0; j < basis.cols(); ++j) {
      miss[j] = (images[a][j] - ritz.values[a] * basis[a][j]) / largest;
    }
    if (!(std::sqrt(squares(miss)) < 64 * kRoundoff)) break;
    values.push_back(ritz.values[a]);
  }
  return {values, Matrix(basis.view().row_range(0, std::ssize(values)))};
}

// X P = T (U P) + E P. The strong columns of T meet only the small rows of U P.
Matrix GradedGram::without(MatrixView axes) const {
  Matrix gram = residuals_;
  if (!axes.empty()) add_symmetric(-1, axes, less_parts(times(axes, residuals_), axes, 0.5), gram);
  if (probes_.empty()) return gram;
  const Matrix probes = less_parts(probes_, axes);
  Matrix factors = less_parts(mixed_, axes);
  cpu::gemm(scores_, kAsIs, probes, kAsIs, 2, factors.data(), factors.cols());
  add_symmetric(0.5, probes, std::move(factors), gram);
  return gram;
}

double GradedGram::largest_term(MatrixView axes) const {
  if (probes_.empty()) return 0;
  double largest = std::sqrt(squares({residuals_.data(), residuals_.data() + residuals_.size()}));
  const Matrix probes = less_parts(probes_, axes);
  for (Index a = 0; a < probes.rows(); ++a) {
    largest = std::max(largest, scores_[a][a] * squares(probes.row(a)));
  }
  return largest;
}

}  // namespace overtone
