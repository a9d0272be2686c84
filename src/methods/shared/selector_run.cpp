#include "methods/shared/selector_run.h"

#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "overtone/error.h"

namespace overtone {
namespace {

enum Stream : std::uint64_t { kSearch = 1, kRows = 2 };

Subset joined_groups(std::span<const Subset> groups) {
  Subset all;
  for (const Subset& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

/// An elimination goes on with only the remaining channels, so it costs less as they dwindle.
SubsetScorer::Load elimination_load(std::span<const Subset> groups, Index steps) {
  SubsetScorer::Load load{.subsets = real(steps) * (real(std::ssize(groups)) - real(steps) / 2),
                          .calls = steps,
                          .within = joined_groups(groups)};
  if (load.within.size() == groups.size()) return load;
  load.interval_edges = {0};
  for (const Subset& group : groups)
    load.interval_edges.push_back(load.interval_edges.back() + std::ssize(group));
  return load;
}

}  // namespace

Indices descending_order(Span scores) {
  Vector negated(scores.begin(), scores.end());
  for (double& score : negated) score = -score;
  return ascending_order(negated);
}

Subset highest(Span scores, Index count) {
  Subset places = column_range(0, std::ssize(scores));
  count = std::min(count, std::ssize(scores));
  std::nth_element(places.begin(), places.begin() + count, places.end(), [&](int a, int b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  });
  places.resize(count);
  std::ranges::sort(places);
  return places;
}

Subset reaching(Span scores, double threshold) {
  Subset places = column_range(0, std::ssize(scores));
  std::erase_if(places, [&](int j) { return scores[j] < threshold; });
  return places;
}

Subset entries(const Subset& subset, const Subset& places) {
  Subset out = places;
  for (int& place : out) place = subset[place];
  return out;
}

std::vector<Subset> singles(const Subset& subset) {
  std::vector<Subset> groups(subset.size());
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = {subset[i]};
  return groups;
}

std::vector<Subset> groups_between(const Indices& edges) {
  std::vector<Subset> groups(edges.size() - 1);
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = column_range(edges[i], edges[i + 1]);
  return groups;
}

Index channel_count(const char* name, std::optional<Index> given, Index usual, Index channels) {
  require(given.value_or(0) <= channels, name, " must be at most the ", channels,
          " feature(s) of X; got ", given.value_or(0));
  return given.value_or(std::min(usual, channels));
}

Indices interval_edges(Index channels, std::optional<Index> count) {
  const Index intervals = channel_count("n_intervals", count, 20, channels);
  Indices edges = index_range(0, intervals + 1);
  for (Index& i : edges) i = i * (channels / intervals) + std::min(i, channels % intervals);
  return edges;
}

SelectorRun::SelectorRun(const Context& context, const Inputs& in, const PlsProblem& settings,
                         Indices folds)
    : context(context),
      x(settings.x),
      y(settings.y),
      components(settings.components),
      units(in),
      fold_ids(std::move(folds)),
      counts(x.cols),
      scorer(context, settings, fold_ids, counts),
      standardised_(settings.autoscale_x) {}

Random SelectorRun::random(Index item, Index draw) const {
  return {context.seed, static_cast<std::uint64_t>(item), static_cast<std::uint64_t>(draw),
          kSearch};
}

Indices SelectorRun::draw_rows(double share, Index item, Index draw) const {
  const Index all = units.count();
  const Index count =
      std::min(std::max<Index>(std::llround(share * real(all)), 2), share < 1 ? all - 1 : all);
  // Those left out are usually the fewer.
  std::vector<char> out(all, 0);
  for (const Index unit : Random(context.seed, item, draw, kRows).sample(all, all - count))
    out[unit] = 1;
  Indices rows(x.rows + 1);
  Index kept = 0;
  for (Index i = 0; i < x.rows; ++i) {
    rows[kept] = i;
    kept += 1 - out[units.of_row[i]];
  }
  rows.resize(kept);
  return rows;
}

Index SelectorRun::settle_components(std::optional<Index> given) {
  if (!given) return scorer.score(column_range(0, x.cols)).components;
  const Index most = std::min(x.cols, x.rows - 1);
  require(*given <= most, "n_components must be at most ", most, " for ", x.rows, " samples of ",
          x.cols, " feature(s); got ", *given);
  return *given;
}

PlsFit SelectorRun::fit_all(Index count) {
  counts.add(x.cols, 1);
  return std::move(fit_pls(context, {.x = x,
                                     .y = y,
                                     .plan = FoldPlan::all_rows(x.rows),
                                     .components = count,
                                     .responses = y.cols,
                                     .autoscale_x = standardised_})[0]);
}

Subset SelectorRun::best_prefix(std::span<const Subset> groups, Progress progress) {
  std::vector<bool> seen(x.cols, false);
  std::vector<Subset> additions;
  for (Subset group : groups) {
    std::erase_if(group, [&](int j) { return seen[j]; });
    for (const int j : group) seen[j] = true;
    if (!group.empty()) additions.push_back(std::move(group));
  }
  scorer.expect({.subsets = real(std::ssize(additions))});
  const std::vector<Score> scores = scorer.score_growing(additions, progress);
  Subset prefix;
  Subset best;
  for (Index i = 0, winner = lowest(scores); i < std::ssize(scores); ++i) {
    prefix = united(prefix, additions[i]);
    history.add(prefix, scores[i], SelectionHistory::kRanking);
    if (i == winner) best = prefix;
  }
  return best;
}

Subset SelectorRun::cut_ranking(Span scores, std::optional<Index> top_k, Progress progress) {
  if (top_k) return highest(scores, channel_count("top_k", top_k, 0, x.cols));
  const Indices order = descending_order(scores);
  return best_prefix(singles({order.begin(), order.end()}), progress);
}

Subset SelectorRun::eliminate(std::vector<Subset> groups, Index fewest, Until until,
                              Progress progress) {
  const double start = real(std::ssize(groups));
  const auto done = [&](Index left) { return 1 - std::pow(real(left) / start, 2); };
  Subset current = joined_groups(groups);
  Index renewal = 0;
  const auto renew = [&] {
    renewal = std::ssize(current) > 32 ? std::ssize(groups) * 7 / 10 : 0;
    const Index steps = std::ssize(groups) - std::max(renewal, fewest);
    scorer.expect(elimination_load(groups, until == Until::kNoGain ? steps / 2 : steps));
  };
  renew();
  Score score = scorer.score(current);
  history.add(current, score);
  for (Index left = std::ssize(groups); left > fewest; --left) {
    if (left == renewal) renew();
    const std::vector<Score> without = scorer.score_neighbours(
        std::span(&current, 1), groups, progress.part(done(left), done(left - 1)));
    const Index worst = lowest(without);
    if (until == Until::kNoGain && without[worst].rmse >= score.rmse) break;
    score = without[worst];
    groups.erase(groups.begin() + worst);
    current = joined_groups(groups);
    history.add(current, score);
  }
  return current;
}

}  // namespace overtone
