#include <algorithm>

#include "engine/principal_axes.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

struct Pcr final : LoopStep {
  void learn(const Context& context, const Inputs& in) override {
    const CentredData data = centre(context, in);
    const Index count = std::min({asked_components(), data.x.rows - 1, in.X().cols});
    const Axes axes = principal_axes(context, data.x.values, {},
                                     {.count = std::max<Index>(count, 1), .noise = data.x.noise()});
    PlsLoop loop(context, data);
    for (Index a = 0; a < std::min(count, axes.directions.rows()); ++a)
      loop.add_axis(copy_of(axes.directions.row(a)), axes.squares[a]);
    const PlsFit fit = loop.fit();
    warn_of_fit(context, *this, fit, asked_components(), in.X());
    keep_fit(fit);
  }
};

}  // namespace

void declare_pcr(Registry& registry) {
  Declaration<Pcr> m(registry, "pcr", "PCR", Kind::kRegressor);
  m.describe("Principal component regression: least squares on the leading components of X.",
             "Massy (1965)");
  LoopStep::declare(m, true);
  m.info.narrow_example = {{"n_components", 10}};
  m.runs_on_device();
}

}  // namespace overtone
