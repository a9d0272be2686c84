#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "engine/matrix_vector.h"
#include "engine/pls_loop.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/iteration.h"
#include "methods/shared/linear_step.h"
#include "methods/shared/thresholds.h"

namespace overtone {
namespace {

/// The row-major outer product of the factors, leaving out `skipped`.
Vector outer_product(const std::vector<Vector>& factors, Index skipped = -1) {
  Vector out{1};
  for (Index m = 0; m < std::ssize(factors); ++m) {
    if (m == skipped) continue;
    Vector next;
    for (const double left : out) {
      for (const double right : factors[m]) next.push_back(left * right);
    }
    out = std::move(next);
  }
  return out;
}

/// A column for each index of one mode.
Matrix unfolded(Span tensor, const Indices& modes, Index mode) {
  Index inner = 1;
  for (Index m = mode + 1; m < std::ssize(modes); ++m) inner *= modes[m];
  const Index size = modes[mode];
  Matrix out = Matrix::unset(std::ssize(tensor) / size, size);
  for (Index i = 0; i < out.size(); ++i)
    out[i / (inner * size) * inner + i % inner][i / inner % size] = tensor[i];
  return out;
}

struct NPls final : LinearStep {
  std::optional<Indices> modes;
  Index n_components = 2;
  Index max_iter = 500;
  double tol = 1e-10;
  Index n_iter = 0;
  Matrix weights;
  Matrix mode_weights;

  /// Unit factors of the nearest tensor of rank one: for two modes the leading singular pair, and
  /// for more a PARAFAC that starts from such vectors. `settled` is cleared if that does not.
  std::vector<Vector> rank_one(Span tensor, const Indices& sizes, bool& settled) const {
    const Index count = std::ssize(sizes);
    std::vector<Matrix> unfoldings;
    std::vector<Vector> factors;
    for (Index m = 0; m < count; ++m) {
      unfoldings.push_back(unfolded(tensor, sizes, m));
      Vector own = m + 1 < count ? leading_right_vector(unfoldings[m]) : Vector(sizes[m], 0.0);
      if (std::ranges::max(own) < largest_size(own)) {
        for (double& value : own) value = -value;
      }
      factors.push_back(std::move(own));
    }
    const auto update = [&](Index m) {
      const Vector last =
          std::exchange(factors[m], unit(weighted_rows(outer_product(factors, m), unfoldings[m])));
      return gap_between_directions(last, factors[m]);
    };
    update(count - 1);
    for (Index done = 0; count > 2; ++done) {
      double moved = 0;
      for (Index m = 0; m < count; ++m) moved = std::max(moved, update(m));
      if (moved <= tol) break;
      if (done < max_iter) continue;
      settled = false;
      break;
    }
    return factors;
  }

  void learn(const Context& context, const Inputs& in) override {
    const Index p = in.X().cols;
    const Indices sizes = modes.value_or(Indices{p});
    double cells = 1;
    for (const Index size : sizes) cells *= real(size);
    require(!sizes.empty() && cells == real(p), "modes make ", cells, " columns, but X has ", p,
            " feature(s)");

    // The loop's scores span the same space as Bro's, so the model is the same.
    const CentredData data = centre_data(context, in.X(), in.y());
    PlsLoop loop(context, data);
    Convergence convergence(context, max_iter);
    bool settled = true;
    std::vector<Vector> all_factors;
    loop.run(n_components, [&] {
      std::vector<Vector> factors;
      const auto rule = [&](const Vector& z) {
        return outer_product(factors = rank_one(z, sizes, settled));
      };
      Vector w = alternate(loop.cross(), rule, tol, convergence);
      Vector& joined = all_factors.emplace_back();
      for (const Vector& factor : factors)
        joined.insert(joined.end(), factor.begin(), factor.end());
      return w;
    });
    n_iter = convergence.report(*this);
    if (!settled) warn(context, "the weights of the modes did not converge; raise max_iter or tol");
    const PlsFit fit = loop.fit();
    keep_model(context, fit, n_components, in.X());
    weights = transposed(fit.weights);
    const Index entries = std::ssize(all_factors[0]);
    all_factors.resize(fit.components);
    mode_weights = transposed(stacked(all_factors, entries));

    // X loses each score times its weights, not times a loading.
    const VectorOps ops(context);
    Matrix rotations = fit.weights;
    for (Index a = 0; a < fit.components; ++a) {
      for (Index k = a - 1; k >= 0; --k)
        ops.add(-ops.dot(fit.weights.row(k), rotations.row(a)), fit.weights.row(k), rotations[a]);
    }
    keep_rotations(rotations);
  }
};

}  // namespace

void declare_n_pls(Registry& registry) {
  Declaration<NPls> m(registry, "n_pls", "NPLS", Kind::kRegressor);
  m.describe(
      "Multilinear PLS, for samples that are matrices or higher arrays, such as fluorescence "
      "landscapes. Each weight array is an outer product of one vector for each mode.",
      "Bro (1996)");
  m.info.example = {{"n_components", 5}, {"modes", Indices{10, 10}}};
  LinearStep::declare(m);
  m.parameter("n_components", &NPls::n_components,
              "Latent variables. Fitting stops, with a warning, at the rank of X.")
      .at_least(1);
  m.parameter(
       "modes", &NPls::modes,
       "The shape of one sample, whose row of X runs over the last mode fastest. In Python, X "
       "may instead have that shape after its first dimension. One mode is plain PLS.")
      .at_least(1);
  declare_iteration(m, "A unit weight vector has converged once no entry moves by more.");
  LinearStep::declare_scores(m);
  m.state("x_weights", &NPls::weights, {"features", "components"}, "The outer products.");
  m.state("mode_weights", &NPls::mode_weights, {"entries", "components"},
          "The unit vector of the first mode, above that of the second, and so on.");
}

}  // namespace overtone
