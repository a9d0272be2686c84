#include <algorithm>

#include "core/real.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

struct IntervalPls final : SearchSelector {
  std::optional<Index> n_intervals;
  std::optional<Index> width;
  std::optional<Index> step;
  std::optional<Index> max_intervals;
  Indices starts;
  Indices ends;
  Vector interval_rmse;
  double full_rmse = 0;

  /// Returns the edges, if the intervals do not overlap or leave gaps.
  Indices lay_out(const SelectorRun& run) {
    const Index p = run.x.cols;
    if (!width) {
      require(!step, "step needs width");
      Indices edges = interval_edges(p, n_intervals);
      starts.assign(edges.begin(), edges.end() - 1);
      ends.assign(edges.begin() + 1, edges.end());
      return edges;
    }
    warn_if_set(run.context, *this, {"n_intervals"}, "when width is given");
    const Index size = channel_count("width", width, 0, p);
    const Index stride = channel_count("step", step, size, p);
    starts = {0};
    while (starts.back() + std::max(size, stride) < p) starts.push_back(starts.back() + stride);
    ends = starts;
    for (Index& end : ends) end = std::min(end + size, p);
    if (stride != size) return {};
    Indices edges = starts;
    edges.push_back(p);
    return edges;
  }

  Chosen select(SelectorRun& run) override {
    Indices edges = lay_out(run);
    const Index count = std::ssize(starts);
    const Index most = std::min(max_intervals.value_or(count), count);
    const Index likely = std::min<Index>(most, 6);
    run.scorer.expect(
        {.subsets = real(likely * count), .calls = likely, .interval_edges = std::move(edges)});
    full_rmse = run.scorer.score(column_range(0, run.x.cols)).rmse;

    Subset current;
    Indices unused = index_range(0, count);
    const auto with = [&](Index k) {
      return united(current, column_range(starts[unused[k]], ends[unused[k]]));
    };
    double least = 0;
    for (Index taken = 0; taken < most; ++taken) {
      const std::vector<Score> scores = run.scorer.score(
          std::ssize(unused), [&](Index k, Subset& subset) { subset = with(k); },
          run.progress.open_step(taken, 0.75));
      if (taken == 0) {
        interval_rmse.resize(count);
        std::ranges::transform(scores, interval_rmse.begin(), &Score::rmse);
      }
      const Index best = lowest(scores);
      if (taken > 0 && scores[best].rmse >= least) break;
      least = scores[best].rmse;
      current = with(best);
      unused.erase(unused.begin() + best);
      run.history.add(current, scores[best]);
    }

    Vector scores(run.x.cols, 0.0);
    for (Index i = 0; i < count; ++i) {
      const double ratio = interval_rmse[i] > 0 ? full_rmse / interval_rmse[i] : 1;
      for (Index j = starts[i]; j < ends[i]; ++j) scores[j] = std::max(scores[j], ratio);
    }
    return {std::move(current), std::move(scores)};
  }
};

struct BackwardIntervalPls final : SearchSelector {
  std::optional<Index> n_intervals;
  Index min_intervals = 1;
  Indices edges;

  Chosen select(SelectorRun& run) override {
    edges = interval_edges(run.x.cols, n_intervals);
    require(min_intervals < std::ssize(edges), "min_intervals must be at most the ",
            edges.size() - 1, " intervals; got ", min_intervals);
    run.eliminate(groups_between(edges), min_intervals, SelectorRun::Until::kFewest, run.progress);
    return {run.history.best()};
  }
};

}  // namespace

void declare_intervals(Registry& registry) {
  Declaration<IntervalPls> m(registry, "interval_select", "IntervalPLS", Kind::kSelector);
  m.describe(
      "Interval PLS: cross-validates each interval, takes the best, and adds others while the "
      "error falls.",
      "Nørgaard et al. (2000)");
  m.info.example = {{"n_intervals", 8}};
  IntervalPls::declare_components(m);
  m.parameter("n_intervals", &IntervalPls::n_intervals, kIntervalsHelp).at_least(1);
  m.parameter("width", &IntervalPls::width, "If given, the intervals are windows this wide.")
      .at_least(1);
  m.parameter("step", &IntervalPls::step, "Between the windows' starts; none means their width.")
      .at_least(1);
  m.parameter("max_intervals", &IntervalPls::max_intervals,
              "The most to keep. One gives the paper's selection.")
      .at_least(1);
  Selector::declare(m, "The full spectrum's RMSECV over that of this channel's best interval.");
  m.state("interval_starts", &IntervalPls::starts, {"intervals"}, "Each one's first channel.");
  m.state("interval_ends", &IntervalPls::ends, {"intervals"}, "The channel after its last.");
  m.state("interval_rmse", &IntervalPls::interval_rmse, {"intervals"}, "Its RMSECV alone.");
  m.state("full_rmse", &IntervalPls::full_rmse, {}, "RMSECV of the full spectrum.");

  Declaration<BackwardIntervalPls> back(registry, "bipls_select", "BackwardIntervalPLS",
                                        Kind::kSelector);
  back.describe(
      "Backward interval PLS: drops the interval whose absence gives the lowest RMSECV, again and "
      "again, and returns the best step.",
      "Leardi and Nørgaard (2004)");
  back.info.example = {{"n_intervals", 8}};
  BackwardIntervalPls::declare_components(back);
  back.parameter("n_intervals", &BackwardIntervalPls::n_intervals, kIntervalsHelp).at_least(1);
  back.parameter("min_intervals", &BackwardIntervalPls::min_intervals, "Where to stop.")
      .at_least(1);
  Selector::declare(back);
  back.state("interval_edges", &BackwardIntervalPls::edges, {"edges"}, kEdgesHelp);
}

}  // namespace overtone
