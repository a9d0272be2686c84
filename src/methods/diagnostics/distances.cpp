#include "core/muted.h"
#include "methods/shared/held_out.h"
#include "methods/shared/latent_step.h"

namespace overtone {
namespace {

template <Vector Distances::*kStatistic,
          Matrix (LatentSpace::*kShares)(const Context&, MatrixView) const>
struct Diagnostic final : Step {
  Value model;
  Index n_components = 2;
  double confidence = 0.95;
  std::optional<Index> cv;
  Vector mean;
  Vector scale;
  Matrix rotations;
  Matrix loadings;
  Vector variances;
  double limit = 0;

  LatentSpace space() const { return {mean, scale, rotations, loadings, variances}; }

  LatentSpace fit_model(const Context& context, const Inputs& in) const {
    const auto step =
        model.is_none() ? create("pls", {{"n_components", n_components}}) : restore_step(model);
    const auto* latent = dynamic_cast<const LatentStep*>(step.get());
    require(latent != nullptr, "model must have scores and loadings, which ", step->info().name,
            " has not");
    step->fit(context, in);
    return latent->space();
  }

  void learn(const Context& context, const Inputs& in) override {
    LatentSpace whole = fit_model(context, in);
    mean = std::move(whole.mean);
    scale = whole.scale.empty() ? Vector(mean.size(), 1.0) : std::move(whole.scale);
    rotations = std::move(whole.rotations);
    loadings = std::move(whole.loadings);
    variances = std::move(whole.variances);

    const Muted muted(context);
    const Units units(in);
    const Distances held_out =
        held_out_distances(context, in.X(), units, cv, [&](const Indices& rows) {
          return fit_model(muted.context(), OwnedInputs(in, rows).view());
        });
    limit = distance_limit(held_out.*kStatistic, units, confidence);
  }

  Vector statistic(const Context& context, const Inputs& in) const {
    return space().distances(context, in.X()).*kStatistic;
  }
  Matrix contributions(const Context& context, const Inputs& in) const {
    return (space().*kShares)(context, in.X());
  }
  Indices mask(const Context& context, const Inputs& in) const {
    Indices within;
    for (const double value : statistic(context, in)) within.push_back(value <= limit ? 1 : 0);
    return within;
  }

  static void declare(Declaration<Diagnostic> m, const char* summary, const char* citation) {
    m.describe(summary, citation);
    m.info.minimum_samples = 3;
    m.info.several_responses = true;
    m.info.example = {{"n_components", 5}};
    m.accepts("y", "Needed unless the model does without.");
    m.accepts_groups();
    m.parameter("n_components", &Diagnostic::n_components, "For PLS, if no model is given.")
        .at_least(1);
    m.parameter("model", &Diagnostic::model,
                "Any model with scores and loadings; a copy is fitted. None means PLS.")
        .of_type("method");
    m.parameter("confidence", &Diagnostic::confidence, kConfidenceHelp).strictly_between(0, 1);
    m.parameter("cv", &Diagnostic::cv, kLimitFoldsHelp).at_least(2);
    m.is_random();
    m.runs_on_device();
    m.state("limit", &Diagnostic::limit, {}, "The limit for new samples.");
    m.state("mean", &Diagnostic::mean, {"features"}, "The mean spectrum.");
    m.state("channel_factors", &Diagnostic::scale, {"features"},
            "What each channel was multiplied by.");
    m.state("rotations", &Diagnostic::rotations, {"components", "features"},
            "These give the scores.");
    m.state("loadings", &Diagnostic::loadings, {"components", "features"}, "In the units of X.");
    m.state("score_variance", &Diagnostic::variances, {"components"}, "Of the training scores.");
    m.operation("statistic", &Diagnostic::statistic, {"samples"},
                "The statistic; large values are unusual.");
    m.operation("contributions", &Diagnostic::contributions, {"samples", "features"},
                "Each channel's share of the statistic; a row's shares sum to it.");
    m.operation("mask", &Diagnostic::mask, {"samples"}, "Whether each sample is within the limit.");
  }
};

}  // namespace

void declare_distances(Registry& registry) {
  Diagnostic<&Distances::t2, &LatentSpace::t2_contributions>::declare(
      {registry, "pls_diagnostic_t2", "HotellingT2", Kind::kDiagnostic},
      "Hotelling's T2: how extreme a sample is within the model's space.", "Hotelling (1931)");
  Diagnostic<&Distances::q, &LatentSpace::q_contributions>::declare(
      {registry, "pls_diagnostic_q", "QResiduals", Kind::kDiagnostic},
      "The Q residual: how much of a spectrum the model does not describe.",
      "Jackson and Mudholkar (1979)");
}

}  // namespace overtone
