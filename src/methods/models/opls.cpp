#include <algorithm>
#include <cmath>

#include "engine/projector.h"
#include "methods/shared/classifier.h"
#include "methods/shared/loop_step.h"
#include "methods/shared/unrelated_parts.h"

namespace overtone {
namespace {

/// The predictive component comes first, and the orthogonal ones follow in their order.
struct Orthogonal : LoopStep {
  Index n_orthogonal = 1;
  Vector covariances;
  Vector correlations;

  void fit_orthogonal(const Context& context, const Inputs& in, MatrixView y) {
    const CentredData data = centre_data(context, in.X(), y, in.sample_weight(), scales());
    PlsLoop loop(context, data);
    const Vector w = loop.pls_weights();
    const Index found = remove_unrelated(loop, MatrixView::one_row(w), n_orthogonal);
    const bool predicts = loop.add(w);
    PlsFit fit = predicts ? loop.fit() : PlsLoop(context, data).fit();
    if (warn_of_constants(context, *this, fit.y_mean, fit.y_scale)) {
      warn_of_shortfall(context, *this, n_orthogonal + 1, fit.components, in.X());
    }
    if (predicts) {
      std::fill(fit.y_loadings[0], fit.y_loadings[found], 0.0);
      for (Matrix* part : {&fit.weights, &fit.rotations, &fit.loadings, &fit.y_loadings})
        std::rotate((*part)[0], (*part)[found], (*part)[found + 1]);
      std::rotate(fit.score_squares.begin(), fit.score_squares.end() - 1, fit.score_squares.end());
      // The score rises with y, or towards the second class.
      if (fit.y_loadings[0][y.cols - 1] < 0) flip_component(fit, 0);
    }
    measure_channels(fit);
    keep_fit(fit);
  }

  void measure_channels(const PlsFit& fit) {
    covariances = correlations = Vector(fit.x_mean.size(), 0.0);
    for (std::size_t j = 0; fit.components > 0 && j < covariances.size(); ++j) {
      const double squares = fit.score_squares[0];
      covariances[j] = fit.loadings[0][j] * squares / fit.freedom;
      if (fit.x_squares[j] > 0)
        correlations[j] = fit.loadings[0][j] * std::sqrt(squares) / std::sqrt(fit.x_squares[j]);
    }
  }

  Matrix filter(const Context& context, const Inputs& in) const {
    const LatentSpace model = space();
    const Index count = model.rotations.rows() - 1;
    if (count <= 0) return Matrix(in.X());
    return remove_components(context, in.X(), model.mean,
                             model.rotations.view().row_range(1, count),
                             model.loadings.view().row_range(1, count));
  }

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.info.example = {{"n_orthogonal", 4}};
    m.accepts_sample_weight();
    m.parameter("n_orthogonal", &Orthogonal::n_orthogonal,
                "Components that are unrelated to y. They follow the one predictive component.")
        .between(0, 1e6);
    declare_scale(m);
    declare_model(m);
    m.state("s_plot_covariance", &Orthogonal::covariances, {"features"},
            "Of each channel with the predictive score.");
    m.state("s_plot_correlation", &Orthogonal::correlations, {"features"}, "Likewise.");
    m.operation("filter", &Orthogonal::filter, {"samples", "features"},
                "The spectra without their orthogonal components.");
  }
};

struct Opls final : Orthogonal {
  void learn(const Context& context, const Inputs& in) override {
    fit_orthogonal(context, in, in.y());
  }
};

struct OplsDa final : Classifying<Orthogonal> {
  void learn(const Context& context, const Inputs& in) override {
    fit_orthogonal(context, in, learn_classes(in).indicators());
  }
  Matrix decide(const Context& context, const Inputs& in) const override {
    return predict(context, in);
  }
};

}  // namespace

void declare_opls(Registry& registry) {
  Declaration<Opls> m(registry, "opls", "OPLS", Kind::kRegressor);
  m.describe(
      "Orthogonal PLS. It predicts as PLS with n_orthogonal + 1 components, but gathers all that "
      "bears on y in the first. For several responses, see o2pls.",
      "Trygg and Wold (2002)");
  PlsStep::declare_response(m, false);
  Orthogonal::declare(m);

  Declaration<OplsDa> classes(registry, "opls_da", "OPLSDA", Kind::kClassifier);
  classes.describe(
      "Orthogonal PLS on the indicators of two classes. The predictive score rises towards the "
      "second.",
      "Bylesjö, Rantalainen, Cloarec, Nicholson, Holmes and Trygg (2006)");
  classes.info.two_classes_only = true;
  OplsDa::declare_classes(classes, "responses", "Each class's predicted indicator.");
  Orthogonal::declare(classes);
}

}  // namespace overtone
