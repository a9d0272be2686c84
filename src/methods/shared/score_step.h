#pragma once

#include "methods/shared/latent_step.h"

namespace overtone {

/// A model on the scores of one PLS fit. Matrices lie as in scikit-learn.
class ScoreStep : public LatentStep {
 public:
  LatentSpace space() const override;
  /// X times the coefficients, plus the intercepts.
  Matrix linear_predictor(const Context& context, const Inputs& in) const;

  template <class Method>
  static void declare_scale(Declaration<Method>& m) {
    m.parameter("scale", &ScoreStep::scale_,
                "Divide channels and responses by their standard deviations.");
  }

  template <class Method>
  static void declare_components(Declaration<Method>& m) {
    m.parameter("n_components", &ScoreStep::n_components_,
                "Latent variables. Fitting stops, with a warning, at the rank of X.")
        .at_least(1);
  }

  template <class Method>
  static void declare_space(Declaration<Method>& m) {
    m.info.minimum_samples = 2;
    m.info.scans_spectra = true;
    m.state("n_components", &ScoreStep::found_, {}, "The number of components used.");
    m.state("x_mean", &ScoreStep::x_mean_, {"features"}, "The mean spectrum.");
    m.state("channel_factors", &ScoreStep::x_scale_, {"features"},
            "What each channel was multiplied by.");
    m.state("x_weights", &ScoreStep::x_weights_, {"features", "components"},
            "Unit weight vectors, on the scaled channels.");
    m.state("x_rotations", &ScoreStep::x_rotations_, {"features", "components"},
            "Centred spectra times these are the scores.");
    m.state("x_loadings", &ScoreStep::x_loadings_, {"features", "components"},
            "In the units of X.");
    m.state("score_variance", &ScoreStep::score_variance_, {"components"},
            "Of the training scores.");
    m.state("x_variance_ratio", &ScoreStep::x_variance_ratio_, {"components"},
            "Each component's share of the variance of X, scaled as in the fit.");
    LatentStep::declare(m);
  }

  /// `rows` names what there is one row of coefficients for.
  template <class Method>
  static void declare_coefficients(Declaration<Method>& m, const char* rows, const char* help) {
    m.state("coef", &ScoreStep::coef_, {rows, "features"}, help);
    m.state("intercept", &ScoreStep::intercept_, {rows}, "Its value for a spectrum of zeros.");
  }

 protected:
  /// The problem of fitting X to `y`. `options` gives the form and the weight rule.
  PlsProblem problem_of(const Inputs& in, MatrixView y, PlsProblem options = {}) const;
  /// Its solution, with each channel multiplied by `factors` unless that is empty.
  PlsFit solve(const Context& context, const Inputs& in, MatrixView y, PlsProblem options = {},
               const Vector& factors = {}) const;
  /// Fits X to `y`, keeps the space, and returns the training scores.
  Matrix fit_scores(const Context& context, const Inputs& in, MatrixView y);
  void keep_space(const PlsFit& fit);
  /// Makes the coefficients those of scores * weights' + offsets.
  void keep_linear(MatrixView weights, Span offsets);

  static void flip_component(PlsFit& fit, Index a);
  /// Makes each component's largest scaled y loading positive.
  static void fix_signs(PlsFit& fit);
  static Vector variance_ratios(const PlsFit& fit, MatrixView loadings, Span squares, Span scale);

  Index asked_components() const { return n_components_; }
  bool scales() const { return scale_; }
  void always_scale() { scale_ = true; }
  const Vector& x_mean() const { return x_mean_; }
  const Matrix& x_weights() const { return x_weights_; }
  const Matrix& coefficients() const { return coef_; }

 private:
  Index n_components_ = 2;
  bool scale_ = false;
  Index found_ = 0;
  Vector x_mean_;
  Vector x_scale_;
  Matrix x_weights_;
  Matrix x_rotations_;
  Matrix x_loadings_;
  Vector score_variance_;
  Vector x_variance_ratio_;
  Matrix coef_;
  Vector intercept_;
};

/// Refuses what the common check of X would, if the sums of this fit on all its rows show any.
void check_fitted_spectra(const Context& context, const PlsFit& fit, MatrixView x);

}  // namespace overtone
