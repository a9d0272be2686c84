#include <algorithm>

#include "core/statistics.h"
#include "methods/shared/blocks.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

struct Rosa final : LoopStep {
  Value blocks;
  Indices order;

  void learn(const Context& context, const Inputs& in) override {
    const std::vector<Block> ranges = parse_blocks(blocks, in.X().cols);
    const CentredData data = centre(context, in);
    PlsLoop loop(context, data);
    order.clear();
    while (loop.components() < asked_components() && add_winner(loop, ranges)) {
    }
    finish_fit(context, loop.fit(), in.X());
  }

  bool add_winner(PlsLoop& loop, const std::vector<Block>& ranges) {
    const Vector cross = copy_of(loop.cross().row(0));
    const auto offer = [&](Block block) { return Span(cross).subspan(block.first, block.width); };
    // With v = X'r, the residual's projection on the unit score of v is |v|^2 / |X v|.
    Vector demerits;
    for (const Block block : ranges) {
      const double length = length_of(loop.scores(unit(copy_of(offer(block))), block.first));
      demerits.push_back(length > 0 ? -length_of(offer(block)) / length : 0);
    }
    // An exhausted block offers rounding error, which the loop refuses.
    for (const Index b : ascending_order(demerits)) {
      Vector w(loop.width(), 0.0);
      std::ranges::copy(offer(ranges[b]), w.begin() + ranges[b].first);
      if (!loop.add(std::move(w))) continue;
      order.push_back(b);
      return true;
    }
    return false;
  }
};

}  // namespace

void declare_rosa(Registry& registry) {
  Declaration<Rosa> m(registry, "rosa", "ROSA", Kind::kRegressor);
  m.describe(
      "Response-oriented sequential alternation. For each component the blocks compete, and the "
      "one "
      "that lowers the residual most wins, so neither their order nor their units matter.",
      "Liland, Næs and Indahl (2016)");
  LoopStep::declare(m, false);
  m.info.example = {{"n_components", 5}, {"blocks", Indices{30, 70}}};
  declare_blocks(m);
  m.state("block_order", &Rosa::order, {"components"}, "The block that won each component.");
}

}  // namespace overtone
