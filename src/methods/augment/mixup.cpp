#include "core/declaration.h"
#include "core/random.h"
#include "engine/rows.h"
#include "methods/shared/classes.h"

namespace overtone {
namespace {

struct Mixup final : Step {
  double alpha = 0.2;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}

  Record augment(const Context& context, const Inputs& in) const {
    const Index n = in.X().rows;
    const std::uint64_t draw = in.draw;
    const Indices partners = Random(context.seed, n, draw).permutation(n);
    Vector shares;
    for (Index i = 0; i < n; ++i) {
      shares.push_back(alpha > 0 ? Random(context.seed, i, draw).beta(alpha, alpha) : 1);
    }
    const auto mix = [&](MatrixView values) {
      return map_rows(context, n, values.cols, values.cols, [&](Index i, double* out) {
        for (Index j = 0; j < values.cols; ++j) {
          out[j] = shares[i] * values[i][j] + (1 - shares[i]) * values[partners[i]][j];
        }
      });
    };
    Record out{{"parents", index_range(0, n)}, {"partners", partners}, {"shares", shares}};
    out.set("X", mix(in.X()));
    if (in.has("y")) out.set("y", in.classes.empty() ? mix(in.y()) : mix(Classes(in).indicators()));
    return out;
  }
};

}  // namespace

void declare_mixup(Registry& registry) {
  Declaration<Mixup> m(registry, "aug_mixup", "Mixup", Kind::kAugmenter);
  m.describe("Mixes each sample with a random partner, spectra and responses alike.",
             "Zhang, Cisse, Dauphin and Lopez-Paz (2018)");
  m.info.learns = false;
  m.info.several_responses = true;
  m.accepts(
      "y", "Mixed in the same shares. Classes, given as text or categories, become a column each.");
  m.parameter("alpha", &Mixup::alpha,
              "A sample's own share is drawn from Beta(alpha, alpha); 0 means no mixing.")
      .at_least(0)
      .any_size = true;
  m.is_random();
  m.operation("augment", &Mixup::augment, {},
              "The new X and y, and for each new row its parent, partner and the parent's share.");
}

}  // namespace overtone
