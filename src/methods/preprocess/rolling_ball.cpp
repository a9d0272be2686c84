#include "methods/shared/baseline_step.h"

namespace overtone {
namespace {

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

}  // namespace

void declare_rolling_ball(Registry& registry) {
  Declaration<RollingBall> m(registry, "pp_rolling_ball", "RollingBall", Kind::kTransformer);
  m.describe(
      "Rolling-ball baseline, in its flat form of constant width: subtracts the moving average of "
      "the moving maximum of the moving minimum. The windows of the minimum and the maximum are "
      "cut short "
      "at the ends, so the baseline falls below a spectrum that rises towards one.",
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

}  // namespace overtone
