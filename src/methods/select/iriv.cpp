#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/balanced_masks.h"
#include "engine/rows.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

/// The two-sided p-value of the Mann-Whitney test between two samples of one size, by the normal
/// approximation with its corrections for ties and continuity.
double rank_test(Vector a, Vector b) {
  std::ranges::sort(a);
  std::ranges::sort(b);
  const double n = real(std::ssize(a));
  double wins = 0;
  double ties = 0;
  for (std::size_t i = 0, k = 0; i < a.size() || k < b.size();) {
    const double value = k == b.size() || (i < a.size() && a[i] < b[k]) ? a[i] : b[k];
    const double lower = static_cast<double>(k);
    double of_a = 0;
    double of_b = 0;
    for (; i < a.size() && !(a[i] > value); ++i) ++of_a;
    for (; k < b.size() && !(b[k] > value); ++k) ++of_b;
    wins += of_a * (lower + of_b / 2);
    ties += (of_a + of_b) * ((of_a + of_b) * (of_a + of_b) - 1);
  }
  const double variance = n * n / 12 * (2 * n + 1 - ties / (2 * n * (2 * n - 1)));
  const double excess = std::abs(wins - n * n / 2) - 0.5;
  return excess > 0 ? std::erfc(excess / std::sqrt(2 * variance)) : 1;
}

Index usual_subsets(Index channels) {
  for (const auto& [least, count] :
       {std::pair(500, 500), {300, 300}, {100, 200}, {50, 100}, {10, 50}}) {
    if (channels >= least) return count;
  }
  return 20;
}

struct Iriv final : SearchSelector {
  std::optional<Index> n_subsets;
  std::optional<Index> max_rounds;
  double alpha = 0.05;
  bool final_elimination = true;
  Vector gains;
  Vector p_values;
  Indices grades;
  Index n_rounds = 0;

  /// For each of the channels: its gain, and the p-value of that.
  Matrix compare(SelectorRun& run, const Subset& channels, Progress progress) const {
    const Index m = std::ssize(channels);
    const Index rows = n_subsets.value_or(usual_subsets(m));
    require_memory(3 * real(rows) * real(m), "the errors of a round", "lower n_subsets");
    const BalancedMasks masks(run.context, rows, Indices(m, rows / 2),
                              [&](Index k) { return run.random(channels[k], n_rounds); });
    std::vector<Subset> bases(rows);
    for (Index r = 0; r < rows; ++r) {
      masks.list(r, bases[r]);
      bases[r] = entries(channels, bases[r]);
    }
    const std::vector<Score> own = run.scorer.score(bases);
    const std::vector<Score> flipped =
        run.scorer.score_neighbours(bases, singles(channels), progress);
    return map_rows(run.context, m, 2, 100 * rows, [&](Index k, double* out) {
      Vector with(rows);
      Vector without(rows);
      for (Index r = 0; r < rows; ++r) {
        with[r] = own[r].rmse;
        without[r] = flipped[r * m + k].rmse;
        if (!masks.has(r, k)) std::swap(with[r], without[r]);
      }
      out[0] = mean(without) - mean(with);
      out[1] = rank_test(std::move(with), std::move(without));
    });
  }

  /// Grades the channels, and returns those that help.
  Subset play_round(SelectorRun& run, const Subset& channels) {
    const Matrix results = compare(run, channels, run.progress.open_step(n_rounds, 0.25));
    for (Index k = 0; const int j : channels) {
      gains[j] = results[k][0];
      p_values[j] = results[k++][1];
      grades[j] = Index{gains[j] < 0 ? -1 : 1} * (p_values[j] < alpha ? 2 : 1);
    }
    const Vector own = column_of(results, 0);
    return entries(channels, highest(own, std::max<Index>(std::ssize(reaching(own, 0)), 1)));
  }

  Chosen select(SelectorRun& run) override {
    gains.assign(run.x.cols, 0.0);
    p_values.assign(run.x.cols, 1.0);
    grades.assign(run.x.cols, 1);
    Subset channels = column_range(0, run.x.cols);
    for (n_rounds = 0; channels.size() > 1 && n_rounds != max_rounds;) {
      const Index m = std::ssize(channels);
      run.scorer.expect({.subsets = real(n_subsets.value_or(usual_subsets(m))) * real(m + 1),
                         .calls = 3,
                         .within = channels});
      run.history.add(channels, run.scorer.score(channels));
      channels = play_round(run, channels);
      ++n_rounds;
      if (std::ssize(channels) == m) break;
    }
    const Index fewest = final_elimination ? 1 : std::ssize(channels);
    return {run.eliminate(singles(channels), fewest, SelectorRun::Until::kNoGain,
                          run.progress.open_step(n_rounds, 0.25))};
  }
};

}  // namespace

void declare_iriv(Registry& registry) {
  Declaration<Iriv> m(registry, "iriv_select", "IRIV", Kind::kSelector);
  m.describe(
      "Iteratively retaining informative variables: each round scores random halves of the "
      "channels with and without each one, and drops those that do harm.",
      "Yun et al. (2014)");
  m.info.example = {{"n_components", 3}, {"n_subsets", 4}};
  Iriv::declare_components(m);
  m.parameter("n_subsets", &Iriv::n_subsets,
              "Random halves in a round; none means from 500 down to 20, by the channels left.")
      .between(2, kMostRepeats);
  m.parameter("max_rounds", &Iriv::max_rounds, "None goes on until a round drops nothing.")
      .at_least(1);
  m.parameter("alpha", &Iriv::alpha, "The level of the Mann-Whitney test. It sets only the grades.")
      .strictly_between(0, 1);
  m.parameter("final_elimination", &Iriv::final_elimination,
              "Finish by dropping one channel at a time while RMSECV falls.");
  Selector::declare(m);
  m.state("gains", &Iriv::gains, {"features"},
          "Mean RMSECV without the channel less that with it, in its last round.");
  m.state("p_values", &Iriv::p_values, {"features"}, "Of that difference.");
  m.state("grades", &Iriv::grades, {"features"},
          "2 is strong, 1 weak, -1 uninformative and -2 interfering.");
  m.state("n_rounds", &Iriv::n_rounds, {}, "Each has one step of the history, before the rest.");
}

}  // namespace overtone
