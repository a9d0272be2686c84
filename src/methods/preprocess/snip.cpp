// Baselines from a moving window.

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

struct RollingBall final : BaselineStep {
  Index half_window = 50;
  std::optional<Index> smooth_half_window;

  void learn(const Context& /*context*/, const Inputs& in) override { check(in.X().cols); }
  void finish_loading() override { check(n_features()); }

  void check(Index p) const {
    require(half_window <= p, "half_window must be at most the ", p, " feature(s) of X; got ",
            half_window);
    require(smooth_half_window.value_or(0) <= p, "smooth_half_window must be at most the ", p,
            " feature(s) of X; got ", smooth_half_window.value_or(0));
  }

  Matrix transform(const Context& context, const Inputs& in) const override {
    return remove_rolling_baselines(context, in.X(), half_window,
                                    smooth_half_window.value_or(half_window));
  }
};

void add_snip(Registry& registry) {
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

void add_rolling_ball(Registry& registry) {
  Declaration<RollingBall> m(registry, "pp_rolling_ball", "RollingBall", Kind::kTransformer);
  m.describe(
      "Rolling-ball baseline, in its flat form of constant width: subtracts the moving average of "
      "the moving maximum of the moving minimum. The last two windows are cut short at the ends, "
      "so the baseline falls below a spectrum that rises towards one.",
      "Kneen and Annegarn (1996)");
  m.info.example = {{"half_window", 20}};
  m.info.narrow_example = {{"half_window", 1}};
  m.parameter("half_window", &RollingBall::half_window,
              "Channels on each side for the minimum and maximum: half the widest peak's base.")
      .at_least(1);
  m.parameter("smooth_half_window", &RollingBall::smooth_half_window,
              "Channels on each side for the average, with the ends continued by straight lines; "
              "none means half_window.")
      .at_least(0);
  declare_baseline_operations(m);
}

}  // namespace

void declare_snip(Registry& registry) {
  add_snip(registry);
  add_rolling_ball(registry);
}

}  // namespace overtone
