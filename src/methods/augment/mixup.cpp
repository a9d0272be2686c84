#include "core/declaration.h"
#include "core/random.h"
#include "engine/distortions.h"
#include "engine/neighbours.h"
#include "methods/shared/classes.h"

namespace overtone {
namespace {

struct Mixing : Step {
  double alpha = 0.2;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}

  Record mixed(const Context& context, const Inputs& in, const Indices& partners,
               std::uint64_t stream) const {
    const MatrixView x = in.X();
    Vector shares(x.rows);
    Matrix spectra = blended_rows(context, x, partners, [&](Index i) {
      shares[i] = alpha > 0 ? Random(context.seed, i, in.draw, stream).beta(alpha, alpha) : 1;
      return shares[i];
    });
    const auto responses = [&](MatrixView y) {
      return blended_rows(context, y, partners, [&](Index i) { return shares[i]; });
    };

    Record out{{"parents", index_range(0, x.rows)}, {"partners", partners}, {"shares", shares}};
    out.set("X", std::move(spectra));
    if (in.has("y")) {
      out.set("y", in.classes.empty() ? responses(in.y()) : responses(Classes(in).indicators()));
    }
    return out;
  }
};

struct Mixup final : Mixing {
  Record augment(const Context& context, const Inputs& in) const {
    const Index n = in.X().rows;
    return mixed(context, in, Random(context.seed, n, in.draw).permutation(n), 0);
  }
};

struct LocalMixup final : Mixing {
  Index k = 5;

  Record augment(const Context& context, const Inputs& in) const {
    const Index n = in.X().rows;
    require(n >= 2, "needs at least 2 samples to mix; got ", n, " sample(s)");
    const Index used = std::min(k, n - 1);
    if (used < k)
      warn(context, text("used ", used, " neighbours, all the other samples, for a k of ", k));
    const Neighbours nearest = nearest_other_rows(context, in.X(), used);
    const std::uint64_t stream = stream_named(info().name);
    Random random(context.seed, n, in.draw, stream);
    Indices partners(n);
    for (Index i = 0; i < n; ++i) partners[i] = nearest.of(i)[random.below(used)];
    return mixed(context, in, partners, stream);
  }
};

template <class Method>
void declare_mixing(Declaration<Method>& m) {
  m.info.learns = false;
  m.info.several_responses = true;
  m.accepts(
      "y", "Mixed in the same shares. Classes, given as text or categories, become a column each.");
  m.parameter("alpha", &Mixing::alpha,
              "A sample's own share is drawn from Beta(alpha, alpha); 0 means no mixing.")
      .at_least(0)
      .any_size = true;
  m.operation("augment", &Method::augment, {},
              "The new X and y, and for each new row its parent, partner and the parent's share.");
}

}  // namespace

void declare_mixup(Registry& registry) {
  {
    Declaration<Mixup> m(registry, "aug_mixup", "Mixup", Kind::kAugmenter);
    m.describe("Mixes each sample with a random partner, spectra and responses alike.",
               "Zhang, Cissé, Dauphin and Lopez-Paz (2018)");
    declare_mixing(m);
    m.is_random();
    m.info.operations.back().scans_spectra = true;
  }
  {
    Declaration<LocalMixup> m(registry, "aug_local_mixup", "LocalMixup", Kind::kAugmenter);
    m.describe(
        "Mixes each sample with one of its nearest other samples by Euclidean distance, spectra "
        "and responses alike.",
        "Zhang, Cissé, Dauphin and Lopez-Paz (2018); Chawla et al. (2002)");
    declare_mixing(m);
    m.parameter("k", &LocalMixup::k,
                "The partner is drawn from this many neighbours, or with a warning from all the "
                "others of a smaller set.")
        .at_least(1);
    m.is_random();
  }
}

}  // namespace overtone
