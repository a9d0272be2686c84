#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "core/memory_budget.h"
#include "core/real.h"
#include "engine/column_spread.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/fit_warnings.h"
#include "methods/shared/iteration.h"

namespace overtone {
namespace {

/// A table with zeros in its gaps. Each regression sums over the observed cells alone.
class GappedTable {
 public:
  GappedTable(const Context& context, MatrixView table, const char* name)
      : context_(context), values_(table), gaps_(table.rows) {
    for (Index i = 0; i < table.rows; ++i) {
      for (Index j = 0; j < table.cols; ++j) {
        if (!std::isnan(table[i][j])) continue;
        gaps_[i].push_back(j);
        values_[i][j] = 0;
      }
      if (!gaps_[i].empty()) gapped_.push_back(i);
      require(std::ssize(gaps_[i]) < table.cols, name, " has only missing values (NaN) at sample ",
              i, " (counting from 0)");
    }
    check_finite(context, values_, name);
  }

  MatrixView values() const { return values_; }
  /// How many cells of each column are observed.
  Vector counts() const { return column_norms(Vector(values_.rows(), 1.0)); }
  double squares() const { return VectorOps(context_).squares_about(all(), 0); }

  /// Each column's slope on t.
  Vector column_slopes(Span t) const {
    return divided(values_.cols() == 1 ? Vector{VectorOps(context_).dot(all(), t)}
                                       : transposed_times(context_, values_, t),
                   column_norms(t));
  }
  /// Each row's slope on w.
  Vector row_slopes(Span w) const {
    const VectorOps ops(context_);
    const double whole = ops.dot(w, w);
    Vector norms(values_.rows(), whole);
    Vector seen;
    for (const Index i : gapped_) {
      seen = copy_of(w);
      for (const Index j : gaps_[i]) seen[j] = 0;
      norms[i] = ops.dot(seen, seen);
    }
    if (values_.cols() > 1) return divided(times(context_, values_, w), norms);
    Vector sums(values_.rows());
    ops.shift_and_scale(all(), 0, w[0], sums.data());
    return divided(std::move(sums), norms);
  }
  void deflate(Span t, Span p) {
    const VectorOps ops(context_);
    if (values_.cols() == 1) {
      ops.add(-p[0], t, values_.data());
    } else {
      for (Index i = 0; i < values_.rows(); ++i) ops.add(-t[i], p, values_[i]);
    }
    for (const Index i : gapped_) {
      for (const Index j : gaps_[i]) values_[i][j] = 0;
    }
  }
  void subtract(Span centre) { deflate(Vector(values_.rows(), 1.0), centre); }

 private:
  Span all() const { return {values_.data(), static_cast<std::size_t>(values_.size())}; }

  Vector column_norms(Span t) const {
    Vector others = copy_of(t);
    Vector norms(values_.cols(), 0.0);
    Vector seen;
    for (const Index i : gapped_) {
      others[i] = 0;
      seen.assign(norms.size(), t[i] * t[i]);
      for (const Index j : gaps_[i]) seen[j] = 0;
      VectorOps(context_).add(1, seen, norms.data());
    }
    const double complete = VectorOps(context_).dot(others, others);
    for (double& norm : norms) norm += complete;
    return norms;
  }

  static Vector divided(Vector sums, Span norms) {
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = norms[k] > 0 ? sums[k] / norms[k] : 0;
    return sums;
  }

  const Context& context_;
  Matrix values_;
  std::vector<Indices> gaps_;
  /// The rows that have any.
  Indices gapped_;
};

/// Returns the means that it took off.
Vector centre_observed(GappedTable& table, const char* name, bool centre) {
  const Vector counts = table.counts();
  const auto empty = std::ranges::find(counts, 0.0);
  require(empty == counts.end(), name, " has only missing values (NaN) in column ",
          empty - counts.begin(), " (counting from 0)");
  Vector means(counts.size(), 0.0);
  // The second pass makes a constant column zero.
  for (int pass = 0; centre && pass < 2; ++pass) {
    const Vector rest = table.column_slopes(Vector(table.values().rows, 1.0));
    table.subtract(rest);
    VectorOps({}).add(1, rest, means.data());
  }
  return means;
}

struct MissingAwareNipals final : Step {
  Index n_components = 2;
  bool center = true;
  Index max_iter = 500;
  double tol = 1e-10;
  Index n_iter = 0;
  Index found = 0;
  Vector x_mean;
  Vector y_mean;
  Matrix weights;
  Matrix loadings;
  Matrix y_loadings;
  Matrix coef;
  Vector intercept;

