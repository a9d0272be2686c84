#include <cmath>

#include "engine/matrix_vector.h"
#include "engine/small_algebra.h"
#include "methods/shared/classifier.h"
#include "methods/shared/discriminants.h"
#include "methods/shared/score_step.h"

namespace overtone {
namespace {

struct Discriminant : Classifying<ScoreStep> {
  std::optional<Vector> given_priors;
  Vector priors;
  Matrix means;

  ClassMoments learn_moments(const Context& context, const Inputs& in, const Classes& classes) {
    ClassMoments moments(fit_scores(context, in, classes.indicators()), classes);
    priors = class_priors(given_priors, moments.counts);
    means = moments.means;
    return moments;
  }

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.info.example = {{"n_components", 5}};
    declare_classes(m, "classes", "The logarithm of each class's probability, but for a constant.");
    declare_probabilities(m);
    declare_components(m);
    declare_scale(m);
    m.parameter("priors", &Discriminant::given_priors, kPriorsHelp).above(0);
    m.runs_on_device();
    declare_space(m);
    m.state("priors", &Discriminant::priors, {"classes"}, "As they were used.");
    m.state("means", &Discriminant::means, {"classes", "components"}, "Of each class's scores.");
  }
};

struct PlsLda final : Discriminant {
  void learn(const Context& context, const Inputs& in) override {
    const ClassMoments moments = learn_moments(context, in, learn_classes(in));
    const LinearRule rule = linear_discriminant(moments, priors, space().variances);
    keep_linear(rule.weights, rule.offsets);
  }
  Matrix decide(const Context& context, const Inputs& in) const override {
    return linear_predictor(context, in);
  }
};

struct PlsQda final : Discriminant {
  double reg_param = 0;
  Matrix covariances;
  std::vector<Matrix> factors;

  void learn(const Context& context, const Inputs& in) override {
    const Classes classes = learn_classes(in);
    const ClassMoments moments = learn_moments(context, in, classes);
    const Index count = means.cols();
    covariances = Matrix(class_count(), count * count);
    for (Index k = 0; k < class_count(); ++k) {
      const double size = moments.counts[k];
      require(size > (reg_param > 0 ? 1 : static_cast<double>(count)), "class '",
              classes.name(in, k), "' has ", size, " sample(s), too few for a covariance of ",
              count, " components; lower n_components or raise reg_param");
      VectorOps({}).add((1 - reg_param) / std::max(size - 1, 1.0),
                        Span(moments.scatters[k].data(), count * count), covariances[k]);
      for (Index a = 0; a < count; ++a) covariances[k][a * (count + 1)] += reg_param;
    }
    factorise([&](Index k) { return classes.name(in, k); });
  }

  void finish_loading() override {
    Discriminant::finish_loading();
    require(covariances.cols() == means.cols() * means.cols(), "covariances has the wrong width");
    factorise([](Index k) { return text(k); });
  }

  void factorise(const std::function<std::string(Index)>& name) {
    factors.clear();
    Vector usual = space().variances;
    for (double& variance : usual) variance *= 1 - reg_param;
    for (Index k = 0; k < class_count(); ++k) {
      std::optional<Matrix> lower =
          covariance_factor(Matrix(MatrixView(covariances[k], means.cols(), means.cols())), usual);
      if (!lower) {
        refuse("the scores of class '", name(k),
               "' do not vary in every direction; lower n_components or raise reg_param");
      }
      factors.push_back(std::move(*lower));
    }
  }

  Matrix decide(const Context& context, const Inputs& in) const override {
    const VectorOps ops(context);
    const Matrix scores = transform(context, in);
    Vector offsets;
    for (Index k = 0; k < class_count(); ++k) {
      offsets.push_back(std::log(priors[k]));
      for (Index a = 0; a < means.cols(); ++a) offsets[k] -= std::log(factors[k][a][a]);
    }
    return map_rows(context, scores.rows(), class_count(), covariances.size(),
                    [&](Index i, double* out) {
                      for (Index k = 0; k < class_count(); ++k) {
                        Vector gap = copy_of(scores.row(i));
                        ops.add(-1, means.row(k), gap.data());
                        gap = solve_lower(context, factors[k], std::move(gap));
                        out[k] = offsets[k] - std::min(ops.dot(gap, gap), 1e300) / 2;
                      }
                    });
  }
};

}  // namespace

void declare_discriminant_analysis(Registry& registry) {
  Declaration<PlsLda> linear(registry, "pls_lda", "PLSLDA", Kind::kClassifier);
  linear.describe("Linear discriminant analysis on the scores of PLS-DA.",
                  "Barker and Rayens (2003)");
  Discriminant::declare(linear);
  ScoreStep::declare_coefficients(linear, "classes",
                                  "X times these, plus the intercept, is the decision value.");

  Declaration<PlsQda> quadratic(registry, "pls_qda", "PLSQDA", Kind::kClassifier);
  quadratic.describe(
      "Quadratic discriminant analysis on the scores of PLS-DA: each class has its own covariance.",
      "Nguyen and Rocke (2002)");
  Discriminant::declare(quadratic);
  quadratic
      .parameter("reg_param", &PlsQda::reg_param,
                 "Each covariance becomes (1 - reg_param) times itself, plus reg_param times the "
                 "identity, so the effect depends on the units of X.")
      .between(0, 1);
  quadratic.state("covariances", &PlsQda::covariances, {"classes", "entries"},
                  "Each class's components x components matrix, in one row.");
}

}  // namespace overtone
