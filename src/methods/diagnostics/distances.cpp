#include "methods/shared/distance_step.h"

namespace overtone {
namespace {

template <Vector Distances::*kStatistic,
          Matrix (LatentSpace::*kShares)(const Context&, MatrixView) const>
struct Diagnostic final : DistanceStep {
  double limit = 0;

  void learn(const Context& context, const Inputs& in) override {
    limit = limit_of(context, in, learn_space(context, in), kStatistic);
  }

  Vector statistic(const Context& context, const Inputs& in) const {
    return space().distances(context, in.X()).*kStatistic;
  }
  Matrix contributions(const Context& context, const Inputs& in) const {
    return (space().*kShares)(context, in.X());
  }
  Indices mask(const Context& context, const Inputs& in) const {
    return within_limit(statistic(context, in), limit);
  }

  static void declare(Declaration<Diagnostic> m, const char* summary, const char* citation) {
    m.describe(summary, citation);
    DistanceStep::declare(m);
    m.state("limit", &Diagnostic::limit, {}, "The limit for new samples.");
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
