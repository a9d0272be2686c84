#include <algorithm>

#include "core/memory_budget.h"
#include "core/real.h"
#include "engine/column_spread.h"
#include "engine/pls_batch.h"
#include "engine/rows.h"
#include "methods/shared/fold_choice.h"
#include "methods/shared/shuffler.h"

namespace overtone {
namespace {

struct PermutationTest final : Step {
  Index n_components = 2;
  Index n_permutations = 999;
  bool scale = false;
  std::optional<Index> cv;
  double rmse = 0;
  Vector shuffled;
  double p_value = 1;

  /// The responses, and beside them those of each shuffle.
  Matrix all_responses(const Context& context, const Inputs& in) const {
    const MatrixView y = in.y();
    const Shuffler shuffler(Units(in), y);
    const Index count = n_permutations + 1;
    const Matrix sources = map_rows(context, count, y.rows, 8 * y.rows, [&](Index k, double* out) {
      std::ranges::copy(k == 0 ? index_range(0, y.rows)
                               : shuffler.draw({context.seed, static_cast<std::uint64_t>(k), 0,
                                                stream_named(info().name)}),
                        out);
    });
    return map_rows(context, y.rows, y.cols * count, y.cols * count, [&](Index i, double* out) {
      for (Index k = 0; k < count; ++k) {
        for (const double value : y.row(static_cast<Index>(sources[k][i]))) *out++ = value;
      }
    });
  }

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const Index q = in.y().cols;
    FoldPlan plan = FoldPlan::from_ids(fold_ids(context, in, cv));
    require_memory(
        real(q) * real(n_permutations + 1) * real(3 * x.rows + 3 * (plan.size() + 1) * x.cols),
        "so many shuffles", "lower n_permutations");
    column_spread(context, x);
    const Index components = searched_components(context, *this, plan, x.cols, n_components);
    const Matrix responses = all_responses(context, in);
    PlsBatch batch(context, {.x = x,
                             .y = responses,
                             .plan = std::move(plan),
                             .components = components,
                             .responses = q,
                             .autoscale_x = scale,
                             .autoscale_y = scale,
                             .expected_variants = n_permutations + 1});
    const auto describe = [&](Index k, Variant& variant) {
      variant.use_columns(0, x.cols);
      variant.first_response = k * q;
    };
    const Vector errors =
        column_of(batch.rmse(n_permutations + 1, describe, "shuffling"), components);
    rmse = errors[0];
    shuffled.assign(errors.begin() + 1, errors.end());
    // A shuffle that changes nothing must count, whatever the rounding.
    const auto as_good = [&](double error) { return error <= rmse * (1 + 1e-9); };
    p_value = real(std::ranges::count_if(errors, as_good)) / real(n_permutations + 1);
  }
};

}  // namespace

void declare_permutation_test(Registry& registry) {
  using Test = PermutationTest;
  Declaration<Test> m(registry, "permutation_test", "PermutationTest", Kind::kDiagnostic);
  m.describe(
      "Could this cross-validated error of PLS be chance? It is compared with those of shuffled "
      "responses. Groups are shuffled whole; if y varies within them, among groups of one size. "
      "The "
      "test does not allow for settings that were chosen on the same data.",
      "Lindgren, Hansen, Karcher, Sjöström and Eriksson (1996); Phipson and Smyth (2010)");
  m.info.minimum_samples = 3;
  m.info.several_responses = m.info.scans_spectra = true;
  m.info.example = {{"n_components", 5}, {"n_permutations", 99}};
  m.info.narrow_example = {{"n_permutations", 19}};
  m.needs("y", "One response or several, whose errors are pooled.");
  m.parameter("n_components", &Test::n_components, "Of every model.").at_least(1);
  m.parameter("n_permutations", &Test::n_permutations, "The number of shuffles.").between(1, 1e6);
  m.parameter("scale", &Test::scale,
              "Each fit divides channels and responses by their standard deviations.");
  declare_folds(m);
  m.runs_on_device();
  m.state("rmse", &Test::rmse, {}, "The cross-validated error with the true responses.");
  m.state("permuted_rmse", &Test::shuffled, {"permutations"}, "That of each shuffle.");
  m.state("p_value", &Test::p_value, {},
          "(1 + the shuffles that do as well) / (1 + all shuffles).");
}

}  // namespace overtone
