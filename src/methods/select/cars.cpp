#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/memory_budget.h"
#include "engine/resampled_fits.h"
#include "methods/shared/importance.h"
#include "methods/shared/reliability.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

/// The places that come up in so many draws, with replacement and in proportion to the weights.
Subset distinct_draws(Vector weights, Index draws, Random random) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  if (!(weights.back() > 0)) return column_range(0, std::ssize(weights));
  Vector drawn(weights.size(), 0.0);
  for (Index k = 0, missing = std::ssize(weights); k < draws && missing > 0; ++k) {
    const auto place =
        std::upper_bound(weights.begin(), weights.end() - 1, random.uniform() * weights.back());
    if (std::exchange(drawn[place - weights.begin()], 1) == 0) --missing;
  }
  return reaching(drawn, 1);
}

struct Cars : SearchSelector {
  Index n_iterations = 50;
  double sample_fraction = 0.8;
  bool reweighted_sampling = true;
  Index n_runs = 1;

  virtual Index fits_per_step() const { return 1; }
  virtual Vector weigh(MatrixView coefficients) const { return magnitudes(coefficients.row(0)); }

  void advance(SelectorRun& run, Index iteration, std::vector<Subset>& sets) const {
    const Index p = run.x.cols;
    std::vector<Split> splits(n_runs * fits_per_step());
    for (Index k = 0; Split & split : splits)
      split.train = run.draw_rows(sample_fraction, k++, iteration);
    const std::vector<Matrix> coefficients = resampled_coefficients(
        run.context, run.x, run.y, FoldPlan::from_lists(run.x.rows, std::move(splits)),
        run.components, sets);
    const double ratio = std::pow(2 / real(p), real(iteration) / real(n_iterations - 1));
    for (Index r = 0; r < n_runs; ++r) {
      run.counts.add(std::ssize(sets[r]), fits_per_step());
      const Vector weights = weigh(coefficients[r]);
      Subset places = highest(weights, std::llround(ratio * real(p)));
      if (reweighted_sampling) {
        Vector own;
        own.reserve(places.size());
        for (const int place : places) own.push_back(weights[place]);
        places = entries(places, distinct_draws(std::move(own), p, run.random(r, iteration)));
      }
      sets[r] = entries(sets[r], places);
    }
  }

  Chosen select(SelectorRun& run) override {
    require_memory(real(n_runs) * (real(fits_per_step()) * real(2 * run.x.rows + run.x.cols) +
                                   real(n_iterations) * real(run.x.cols) / 2),
                   "the runs", "lower n_runs");
    std::vector<Subset> sets(n_runs, column_range(0, run.x.cols));
    std::vector<Subset> visited(n_runs * n_iterations);
    for (Index i = 0; i < n_iterations; ++i) {
      advance(run, i, sets);
      for (Index r = 0; r < n_runs; ++r) visited[r * n_iterations + i] = sets[r];
      run.progress.step(0, 2).report(run.context, real(i + 1) / real(n_iterations));
    }
    run.scorer.expect({.subsets = real(std::ssize(visited))});
    const std::vector<Score> scores = run.scorer.score(visited, run.progress.step(1, 2));
    for (Index k = 0; k < std::ssize(visited); ++k)
      run.history.add(visited[k], scores[k], k / n_iterations);
    return {run.history.best()};
  }

  template <class Method>
  static ParameterInfo& declare_schedule(Declaration<Method>& m) {
    declare_components(m);
    m.parameter("n_iterations", &Cars::n_iterations, "Steps from all the channels down to two.")
        .between(2, 10000);
    m.parameter("reweighted_sampling", &Cars::reweighted_sampling,
                "Whether the survivors of each step must also come up in a weighted draw.");
    m.parameter("n_runs", &Cars::n_runs,
                "Restarts, which advance together. The best step of all wins.")
        .between(1, 10000);
    return m.parameter("sample_fraction", &Cars::sample_fraction, kSampleFractionHelp);
  }
};

struct StabilityCars final : Cars {
  Index n_resamples = 50;

  Index fits_per_step() const override { return n_resamples; }
  Vector weigh(MatrixView coefficients) const override {
    return Reliability(coefficients.cols).add(coefficients).values();
  }
};

}  // namespace

void declare_cars(Registry& registry) {
  Declaration<Cars> cars(registry, "cars_select", "CARS", Kind::kSelector);
  cars.describe(
      "Competitive adaptive reweighted sampling: the channels with the largest coefficients "
      "survive a shrinking quota and a weighted draw. The step of lowest RMSECV is returned.",
      "Li, Liang, Xu and Cao (2009)");
  cars.info.example = cars.info.narrow_example = {{"n_iterations", 10}};
  Cars::declare_schedule(cars).above_and_at_most(0, 1);
  Selector::declare(cars);

  Declaration<StabilityCars> scars(registry, "scars_select", "StabilityCARS", Kind::kSelector);
  scars.describe("CARS by the steadiness of the coefficients over several fits, not their size.",
                 "Zheng et al. (2012)");
  scars.info.example = scars.info.narrow_example = {{"n_iterations", 6}, {"n_resamples", 5}};
  Cars::declare_schedule(scars).strictly_between(0, 1);
  scars.parameter("n_resamples", &StabilityCars::n_resamples, "Fits in each step.")
      .between(2, 10000);
  Selector::declare(scars);
}

}  // namespace overtone
