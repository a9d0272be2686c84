#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/centred_data.h"
#include "engine/linalg.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/fit_warnings.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/linear_step.h"

namespace overtone {
namespace {

/// Cross-products serve for penalties above this share of X's sum of squares.
constexpr double kResolved = 1e-8;

/// X = scores * axes, with orthonormal axes in the rows and these sums of squares along them.
struct Decomposition {
  Matrix scores;
  Matrix axes;
  Vector squares;
};

Decomposition decompose(const Context& context, const CentredTable& table, bool by_products) {
  const MatrixView x = table.values;
  const bool tall = x.rows >= x.cols;
  Decomposition out;
  Matrix left;
  if (by_products) {
    EigenPairs pairs = symmetric_eigen(
        context, cross_products(context, x, tall ? Transpose::kYes : Transpose::kNo));
    out.squares = std::move(pairs.values);
    (tall ? out.axes : left) = std::move(pairs.vectors);
  } else {
    Svd parts = svd(context, x);
    for (const double value : parts.values) out.squares.push_back(value * value);
    out.axes = std::move(parts.right);
  }
  const double noise = std::max(table.noise(), by_products ? 1e-15 * out.squares[0] : 0);
  const Index rank = std::min<Index>(
      x.rows - 1,
      std::ranges::count_if(out.squares, [&](double squares) { return squares > noise; }));
  out.squares.resize(rank);
  if (rank == 0) return {Matrix(x.rows, 0), Matrix(0, x.cols)};
  if (left.empty()) {
    out.axes = Matrix(out.axes.view().row_range(0, rank));
    out.scores = product(context, x, out.axes, Transpose::kNo, Transpose::kYes);
    return out;
  }
  out.axes = product(context, left.view().row_range(0, rank), x);
  for (Index a = 0; a < rank; ++a) {
    const double length = std::sqrt(out.squares[a]);
    VectorOps(context).shift_and_scale(out.axes.row(a), 0, 1 / length, out.axes[a]);
    VectorOps(context).shift_and_scale(left.row(a), 0, length, left[a]);
  }
  out.scores = transposed(left.view().row_range(0, rank));
  return out;
}

struct Ridge final : LinearStep {
  std::optional<double> alpha;
  std::optional<Vector> alphas;
  double chosen = 0;
  Vector tried;
  Vector errors;
  Matrix path;

  void learn(const Context& context, const Inputs& in) override {
    const CentredData data = centre_data(context, in.X(), in.y());
    const double order = real(std::min(in.X().rows, in.X().cols));
    require_memory(4 * real(in.X().size()) + 4 * order * order, "the decomposition of X");
    warn_of_constants(context, *this, data.y.mean, data.y.scale);
    const double total = sum(data.x.squares);
    if (alpha) warn_if_set(context, *this, {"alphas"}, "when alpha is given");
    tried = alpha ? Vector{*alpha} : alphas.value_or(usual_penalties(total));
    require(!tried.empty() && tried.size() <= 10000, "alphas must have 1 to 10000 entries");
    const bool by_products = std::ranges::min(tried) > kResolved * total;
    if (alpha && by_products) {
      chosen = *alpha;
      keep_model(solve_directly(context, data), data.x.mean, data.y.mean);
    } else {
      follow_path(data, decompose(context, data.x, by_products));
    }
    if (!alpha) return;
    tried = errors = {};
    path = Matrix(0, in.X().cols);
  }

  static Vector usual_penalties(double total) {
    Vector out;
    for (int step = -48; step <= 8; ++step)
      out.push_back(std::max(total, 1e-280) * std::pow(10, step / 4.0));
    return out;
  }

  Matrix solve_directly(const Context& context, const CentredData& data) const {
    const MatrixView x = data.x.values;
    const bool tall = x.rows >= x.cols;
    Matrix gram = cross_products(context, x, tall ? Transpose::kYes : Transpose::kNo);
    for (Index j = 0; j < gram.rows(); ++j) gram[j][j] += chosen;
    const Matrix lower = cholesky(context, gram);
    std::vector<Vector> rows;
    for (Index r = 0; r < data.y.values.cols(); ++r) {
      const Vector y = column_of(data.y.values, r);
      rows.push_back(tall ? solve_factored(context, lower, transposed_times(context, x, y))
                          : transposed_times(context, x, solve_factored(context, lower, y)));
    }
    return stacked(rows, x.cols);
  }

  void follow_path(const CentredData& data, Decomposition parts) {
    const MatrixView y = data.y.values;
    const Index count = std::ssize(tried);
    const Index rank = std::ssize(parts.squares);
    require_memory(real(count) * real(y.cols + 1) * real(y.rows + 2 * parts.axes.cols()),
                   "the path");
    const Matrix cross = small_product(y, parts.scores, Transpose::kYes);
    Matrix shrinkage = Matrix::unset(count, rank);
    Matrix weights = Matrix::unset(count * y.cols, rank);
    for (Index k = 0; k < count; ++k) {
      for (Index a = 0; a < rank; ++a) {
        shrinkage[k][a] = 1 / (parts.squares[a] + tried[k]);
        for (Index r = 0; r < y.cols; ++r)
          weights[k * y.cols + r][a] = cross[r][a] * shrinkage[k][a];
      }
    }
    path = small_product(weights, parts.axes);
    const Matrix fitted = small_product(parts.scores, weights, Transpose::kNo, Transpose::kYes);
    for (double& score : std::span(parts.scores.data(), parts.scores.size())) score *= score;
    const Matrix leverages =
        small_product(parts.scores, shrinkage, Transpose::kNo, Transpose::kYes);

    errors.assign(count, 0.0);
    for (Index i = 0; i < y.rows; ++i) {
      for (Index k = 0; k < count; ++k) {
        const double freedom = std::max(1 - 1 / real(y.rows) - leverages[i][k], 1e-15);
        for (Index r = 0; r < y.cols; ++r)
          errors[k] += std::pow((y[i][r] - fitted[i][k * y.cols + r]) / freedom, 2);
      }
    }
    for (double& error : errors) error = std::sqrt(error / real(y.size()));
    const Index best = argmin(errors);
    chosen = tried[best];
    keep_model(Matrix(path.view().row_range(best * y.cols, y.cols)), data.x.mean, data.y.mean);
  }
};

}  // namespace

void declare_ridge(Registry& registry) {
  Declaration<Ridge> m(registry, "ridge", "Ridge", Kind::kRegressor);
  m.describe(
      "Ridge regression. One decomposition gives the whole path of penalties and the exact "
      "leave-one-out error of each, which is optimistic if samples have replicates.",
      "Hoerl and Kennard (1970); Golub, Heath and Wahba (1979)");
  LinearStep::declare(m);
  m.parameter("alpha", &Ridge::alpha,
              "The penalty on the squared coefficients. None takes the best of alphas.")
      .at_least(0);
  m.parameter("alphas", &Ridge::alphas,
              "The penalties to try. None means four to a decade, from 1e-12 to 100 times the "
              "centred sum of squares of X.")
      .above(0);
  m.runs_on_device();
  m.state("alpha", &Ridge::chosen, {}, "The penalty of the model.");
  m.state("alphas", &Ridge::tried, {"penalties"},
          "Those that were tried; none if alpha was given.");
  m.state("loo_rmse", &Ridge::errors, {"penalties"}, "The leave-one-out error of each.");
  m.state("coef_path", &Ridge::path, {"rows", "features"},
          "The coefficients of each: a row for each response, penalty after penalty.");
}

}  // namespace overtone
