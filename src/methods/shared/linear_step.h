#pragma once

#include "backend/pls_problem.h"
#include "core/declaration.h"

namespace overtone {

/// A regression that comes to one matrix of coefficients, and has no single set of components.
class LinearStep : public Step {
 public:
  Matrix predict(const Context& context, const Inputs& in) const;

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.info.minimum_samples = 2;
    m.info.several_responses = m.info.scans_spectra = true;
    m.needs("y", "One response or several.");
    m.state("coef", &LinearStep::coef_, {"responses", "features"},
            "X times these, plus the intercept, is the prediction, in the original units.");
    m.state("intercept", &LinearStep::intercept_, {"responses"},
            "The prediction for a spectrum of zeros.");
    m.state("x_mean", &LinearStep::x_mean_, {"features"}, "The mean spectrum.");
    m.operation("predict", &LinearStep::predict, {"samples", "responses"},
                "The predicted responses.");
    m.takes_pending({"predict"});
  }

  /// For a model that has scores too, though they need not be orthogonal.
  template <class Method>
  static void declare_scores(Declaration<Method>& m) {
    m.state("x_rotations", &LinearStep::rotations_, {"features", "components"},
            "Centred spectra times these are the scores.");
    m.operation("transform", &LinearStep::transform, {"samples", "components"}, "The scores.");
  }
  Matrix transform(const Context& context, const Inputs& in) const;
  std::optional<Vector> fold_back(Span coefficients) const override;

 protected:
  /// One in each row.
  void keep_rotations(MatrixView rows) { rotations_ = transposed(rows); }
  Index responses() const { return coef_.rows(); }
  /// The model that predicts `y_mean` for `x_mean`.
  void keep_model(Matrix coefficients, Vector x_mean, Span y_mean);
  /// The same from a whole fit, with the warnings of PLS.
  void keep_model(const Context& context, const PlsFit& fit, Index asked, MatrixView x);
  const Vector& x_mean() const { return x_mean_; }

 private:
  Matrix coef_;
  Vector intercept_;
  Vector x_mean_;
  Matrix rotations_;
};

}  // namespace overtone
