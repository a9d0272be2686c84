#include <algorithm>
#include <cmath>

#include "engine/projector.h"
#include "engine/small_algebra.h"
#include "methods/shared/classifier.h"
#include "methods/shared/discriminants.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/iteration.h"
#include "methods/shared/loop_step.h"
#include "methods/shared/thresholds.h"

namespace overtone {
namespace {

/// SIMPLS on the active channels. The loadings cover all the channels.
class ActiveSimpls {
 public:
  ActiveSimpls(PlsLoop start, Indices active)
      : loop_(std::move(start)), active_(std::move(active)), cross_(loop_.cross()) {
    for (Index r = 0; r < cross_.rows(); ++r) std::ranges::copy(masked(cross_.row(r)), cross_[r]);
  }

  const PlsLoop& loop() const { return loop_; }
  const Indices& active() const { return active_; }

  void grow(Index count) {
    count = std::min(count, std::ranges::count(active_, 1));
    while (loop_.components() < count && loop_.add(next_weights())) {
      if (cross_.rows() == 1) continue;
      const Matrix earlier = stacked(basis_, loop_.width());
      const auto beside = [&](Span v) { return without_components(v, earlier, earlier); };
      basis_.push_back(unit(beside(beside(masked(loop_[loop_.components() - 1].loading)))));
      const Matrix all = stacked(basis_, loop_.width());
      for (Index r = 0; r < cross_.rows(); ++r)
        std::ranges::copy(without_components(cross_.row(r), all, all), cross_[r]);
    }
  }

 private:
  Vector masked(Span values) const {
    Vector out = copy_of(values);
    for (std::size_t j = 0; j < out.size(); ++j) out[j] = active_[j] == 1 ? out[j] : 0;
    return out;
  }

  /// For one response, plain PLS is the same model.
  Vector next_weights() const {
    return masked(cross_.rows() == 1 ? copy_of(loop_.cross().row(0))
                                     : leading_right_vector(cross_));
  }

  PlsLoop loop_;
  Indices active_;
  Matrix cross_;
  std::vector<Vector> basis_;
};

template <class Base>
struct Sparse : Base {
  double eta = 0.5;
  Index max_iter = 500;
  double tol = 1e-10;
  Index n_iter = 0;
  Indices support;

  Vector direction(const Context& context, MatrixView cross, Convergence& convergence) const {
    const auto shrunk = [&](Vector v) {
      const double cut = eta * largest_size(v);
      return unit(soft_threshold(std::move(v), cut));
    };
    const auto twice = [&](Span v) {
      return unit(weighted_rows(unit(times(context, cross, v)), cross));
    };
    Vector v(cross.cols, 1.0);
    // Spectra of constant sum, such as those after SNV, leave the paper's start with nothing.
    if (cross.rows > 1 && length_of(twice(v)) == 0) v = leading_right_vector(cross);
    convergence.iterate([&] {
      const Vector last = v;
      v = shrunk(cross.rows == 1 ? copy_of(cross.row(0)) : twice(twice(v)));
      return cross.rows == 1 || gap_between_directions(v, last) <= tol;
    });
    return v;
  }

  PlsFit fit_sparse(const Context& context, const Inputs& in, MatrixView y) {
    const CentredData data = centre_data(context, in.X(), y, in.sample_weight(), this->scales());
    const PlsLoop start(context, data);
    ActiveSimpls model(start, Indices(start.width(), 0));
    Convergence convergence(context, max_iter);
    const Index most = std::min({this->asked_components(), data.x.rows - 1, start.width()});
    for (Index count = 1; count <= most; ++count) {
      const Vector v = direction(context, model.loop().cross(), convergence);
      Indices active = model.active();
      for (std::size_t j = 0; j < v.size(); ++j) active[j] |= v[j] != 0 ? 1 : 0;
      if (active != model.active()) model = ActiveSimpls(start, std::move(active));
      model.grow(count);
    }
    n_iter = convergence.report(*this);
    support = model.active();
    PlsFit fit = model.loop().fit();
    warn_of_fit(context, *this, fit, this->asked_components(), in.X());
    return fit;
  }

