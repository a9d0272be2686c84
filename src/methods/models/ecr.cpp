#include "core/random.h"
#include "engine/krylov.h"
#include "engine/small_algebra.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

struct ElasticComponents final : LoopStep {
  double alpha = 0.5;

  Vector weights(const Context& context, const PlsLoop& loop) const {
    Vector start = loop.pls_weights();
    if (alpha == 1 || (loop.components() == 0 && length_of(start) == 0)) return start;
    const VectorOps ops(context);
    Vector image;
    // The wanted vector may be orthogonal to that of PLS, but not to this one as well.
    Random random(0, 0);
    Vector any(loop.width());
    for (double& value : any) value = random.normal();
    ops.add(0.01, unit(loop.gram_times(any, image)), start.data());

    const auto multiply = [&](Span v) {
      Vector z = loop.gram_times(v, image);
      ops.shift_and_scale(z, 0, 1 - alpha, z.data());
      ops.add(alpha, weighted_rows(times({}, loop.cross(), v), loop.cross()), z.data());
      return z;
    };
    return krylov_limit(context, std::move(start), multiply, [](MatrixView projected) {
      return copy_of(small_eigen(projected).vectors.row(0));
    });
  }

  void learn(const Context& context, const Inputs& in) override {
    fit_loop(context, in, [&](const PlsLoop& loop) { return weights(context, loop); });
  }
};

}  // namespace

void declare_ecr(Registry& registry) {
  Declaration<ElasticComponents> m(registry, "ecr", "ElasticComponentRegression", Kind::kRegressor);
  m.describe(
      "Elastic component regression. Each weight vector is the leading eigenvector of "
      "(1 - alpha) X'X + alpha X'YY'X. The two terms have different units, so what alpha does "
      "depends on the scale of y.",
      "Li, Liang and Xu (2010)");
  LoopStep::declare(m, true);
  m.parameter("alpha", &ElasticComponents::alpha, "0 is PCR and 1 is PLS.").between(0, 1);
}

}  // namespace overtone
