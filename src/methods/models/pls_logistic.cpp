#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "methods/shared/classifier.h"
#include "methods/shared/design.h"
#include "methods/shared/iteration.h"
#include "methods/shared/newton.h"
#include "methods/shared/score_step.h"

namespace overtone {
namespace {

/// The penalised log-loss. A point has the coefficients of each class from `first` on in turn.
struct LogLoss {
  const Context& context;
  Matrix design;
  const Indices& codes;
  Index classes;
  /// Of two classes, the first has no coefficients.
  Index first;
  Vector penalties;

  /// classes x samples. It adds the log-loss to `value`.
  Matrix chances(Span point, double& value) const {
    const VectorOps ops(context);
    const Index n = design.cols();
    Matrix out(classes, n);
    for (Index j = 0; j < std::ssize(point); ++j)
      ops.add(point[j], design.row(j % design.rows()), out[first + j / design.rows()]);
    Vector tops(out[0], out[1]);
    for (Index k = 1; k < classes; ++k) {
      for (Index i = 0; i < n; ++i) tops[i] = std::max(tops[i], out[k][i]);
    }
    for (Index i = 0; i < n; ++i) value += tops[i] - out[codes[i]][i];
    Vector totals(n, 0.0);
    for (Index k = 0; k < classes; ++k) {
      ops.add(-1, tops, out[k]);
      ops.exp(out.row(k), out[k]);
      ops.add(1, out.row(k), totals.data());
    }
    for (Index k = 0; k < classes; ++k)
      std::ranges::transform(out.row(k), totals, out[k], std::divides());
    ops.log(totals, totals.data());
    value += ops.mean(totals) * real(n);
    return out;
  }

  Quadratic operator()(Span point) const {
    const VectorOps ops(context);
    const Index size = design.rows();
    Quadratic out{.hessian = Matrix(std::ssize(point), std::ssize(point))};
    const Matrix chance = chances(point, out.value);
    Vector each(design.cols());
    for (Index k = first; k < classes; ++k) {
      for (Index i = 0; i < design.cols(); ++i) each[i] = chance[k][i] - (codes[i] == k ? 1 : 0);
      for (Index a = 0; a < size; ++a) out.gradient.push_back(ops.dot(each, design.row(a)));
      for (Index l = first; l <= k; ++l) {
        for (Index i = 0; i < design.cols(); ++i)
          each[i] = chance[k][i] * ((k == l ? 1 : 0) - chance[l][i]);
        const Matrix block = weighted_products(context, design, each);
        for (Index a = 0; a < size; ++a) {
          double* row = out.hessian[(k - first) * size + a] + (l - first) * size;
          for (Index b = 0; b < size; ++b) row[b] = block[std::max(a, b)][std::min(a, b)];
          // Adding one vector to every class changes no probability, and no step goes that way.
          if (first == 0) row[a] += 1;
        }
      }
    }
    for (Index j = 0; j < std::ssize(point); ++j) {
      out.value += penalties[j % size] * point[j] * point[j] / 2;
      out.gradient[j] += penalties[j % size] * point[j];
      out.hessian[j][j] += penalties[j % size];
    }
    return out;
  }
};

struct PlsLogistic final : Classifying<ScoreStep> {
  double c = 1;
  Index max_iter = 100;
  double tol = 1e-8;
  Index n_iter = 0;

  void learn(const Context& context, const Inputs& in) override {
    const Classes classes = learn_classes(in);
    const Matrix scores = fit_scores(context, in, classes.indicators());
    const Vector variances = space().variances;
    LogLoss loss{context, standardised_design(scores, variances, true), classes.codes,
                 class_count(), class_count() == 2 ? 1 : 0};
    for (const double variance : variances)
      loss.penalties.push_back(std::min(1 / (c * variance), 1e200));
    loss.penalties.push_back(0);
    const Index size = loss.design.rows();
    const Index unknowns = (class_count() - loss.first) * size;
    require_memory(2 * real(unknowns) * real(unknowns), "the Hessian of so many classes");
    const Minimum found =
        minimise(context, std::cref(loss), Vector(unknowns, 0.0), {max_iter, tol});
    n_iter = report_minimum(context, *this, found, "raise max_iter or lower C");

    Matrix weights(class_count(), size - 1);
    Vector offsets(class_count(), 0.0);
    for (Index k = loss.first; k < class_count(); ++k) {
      const Span own = Span(found.point).subspan((k - loss.first) * size, size);
      std::ranges::copy(score_coefficients(own, variances), weights[k]);
      offsets[k] = own.back();
    }
    keep_linear(weights, offsets);
  }

  Matrix decide(const Context& context, const Inputs& in) const override {
    return linear_predictor(context, in);
  }
};

}  // namespace

void declare_pls_logistic(Registry& registry) {
  Declaration<PlsLogistic> m(registry, "pls_logistic", "PLSLogistic", Kind::kClassifier);
  m.describe("Penalised logistic regression, binary or softmax, on the scores of PLS-DA.",
             "Nguyen and Rocke (2002)");
  m.info.example = {{"n_components", 5}, {"C", 100.0}};
  PlsLogistic::declare_classes(m, "classes",
                               "The logarithm of each class's probability, but for a constant.");
  PlsLogistic::declare_probabilities(m);
  ScoreStep::declare_components(m);
  ScoreStep::declare_scale(m);
  m.parameter("C", &PlsLogistic::c,
              "The weight of the log-loss beside half the squared coefficients of the scores. "
              "Scores have the units of X, so small absorbances want a large C.")
      .above(0);
  declare_iteration(m, kNewtonToleranceHelp);
  m.runs_on_device();
  ScoreStep::declare_space(m);
  ScoreStep::declare_coefficients(m, "classes",
                                  "X times these, plus the intercept, is the decision value.");
}

}  // namespace overtone
