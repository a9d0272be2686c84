#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "core/statistics.h"
#include "methods/shared/importance.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

/// An elimination on one random set of the samples.
struct Repeat {
  struct Stage {
    Subset columns;
    Score score;
    /// The mean squared error of each tested sample or group.
    Vector errors;
  };

  /// Its splits hold out each fold in turn, and this last one none.
  Index first_split = 0;
  Index whole_split = 0;
  /// In the order of the predictions.
  Indices tested;
  std::vector<Stage> stages;
  /// Empty when it has finished.
  Subset next;
};

Repeat plan_repeat(const SelectorRun& run, const Indices& rows, std::vector<Split>& splits) {
  Repeat repeat{.first_split = std::ssize(splits), .next = column_range(0, run.x.cols)};
  std::vector<Split> own(code_count(run.fold_ids));
  for (Index fold = 0; Split & split : own) {
    for (const Index row : rows)
      (run.fold_ids[row] == fold ? split.test : split.train).push_back(row);
    repeat.tested.insert(repeat.tested.end(), split.test.begin(), split.test.end());
    require(!split.train.empty(), "sample_fraction leaves samples of only one fold");
    if (!split.test.empty()) splits.push_back(std::move(split));
    ++fold;
  }
  repeat.whole_split = std::ssize(splits);
  splits.push_back({.train = rows});
  return repeat;
}

void add_stage(const SelectorRun& run, MatrixView predictions, Repeat& repeat) {
  Vector curve(predictions.cols, 0.0);
  const auto squared = [&](Index i, Index a) {
    return std::pow(predictions[i][a] - run.y[repeat.tested[i]][0], 2);
  };
  for (Index i = 0; i < predictions.rows; ++i) {
    for (Index a = 0; a < predictions.cols; ++a) curve[a] += squared(i, a);
  }
  for (double& error : curve) error = std::sqrt(error / real(predictions.rows));
  Repeat::Stage stage{repeat.next, best_of(curve)};
  Indices units = repeat.tested;
  for (Index& row : units) row = run.units.of_row[row];
  const Indices places = dense_codes(units);
  stage.errors.assign(code_count(places), 0.0);
  for (Index i = 0; i < predictions.rows; ++i)
    stage.errors[places[i]] += squared(i, stage.score.components) / real(run.units.sizes[units[i]]);
  repeat.stages.push_back(std::move(stage));
}

struct Rep final : SearchSelector {
  double threshold = 1;
  double fraction = 0.5;
  double alpha = 0.1;
  Index n_runs = 10;
  double sample_fraction = 0.75;
  double vote = 0.5;
  std::optional<Index> min_features;
  Indices chosen_steps;

  void drop_channels(const PlsFit& fit, Index fewest, Repeat& repeat) const {
    const Vector vip = projection_importance(fit, repeat.stages.back().score.components);
    const Index size = std::ssize(vip);
    const double weak = real(size - std::ssize(reaching(vip, threshold)));
    const Index left = std::max(fewest, size - static_cast<Index>(std::ceil(fraction * weak)));
    repeat.next = left < size ? entries(repeat.next, highest(vip, left)) : Subset();
  }

  void eliminate(SelectorRun& run, std::vector<Split> splits, std::vector<Repeat>& repeats) const {
    const Index fewest = channel_count("min_features", min_features, 2, run.x.cols);
    PlsBatch batch(run.context, {.x = run.x,
                                 .y = run.y,
                                 .plan = FoldPlan::from_lists(run.x.rows, std::move(splits)),
                                 .components = run.components,
                                 .expected_variants = 12,
                                 .expected_calls = 12});
    for (Indices going = index_range(0, n_runs); !going.empty();) {
      const auto on_folds = [&](Index i, Variant& variant) {
        const Repeat& own = repeats[going[i]];
        variant = {
            .columns = own.next, .first_split = own.first_split, .last_split = own.whole_split};
        run.counts.add(variant.width(), own.whole_split - own.first_split + 1);
      };
      const auto on_all = [&](Index i, Variant& variant) {
        const Repeat& own = repeats[going[i]];
        variant = {
            .columns = own.next, .first_split = own.whole_split, .last_split = own.whole_split + 1};
      };
      batch.run(std::ssize(going), {.predictions = true}, on_folds,
                [&](Index i, Job& job) { add_stage(run, job.predictions, repeats[going[i]]); });
      batch.run(std::ssize(going), {.models = true}, on_all,
                [&](Index i, Job& job) { drop_channels(job.fits[0], fewest, repeats[going[i]]); });
      double left = 0;
      for (const Index r : going) left += real(std::ssize(repeats[r].next));
      run.progress.report(run.context, 1 - left / real(n_runs * run.x.cols));
      std::erase_if(going, [&](Index r) { return repeats[r].next.empty(); });
    }
  }