  template <class Method>
  static void declare_sparsity(Declaration<Method>& m) {
    m.parameter("eta", &Sparse::eta,
                "Each step admits the channels above this share of the strongest; 0 admits all.")
        .from_and_below(0, 1);
    declare_iteration(m, kWeightToleranceHelp);
    m.state("support", &Sparse::support, {"features"}, "Whether each channel is in the model.")
        .type = "flags";
  }
};

struct SparseSimpls final : Sparse<PlsStep> {
  void learn(const Context& context, const Inputs& in) override {
    adopt(fit_sparse(context, in, in.y()));
  }
};

struct SparsePlsDa final : Sparse<Classifying<ScoreStep>> {
  std::string classifier = "lda";
  std::optional<Vector> priors;

  void learn(const Context& context, const Inputs& in) override {
    const Classes classes = learn_classes(in);
    const Matrix indicators = classes.indicators();
    const Index first = class_count() == 2 ? 1 : 0;
    PlsFit fit =
        fit_sparse(context, in, indicators.view().column_range(first, class_count() - first));
    fix_signs(fit);
    keep_space(fit);
    LinearRule rule{transposed(fit.y_loadings), fit.y_mean};
    if (classifier == "lda") {
      const ClassMoments moments(transform(context, in), classes);
      rule = linear_discriminant(moments, class_priors(priors, moments.counts), space().variances);
    } else {
      warn_if_set(context, *this, {"priors"}, "unless classifier is 'lda'");
      if (first == 1) rule = with_complement(rule);
    }
    keep_linear(rule.weights, rule.offsets);
  }

  static LinearRule with_complement(const LinearRule& second) {
    LinearRule both{Matrix(2, second.weights.cols()), {1 - second.offsets[0], second.offsets[0]}};
    std::ranges::transform(second.weights.row(0), both.weights[0], std::negate());
    std::ranges::copy(second.weights.row(0), both.weights[1]);
    return both;
  }

  Matrix decide(const Context& context, const Inputs& in) const override {
    return linear_predictor(context, in);
  }

  Matrix probabilities(const Context& context, const Inputs& in) const {
    require(classifier == "lda", "gives probabilities only if classifier is 'lda'");
    return softmax(decide(context, in));
  }
};

}  // namespace

void declare_sparse_pls(Registry& registry) {
  Declaration<SparseSimpls> m(registry, "sparse_simpls", "SparsePLS", Kind::kRegressor);
  m.describe(
      "Sparse PLS. Each step admits the channels that bear most on the residual, and refits SIMPLS "
      "on all that have been admitted.",
      "Chun and Keleş (2010)");
  m.info.example = {{"n_components", 5}, {"eta", 0.8}};
  PlsStep::declare_response(m, true);
  PlsStep::declare(m);
  SparseSimpls::declare_sparsity(m);

  Declaration<SparsePlsDa> da(registry, "sparse_pls_da", "SparsePLSDA", Kind::kClassifier);
  da.describe(
      "Sparse PLS on the class indicators, and then a classifier on its scores. The mixOmics "
      "method "
      "of this name is another.",
      "Chung and Keleş (2010)");
  da.info.example = {{"n_components", 5}, {"eta", 0.8}};
  SparsePlsDa::declare_classes(da, "classes", "The discriminant, or the indicator, of each class.");
  SparsePlsDa::declare_probabilities(da);
  ScoreStep::declare_components(da);
  ScoreStep::declare_scale(da);
  SparsePlsDa::declare_sparsity(da);
  da.parameter("classifier", &SparsePlsDa::classifier,
               "Linear discriminant analysis, or the largest predicted indicator.")
      .one_of({"lda", "largest_response"});
  da.parameter("priors", &SparsePlsDa::priors, kPriorsHelp).above(0);
  ScoreStep::declare_space(da);
  ScoreStep::declare_coefficients(da, "classes",
                                  "X times these, plus the intercept, is the decision value.");
}

}  // namespace overtone
