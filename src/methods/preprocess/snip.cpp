#include "methods/shared/baseline_step.h"

namespace overtone {
namespace {

struct Snip final : BaselineStep {
  Index max_half_window = 40;
  bool decreasing = true;
  bool lls = false;

  void learn(const Context& /*context*/, const Inputs& in) override { check(in.X().cols); }
  void finish_loading() override { check(n_features()); }

  void check(Index p) const {
    require(max_half_window <= (p - 1) / 2, "max_half_window must be at most ", (p - 1) / 2,
            " for the ", p, " feature(s) of X; got ", max_half_window);
  }

  Matrix transform(const Context& context, const Inputs& in) const override {
    return remove_snip_baselines(context, in.X(), max_half_window, decreasing, lls);
  }
};

}  // namespace

void declare_snip(Registry& registry) {
  Declaration<Snip> m(registry, "pp_snip", "SNIP", Kind::kTransformer);
  m.describe(
      "Statistics-sensitive nonlinear iterative peak clipping: for each distance in turn, lowers "
      "every channel to the mean of the two at that distance, and subtracts the result. The ends "
      "are continued by straight lines. The baseline never lies above the spectrum.",
      "Ryan et al. (1988); Morháč et al. (1997)");
  m.info.narrow_example = {{"max_half_window", 0}};
  m.parameter("max_half_window", &Snip::max_half_window,
              "The greatest distance, in channels: about half the base of the widest peak, and "
              "under half the spectrum.")
      .at_least(0);
  m.parameter("decreasing", &Snip::decreasing,
              "Begin with the greatest distance, which gives a smoother baseline.");
  m.parameter("lls", &Snip::lls,
              "Clip ln(ln(sqrt(x + 1) + 1) + 1), as suits counts. No value may be below -1.");
  declare_baseline_operations(m);
}

}  // namespace overtone
