#pragma once

#include "methods/shared/latent_step.h"

namespace overtone {

/// What the models built on one PLS fit have in common. Matrices lie as in scikit-learn.
class PlsStep : public LatentStep {
 public:
  LatentSpace space() const override;
  Matrix predict(const Context& context, const Inputs& in) const;

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.accepts_sample_weight();
    declare_components(m);
    m.parameter("scale", &PlsStep::scale_,
                "Divide channels and responses by their standard deviations.");
    declare_model(m);
  }

  template <class Method>
  static void declare_components(Declaration<Method>& m) {
    m.parameter("n_components", &PlsStep::n_components_,
                "Latent variables. Fitting stops, with a warning, at the rank of X.")
        .at_least(1);
  }

  /// The state and operations alone, for a method with its own parameters and its own fit.
  template <class Method>
  static void declare_model(Declaration<Method>& m) {
    m.info.minimum_samples = 2;
    m.info.scans_spectra = true;
    m.state("n_components", &PlsStep::found_, {}, "The number of components used.");
    m.state("coef", &PlsStep::coef_, {"responses", "features"},
            "X times these, plus the intercept, is the prediction, in the original units.");
    m.state("intercept", &PlsStep::intercept_, {"responses"},
            "The prediction for a spectrum of zeros.");
    m.state("x_mean", &PlsStep::x_mean_, {"features"}, "The mean spectrum.");
    m.state("y_mean", &PlsStep::y_mean_, {"responses"}, "The mean response.");
    m.state("channel_factors", &PlsStep::x_scale_, {"features"},
            "What each channel was multiplied by.");
    m.state("x_weights", &PlsStep::x_weights_, {"features", "components"},
            "Unit weight vectors, on the scaled channels.");
    m.state("x_rotations", &PlsStep::x_rotations_, {"features", "components"},
            "Centred spectra times these are the scores.");
    m.state("x_loadings", &PlsStep::x_loadings_, {"features", "components"}, "In the units of X.");
    m.state("y_loadings", &PlsStep::y_loadings_, {"responses", "components"}, "In the units of y.");
    m.state("score_variance", &PlsStep::score_variance_, {"components"}, "Of the training scores.");
    m.state("x_variance_ratio", &PlsStep::x_variance_ratio_, {"components"},
            "Each component's share of the variance of X, scaled as in the fit.");
    m.state("y_variance_ratio", &PlsStep::y_variance_ratio_, {"components"}, "Likewise for y.");
    LatentStep::declare(m);
  }

 protected:
  /// Fits X to `y`, with each channel multiplied by `factors` unless that is empty. `options` gives
  /// the form and the weight rule.
  void fit_model(const Context& context, const Inputs& in, MatrixView y, PlsProblem options = {},
                 const Vector& factors = {});
  /// Takes a fit that was made elsewhere, with the signs that it has.
  void keep_fit(PlsFit fit);
  /// The problem that fit_model solves, for a method that fits by other means.
  PlsProblem problem_of(const Inputs& in, MatrixView y, PlsProblem options = {}) const;
  /// Makes a fit of the spectra `x` the model, with a warning if it is short of components or a
  /// response is constant. Only the shape of `x` is read.
  void finish_fit(const Context& context, PlsFit fit, MatrixView x);
  /// The same without warnings.
  void adopt(PlsFit fit);
  Index asked_components() const { return n_components_; }
  bool scales() const { return scale_; }
  const Matrix& x_weights() const { return x_weights_; }

 private:
  Index n_components_ = 2;
  bool scale_ = false;
  Index found_ = 0;
  Matrix coef_;
  Vector intercept_;
  Vector x_mean_;
  Vector y_mean_;
  Vector x_scale_;
  Matrix x_weights_;
  Matrix x_rotations_;
  Matrix x_loadings_;
  Matrix y_loadings_;
  Vector score_variance_;
  Vector x_variance_ratio_;
  Vector y_variance_ratio_;
};

}  // namespace overtone
