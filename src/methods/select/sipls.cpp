#include <algorithm>
#include <limits>

#include "methods/shared/selector.h"

namespace overtone {
namespace {

constexpr double kMostUnions = 1e8;
constexpr Index kUnionsAtOnce = 1 << 16;
constexpr Index kRanked = 1000;

struct Ranked {
  double rmse;
  Indices intervals;
  Index components;
  bool operator<(const Ranked& other) const {
    return std::tie(rmse, intervals) < std::tie(other.rmse, other.intervals);
  }
};

/// Steps to the next ascending choice from 0 ... count - 1. False after the last.
bool next_combination(Indices& choice, Index count) {
  Index i = std::ssize(choice) - 1;
  while (i >= 0 && choice[i] == count - std::ssize(choice) + i) --i;
  if (i < 0) return false;
  for (Index value = choice[i]; i < std::ssize(choice); ++i) choice[i] = ++value;
  return true;
}

Subset union_of(std::span<const Index> intervals, const Indices& edges) {
  Subset columns;
  for (const Index interval : intervals) {
    for (Index j = edges[interval]; j < edges[interval + 1]; ++j)
      columns.push_back(static_cast<int>(j));
  }
  return columns;
}

struct Sipls final : SearchSelector {
  std::optional<Index> n_intervals;
  Index n_combined = 2;
  Indices edges;
  double full_rmse = 0;
  Value ranking;
  Vector ranking_rmse;
  Indices ranking_components;

  Chosen select(SelectorRun& run) override {
    edges = interval_edges(run.x.cols, n_intervals);
    const Index intervals = std::ssize(edges) - 1;
    require(n_combined <= intervals, "n_combined must be at most the ", intervals,
            " intervals of these ", run.x.cols, " feature(s); got ", n_combined);
    double unions = 1;
    for (Index i = 1; i <= n_combined; ++i) unions *= real(intervals - n_combined + i) / real(i);
    require(unions <= kMostUnions, "n_intervals and n_combined give ", unions,
            " unions; the limit is ", kMostUnions);

    run.scorer.expect({.subsets = unions + 1, .interval_edges = edges});
    Vector interval_best(intervals, std::numeric_limits<double>::infinity());
    adopt(search(run, unions, interval_best), run.history);
    full_rmse = run.scorer.score(column_range(0, run.x.cols)).rmse;
    Vector scores;
    for (Index i = 0; i < intervals; ++i)
      scores.resize(edges[i + 1], interval_best[i] > 0 ? full_rmse / interval_best[i] : 1);
    return {run.history.best(), std::move(scores)};
  }

  /// The best unions, in order. Also notes the least error that each interval took part in.
  std::vector<Ranked> search(SelectorRun& run, double unions, Vector& interval_best) const {
    std::vector<Ranked> best;
    Indices choice = index_range(0, n_combined);
    double done = 0;
    for (bool more = true; more;) {
      std::vector<Indices> choices;
      for (; more && std::ssize(choices) < kUnionsAtOnce;
           more = next_combination(choice, std::ssize(interval_best))) {
        choices.push_back(choice);
      }
      const double start = std::exchange(done, done + real(std::ssize(choices)));
      const std::vector<Score> scores = run.scorer.score(
          std::ssize(choices),
          [&](Index i, Subset& subset) { subset = union_of(choices[i], edges); },
          run.progress.part(start / unions, std::min(done / unions, 1.0)));
      for (Index i = 0; const Score score : scores) {
        for (const Index interval : choices[i])
          interval_best[interval] = std::min(interval_best[interval], score.rmse);
        best.push_back({score.rmse, std::move(choices[i++]), score.components});
      }
      const Index kept = std::min(kRanked, std::ssize(best));
      std::partial_sort(best.begin(), best.begin() + kept, best.end());
      best.resize(kept);
    }
    return best;
  }

  void adopt(const std::vector<Ranked>& best, SelectionHistory& history) {
    IntegerArray table{{std::ssize(best), n_combined}};
    ranking_rmse.clear();
    ranking_components.clear();
    for (const Ranked& entry : best) {
      table.values.insert(table.values.end(), entry.intervals.begin(), entry.intervals.end());
      ranking_rmse.push_back(entry.rmse);
      ranking_components.push_back(entry.components);
      history.add(union_of(entry.intervals, edges), Score{entry.rmse, entry.components});
    }
    ranking = std::move(table);
  }
};

/// Version 1 had no history, which its ranking supplies, and did not count its fits.
void add_history(Index /*version*/, Record& /*parameters*/, Record& state) {
  if (state.names().empty()) return;
  const auto edges = state.at("interval_edges").as<Indices>();
  const auto rmse = state.at("ranking_rmse").as<Vector>();
  const auto components = state.at("ranking_components").as<Indices>();
  const auto* table = state.at("ranking").get_if<IntegerArray>();
  const Index channels = std::ssize(state.at("support").as<Indices>());
  const auto is_interval = [&](Index i) { return i >= 0 && i + 1 < std::ssize(edges); };
  require(table != nullptr && table->shape.size() == 2 && table->shape[0] == std::ssize(rmse) &&
              components.size() == rmse.size() && std::ranges::all_of(table->values, is_interval) &&
              !edges.empty() && std::ranges::is_sorted(edges) && edges[0] == 0 &&
              edges.back() == channels,
          "sipls_select: the ranking does not fit the intervals");
  SelectionHistory history;
  for (Index i = 0, width = table->shape[1]; i < std::ssize(rmse); ++i) {
    history.add(union_of(std::span(table->values).subspan(i * width, width), edges),
                Score{rmse[i], components[i]});
  }
  history.store(state);
  state.set("fits_by_width", Indices(channels, 0));
}

}  // namespace

void declare_sipls(Registry& registry) {
  Declaration<Sipls> m(registry, "sipls_select", "SynergyIntervalPLS", Kind::kSelector);
  m.describe(
      "Synergy interval PLS: cross-validates every union of a few equal intervals and keeps the "
      "best. The winner's own error is optimistic; judge it in an outer loop.",
      "Nørgaard et al. (2000); Munck et al. (2001)");
  m.info.example = {{"n_intervals", 10}};
  m.info.state_version = 2;
  m.info.migrate = add_history;
  Sipls::declare_components(m);
  m.parameter("n_intervals", &Sipls::n_intervals, kIntervalsHelp).at_least(1);
  m.parameter("n_combined", &Sipls::n_combined,
              "Intervals in a union. There may be 10^8 unions at most.")
      .at_least(1);
  Selector::declare(m, "The full spectrum's RMSECV over that of the best union with this channel.");
  m.state("full_rmse", &Sipls::full_rmse, {}, "RMSECV of the full spectrum.");
  m.state("interval_edges", &Sipls::edges, {"edges"}, kEdgesHelp);
  m.state("ranking", &Sipls::ranking, {"ranks", "combined"},
          "The intervals of the 1000 best unions, best first. They are the history.")
      .type = "integers";
  m.state("ranking_rmse", &Sipls::ranking_rmse, {"ranks"}, "Their RMSECV.");
  m.state("ranking_components", &Sipls::ranking_components, {"ranks"}, "Their component counts.");
}

}  // namespace overtone
