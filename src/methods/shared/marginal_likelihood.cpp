#include "methods/shared/marginal_likelihood.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/linalg.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"

namespace overtone {
namespace {

/// The noise is at least this share of the signal, which keeps the matrix positive definite.
constexpr double kJitter = 1e-10;
/// Added to the curvature, so that a direction in which nothing changes takes no long steps.
constexpr double kDamping = 1e-2;

/// Of the logarithms of the length, the signal, and the noise beyond the jitter.
class Likelihood {
 public:
  Likelihood(const Context& context, MatrixView squares, Span y)
      : context_(context), ops_(context), squares_(squares), y_(y) {}

  static Covariance at(Span point) {
    const double signal = std::exp(point[1]);
    return {std::exp(point[0]), signal, std::exp(point[2]) + kJitter * signal};
  }

  /// The best point with this length and this ratio of noise to signal, and its value.
  std::pair<double, Vector> profile(double length, double ratio) const {
    Matrix k = covariance_matrix(context_, squares_, {length, 1, 0});
    const Matrix lower = factor(k, ratio + kJitter);
    const Vector whitened = solve_lower(context_, lower, copy_of(y_));
    const double signal = ops_.dot(whitened, whitened) / real(squares_.rows);
    return {half_log_determinant(lower) + real(squares_.rows) * std::log(signal) / 2,
            {std::log(length), std::log(signal), std::log(ratio * signal)}};
  }

  /// The curvature is the average information (Gilmour, Thompson and Cullis 1995).
  Quadratic operator()(Span point) const {
    const Index n = squares_.rows;
    const Covariance own = at(point);
    Matrix k = covariance_matrix(context_, squares_, own);
    const Matrix lower = factor(k, own.noise);
    const Matrix inverse = inverse_from_cholesky(context_, lower);
    const Vector alpha = solve_factored(context_, lower, copy_of(y_));

    // For each coordinate: the matrix's derivative times alpha, and its product with the inverse.
    const double free_noise = std::exp(point[2]);
    std::array<Vector, 3> images{Vector(n), Vector(n), Vector(n)};
    const Matrix traces = transposed(map_rows(context_, n, 2, n, [&](Index i, double* out) {
      Vector slope(n);
      for (Index j = 0; j < n; ++j) slope[j] = k[i][j] * squares_[i][j] / own.length / own.length;
      images[0][i] = ops_.dot(slope, alpha);
      images[2][i] = free_noise * alpha[i];
      images[1][i] = y_[i] - images[2][i];
      out[0] = ops_.dot(slope, inverse.row(i));
      out[1] = free_noise * inverse[i][i];
    }));
    const std::array trace{sum(traces.row(0)), real(n) - sum(traces.row(1)), sum(traces.row(1))};
    Quadratic out{.value = half_log_determinant(lower) + ops_.dot(alpha, y_) / 2,
                  .hessian = Matrix(3, 3)};
    for (Index a = 0; a < 3; ++a) {
      out.gradient.push_back((trace.at(a) - ops_.dot(alpha, images.at(a))) / 2);
      images.at(a) = solve_lower(context_, lower, std::move(images.at(a)));
      for (Index b = 0; b <= a; ++b) out.hessian[a][b] = ops_.dot(images.at(a), images.at(b)) / 2;
      out.hessian[a][a] += kDamping;
    }
    return out;
  }

 private:
  Matrix factor(Matrix& k, double noise) const {
    for (Index i = 0; i < k.rows(); ++i) k[i][i] += noise;
    return cholesky(context_, k);
  }

  static double half_log_determinant(MatrixView lower) {
    double total = 0;
    for (Index i = 0; i < lower.rows; ++i) total += std::log(lower[i][i]);
    return total;
  }

  const Context& context_;
  VectorOps ops_;
  MatrixView squares_;
  Span y_;
};

}  // namespace

Matrix covariance_matrix(const Context& context, MatrixView squares, const Covariance& covariance) {
  const VectorOps ops(context);
  const double rate = std::min(0.5 / covariance.length / covariance.length, 1e200);
  return map_rows(context, squares.rows, squares.cols, 4 * squares.cols, [&](Index i, double* out) {
    const Span row(out, squares.cols);
    ops.shift_and_scale(squares.row(i), 0, -rate, out);
    ops.exp(row, out);
    ops.shift_and_scale(row, 0, covariance.signal, out);
  });
}

Minimum fit_covariance(const Context& context, MatrixView squares, Span y, Covariance& covariance,
                       const NewtonRules& rules) {
  const double size = length_of(y);
  const Vector standard = unit(copy_of(y));
  const Likelihood likelihood(context, squares, standard);
  const double usual = std::sqrt(mean(Span(squares.data, squares.size())));
  auto best = likelihood.profile(std::clamp(covariance.length, usual / 100, usual * 100),
                                 std::clamp(covariance.noise / covariance.signal, 1e-8, 1e4));
  for (const auto& [share, ratio] :
       {std::pair(0.3, 0.1), std::pair(1.0, 0.01), std::pair(3.0, 1e-4)})
    best = std::min(best, likelihood.profile(share * usual, ratio));
  Minimum found = minimise(context, likelihood, std::move(best.second), rules);
  covariance = Likelihood::at(found.point);
  covariance.signal *= size * size;
  covariance.noise *= size * size;
  return found;
}

}  // namespace overtone
