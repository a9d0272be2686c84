#pragma once

#include "methods/shared/score_step.h"

namespace overtone {

/// A model that is one PLS fit: a least-squares regression on its scores.
class PlsStep : public ScoreStep {
 public:
  Matrix predict(const Context& context, const Inputs& in) const;

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.accepts_sample_weight();
    declare_components(m);
    declare_scale(m);
    declare_model(m);
  }

  /// What makes it a regression.
  template <class Method>
  static void declare_response(Declaration<Method>& m, bool several) {
    m.info.several_responses = several;
    m.needs("y", several ? "One response or several." : "One response.");
    m.operation("predict", &Method::predict, {"samples", "responses"}, "The predicted responses.");
    if (std::is_same_v<decltype(&Method::predict), decltype(&PlsStep::predict)>)
      m.takes_pending({"predict"});
  }

  /// The state and operations alone, for a method with its own parameters and its own fit.
  template <class Method>
  static void declare_model(Declaration<Method>& m) {
    declare_coefficients(
        m, "responses",
        "X times these, plus the intercept, is the prediction, in the original units.");
    declare_space(m);
    m.state("y_mean", &PlsStep::y_mean_, {"responses"}, "The mean response.");
    m.state("y_loadings", &PlsStep::y_loadings_, {"responses", "components"}, "In the units of y.");
    m.state("y_variance_ratio", &PlsStep::y_variance_ratio_, {"components"},
            "Each component's share of the variance of y, scaled as in the fit.");
  }

 protected:
  /// Makes what `solve` gives the model.
  void fit_model(const Context& context, const Inputs& in, MatrixView y, PlsProblem options = {},
                 const Vector& factors = {});
  /// Makes a fit of the spectra `x` the model, with a warning if it is short of components or a
  /// response is constant. Only the shape of `x` is read.
  void finish_fit(const Context& context, PlsFit fit, MatrixView x);
  /// The same without warnings.
  void adopt(PlsFit fit);
  /// The same with the signs that it has.
  void keep_fit(const PlsFit& fit);

 private:
  Vector y_mean_;
  Matrix y_loadings_;
  Vector y_variance_ratio_;
};

}  // namespace overtone