  /// The last stage that a one-sided paired t-test does not find worse than the best.
  Index choose_stage(const std::vector<Repeat::Stage>& stages) const {
    const auto best =
        std::ranges::min_element(stages, {}, [](const auto& s) { return s.score.rmse; });
    const double count = real(std::ssize(best->errors));
    const double critical = student_quantile(1 - alpha, count - 1);
    auto stage = stages.end() - 1;
    for (; stage > best; --stage) {
      Vector excess = stage->errors;
      for (std::size_t i = 0; i < excess.size(); ++i) excess[i] -= best->errors[i];
      if (mean(excess) <= critical * standard_deviation(excess) / std::sqrt(count)) break;
    }
    return stage - stages.begin();
  }

  Chosen select(SelectorRun& run) override {
    require_memory(
        real(n_runs) * real(code_count(run.fold_ids) + 50) * real(run.x.rows + run.x.cols),
        "the runs", "lower n_runs");
    std::vector<Split> splits;
    std::vector<Repeat> repeats;
    repeats.reserve(n_runs);
    for (Index r = 0; r < n_runs; ++r)
      repeats.push_back(plan_repeat(run, run.draw_rows(sample_fraction, r), splits));
    eliminate(run, std::move(splits), repeats);

    Vector votes(run.x.cols, 0.0);
    chosen_steps.clear();
    for (Index r = 0, steps = 0; r < n_runs; steps += std::ssize(repeats[r++].stages)) {
      const std::vector<Repeat::Stage>& stages = repeats[r].stages;
      for (const Repeat::Stage& stage : stages) run.history.add(stage.columns, stage.score, r);
      const Index chosen = choose_stage(stages);
      chosen_steps.push_back(steps + chosen);
      for (const int j : stages[chosen].columns) ++votes[j];
    }
    for (double& count : votes) count /= real(n_runs);
    return {reaching(votes, vote), votes};
  }
};

}  // namespace

void declare_rep(Registry& registry) {
  Declaration<Rep> m(registry, "rep_select", "RegularizedElimination", Kind::kSelector);
  m.describe(
      "Drops channels of low VIP step by step, and takes the smallest set that is not "
      "significantly worse than the best. Runs on random sets of samples then vote.",
      "Mehmood, Martens, Sæbø, Warringer and Snipen (2011)");
  m.info.example = {{"n_components", 4}, {"n_runs", 2}};
  m.info.narrow_example = {{"n_runs", 2}};
  Rep::declare_components(m);
  m.parameter("threshold", &Rep::threshold, "A channel with a lower VIP is weak.").at_least(0);
  m.parameter("fraction", &Rep::fraction, "The share of the weak channels that a step drops.")
      .above_and_at_most(0, 1);
  m.parameter("alpha", &Rep::alpha, "The level of the paired t-test on squared errors.")
      .from_and_below(1e-12, 1);
  m.parameter("n_runs", &Rep::n_runs, "Eliminations, which advance together.").between(1, 10000);
  m.parameter("sample_fraction", &Rep::sample_fraction, kSampleFractionHelp)
      .above_and_at_most(0, 1);
  m.parameter("vote", &Rep::vote, kVoteHelp).above_and_at_most(0, 1);
  m.parameter("min_features", &Rep::min_features, "Where a run stops; none means 2.").at_least(1);
  Selector::declare(m, "The share of the runs that kept this channel.");
  m.state("chosen_steps", &Rep::chosen_steps, {"runs"},
          "The step of the history that each run took.");
}

}  // namespace overtone