  void learn(const Context& context, const Inputs& in) override {
    require_memory(2 * real(in.X().size()), "the spectra and a copy");
    GappedTable x(context, in.X(), "X");
    GappedTable y(context, in.y(), "y");
    const double size = x.squares();
    check_not_tiny(x.values().row(0), Vector(in.X().cols, size));
    x_mean = centre_observed(x, "X", center);
    y_mean = centre_observed(y, "y", center);
    Vector varies;
    for (Index r = 0; r < in.y().cols; ++r) {
      varies.push_back(length_of(column_of(y.values(), r)) > 1e-13 * std::abs(y_mean[r]) ? 1 : 0);
    }

    const bool any = warn_of_constants(context, *this, y_mean, varies);
    const Index most = any ? std::min({n_components, in.X().rows - 1, in.X().cols}) : 0;
    std::vector<Vector> ws;
    std::vector<Vector> ps;
    std::vector<Vector> cs;
    Convergence convergence(context, max_iter);
    while (std::ssize(ws) < most) {
      Vector w;
      const Vector t = next_scores(x, y, w, convergence);
      if (!(std::pow(length_of(t), 2) > kNoiseFloor * size)) break;
      ws.push_back(std::move(w));
      x.deflate(t, ps.emplace_back(x.column_slopes(t)));
      y.deflate(t, cs.emplace_back(y.column_slopes(t)));
    }
    n_iter = convergence.report(*this);
    found = std::ssize(ws);
    if (any) warn_of_shortfall(context, *this, n_components, found, in.X());
    weights = transposed(stacked(ws, in.X().cols));
    loadings = transposed(stacked(ps, in.X().cols));
    y_loadings = transposed(stacked(cs, in.y().cols));
    find_coefficients(std::move(ws), ps);
  }

  /// It starts from the solution that has zeros in the gaps, which is exact if there are none.
  Vector next_scores(const GappedTable& x, const GappedTable& y, Vector& w,
                     Convergence& convergence) const {
    Vector c{1};
    if (y.values().cols > 1)
      c = leading_right_vector(small_product(x.values(), y.values(), Transpose::kYes));
    Vector t;
    convergence.iterate([&] {
      const Vector last = unit(t);
      t = x.row_slopes(w = unit(x.column_slopes(y.row_slopes(c))));
      c = unit(y.column_slopes(t));
      return c.size() == 1 || (!last.empty() && gap_between_directions(last, unit(t)) <= tol);
    });
    return t;
  }

  void find_coefficients(std::vector<Vector> rotations, const std::vector<Vector>& ps) {
    const VectorOps ops({});
    for (Index a = 0; a < found; ++a) {
      const Vector w = rotations[a];
      for (Index k = 0; k < a; ++k) ops.add(-ops.dot(ps[k], w), rotations[k], rotations[a].data());
    }
    coef = small_product(y_loadings, stacked(rotations, std::ssize(x_mean)));
    intercept = y_mean;
    ops.add(-1, times({}, coef, x_mean), intercept.data());
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    GappedTable x(context, in.X(), "X");
    x.subtract(x_mean);
    std::vector<Vector> scores;
    for (Index a = 0; a < weights.cols(); ++a) {
      x.deflate(scores.emplace_back(x.row_slopes(column_of(weights, a))), column_of(loadings, a));
    }
    return transposed(stacked(scores, in.X().rows));
  }
  std::optional<Vector> fold_back(Span coefficients) const override {
    const VectorOps ops({});
    Vector out(x_mean.size(), 0.0);
    for (Index a = weights.cols() - 1; a >= 0; --a) {
      ops.add(coefficients[a] - ops.dot(column_of(loadings, a), out), column_of(weights, a),
              out.data());
    }
    return out;
  }
  Matrix predict(const Context& context, const Inputs& in) const {
    return project(context, transform(context, in), {}, y_loadings, y_mean);
  }
};

}  // namespace

void declare_missing_aware_nipals(Registry& registry) {
  using Nipals = MissingAwareNipals;
  Declaration<Nipals> m(registry, "missing_aware_nipals", "MissingAwareNIPALS", Kind::kRegressor);
  m.describe(
      "NIPALS PLS for tables with gaps, which are NaN: every regression sums over the observed "
      "cells alone, and nothing is filled in. New spectra may have gaps too.",
      "Wold (1966); Nelson, Taylor and MacGregor (1996)");
  m.info.minimum_samples = 2;
  m.info.several_responses = true;
  m.info.may_be_missing = {"X", "y"};
  m.info.example = {{"n_components", 5}};
  m.needs("y", "One response or several. Each sample needs a value of at least one.");
  m.parameter("n_components", &Nipals::n_components, "Latent variables.").at_least(1);
  m.parameter("center", &Nipals::center, "Subtract the means of the observed cells.");
  declare_iteration(m,
                    "With several responses, unit scores have converged once none moves by more.");
  m.state("n_components", &Nipals::found, {}, "The number of components used.");
  m.state("coef", &Nipals::coef, {"responses", "features"},
          "A complete spectrum times these, plus the intercept, is its prediction.");
  m.state("intercept", &Nipals::intercept, {"responses"},
          "The prediction for a spectrum of zeros.");
  m.state("x_mean", &Nipals::x_mean, {"features"}, "The mean spectrum.");
  m.state("y_mean", &Nipals::y_mean, {"responses"}, "The mean response.");
  m.state("x_weights", &Nipals::weights, {"features", "components"}, "Unit weight vectors.");
  m.state("x_loadings", &Nipals::loadings, {"features", "components"}, "In the units of X.");
  m.state("y_loadings", &Nipals::y_loadings, {"responses", "components"}, "In the units of y.");
  m.operation("predict", &Nipals::predict, {"samples", "responses"}, "The predicted responses.");
  m.operation("transform", &Nipals::transform, {"samples", "components"}, "The scores.");
}

}  // namespace overtone
