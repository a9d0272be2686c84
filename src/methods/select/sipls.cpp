#include <algorithm>
#include <limits>

#include "core/statistics.h"
#include "engine/pls_batch.h"
#include "methods/shared/channel_subset.h"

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

struct Sipls final : ChannelSubset {
  Index n_components = 10;
  std::optional<Index> n_intervals;
  Index n_combined = 2;
  std::optional<Index> cv;
  Indices edges;
  Indices fold_ids;
  Vector scores;
  double full_rmse = 0;
  Value ranking;
  Vector ranking_rmse;
  Indices ranking_components;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const Index intervals = n_intervals.value_or(std::min<Index>(20, x.cols));
    require(intervals <= x.cols, "n_intervals must be at most the ", x.cols,
            " feature(s) of X; got ", intervals);
    require(n_combined <= intervals, "n_combined must be at most the ", intervals,
            " intervals of these ", x.cols, " feature(s); got ", n_combined);
    double unions = 1;
    for (Index i = 1; i <= n_combined; ++i) {
      unions *= static_cast<double>(intervals - n_combined + i) / static_cast<double>(i);
    }
    require(unions <= kMostUnions, "n_intervals and n_combined give ", unions,
            " unions; the limit is ", kMostUnions);
    edges.clear();
    for (Index i = 0; i <= intervals; ++i)
      edges.push_back(i * (x.cols / intervals) + std::min(i, x.cols % intervals));
    fold_ids = random_folds(x.rows, in.groups(), cv.value_or(0), context.seed);

    PlsBatch batch(context, {.x = x,
                             .y = in.y(),
                             .plan = FoldPlan::from_ids(fold_ids),
                             .components = std::min({n_components, x.cols, x.rows}),
                             .expected_variants = static_cast<Index>(unions) + 1});
    Vector interval_best(intervals, std::numeric_limits<double>::infinity());
    adopt(search(context, batch, unions, interval_best));
    const Matrix full =
        batch.rmse(1, [&](Index, Variant& variant) { variant.use_columns(0, x.cols); });
    full_rmse = std::ranges::min(full.row(0).subspan(1));
    scores.clear();
    for (Index i = 0; i < intervals; ++i) {
      scores.resize(edges[i + 1], interval_best[i] > 0 ? full_rmse / interval_best[i] : 1);
    }
  }

  /// The best unions, in order. Also notes the least error that each interval took part in.
  std::vector<Ranked> search(const Context& context, PlsBatch& batch, double unions,
                             Vector& interval_best) const {
    std::vector<Ranked> best;
    Indices choice = index_range(0, n_combined);
    double done = 0;
    for (bool more = true; more;) {
      std::vector<Indices> choices;
      for (; more && std::ssize(choices) < kUnionsAtOnce;
           more = next_combination(choice, std::ssize(interval_best))) {
        choices.push_back(choice);
      }
      const auto describe = [&](Index i, Variant& variant) {
        for (const Index interval : choices[i]) {
          for (Index j = edges[interval]; j < edges[interval + 1]; ++j)
            variant.columns.push_back(static_cast<int>(j));
        }
      };
      const bool whole = unions <= kUnionsAtOnce;
      const Matrix curves =
          batch.rmse(std::ssize(choices), describe, whole ? "scoring intervals" : "");
      for (Index i = 0; i < curves.rows(); ++i) {
        const Index count = 1 + argmin(curves.row(i).subspan(1));
        for (const Index interval : choices[i])
          interval_best[interval] = std::min(interval_best[interval], curves[i][count]);
        best.push_back({curves[i][count], std::move(choices[i]), count});
      }
      const Index kept = std::min(kRanked, std::ssize(best));
      std::partial_sort(best.begin(), best.begin() + kept, best.end());
      best.resize(kept);
      context.progress("scoring intervals", (done += static_cast<double>(curves.rows())) / unions);
    }
    return best;
  }

  void adopt(const std::vector<Ranked>& best) {
    IntegerArray table{{std::ssize(best), n_combined}};
    ranking_rmse.clear();
    ranking_components.clear();
    for (const Ranked& entry : best) {
      table.values.insert(table.values.end(), entry.intervals.begin(), entry.intervals.end());
      ranking_rmse.push_back(entry.rmse);
      ranking_components.push_back(entry.components);
    }
    ranking = std::move(table);
    Indices support(edges.back(), 0);
    for (const Index i : best[0].intervals)
      std::fill(support.begin() + edges[i], support.begin() + edges[i + 1], 1);
    keep(std::move(support));
  }
};

}  // namespace

void declare_sipls(Registry& registry) {
  Declaration<Sipls> m(registry, "sipls_select", "SynergyIntervalPLS", Kind::kSelector);
  m.describe(
      "Synergy interval PLS: cross-validates every union of a few equal intervals and keeps the "
      "best. The winner's own error is optimistic; judge it in an outer loop.",
      "Nørgaard et al. (2000); Munck et al. (2001)");
  m.info.minimum_samples = 3;
  m.info.example = {{"n_intervals", 10}};
  m.needs("y", "One response.");
  m.accepts_groups();
  m.parameter("n_components", &Sipls::n_components,
              "Each union is scored at its best count up to this.")
      .at_least(1);
  m.parameter("n_intervals", &Sipls::n_intervals,
              "None means 20, or one for each channel if they are fewer.")
      .at_least(1);
  m.parameter("n_combined", &Sipls::n_combined,
              "Intervals in a union. There may be 10^8 unions at most.")
      .at_least(1);
  m.parameter("cv", &Sipls::cv, "Random folds; none means 5, or fewer for a small set.")
      .at_least(2);
  m.is_random();
  m.runs_on_device();
  ChannelSubset::declare(m);
  m.state("scores", &Sipls::scores, {"features"},
          "The full spectrum's RMSECV over that of the best union with this channel.");
  m.state("full_rmse", &Sipls::full_rmse, {}, "RMSECV of the full spectrum.");
  m.state("interval_edges", &Sipls::edges, {"edges"},
          "Interval i is the channels from edge i up to edge i + 1.");
  m.state("ranking", &Sipls::ranking, {"ranks", "combined"},
          "The intervals of the 1000 best unions, best first.")
      .type = "integers";
  m.state("ranking_rmse", &Sipls::ranking_rmse, {"ranks"}, "Their RMSECV.");
  m.state("ranking_components", &Sipls::ranking_components, {"ranks"}, "Their component counts.");
  m.state("fold_ids", &Sipls::fold_ids, {"samples"}, "The fold of each training sample.");
}

}  // namespace overtone
