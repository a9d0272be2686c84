#include "engine/subset_scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"

namespace overtone {
namespace {

constexpr Index kSubsetsAtOnce = 16384;
constexpr Index kBlockColumns = Index{1} << 24;
/// About 16 MB. Once there are more, all are forgotten.
constexpr std::size_t kMostKnown = 1 << 18;

/// The finaliser of SplitMix64 (Steele et al. 2014).
std::uint64_t mixed(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
  x = (x ^ x >> 27) * 0x94D049BB133111EBU;
  return x ^ x >> 31;
}

/// 128 bits, so that no two subsets of any search meet by chance.
std::pair<std::uint64_t, std::uint64_t> fingerprint(const Subset& subset) {
  std::pair<std::uint64_t, std::uint64_t> key;
  for (std::size_t i = 0; i < subset.size();) {
    const int block = subset[i] / 32;
    auto word = static_cast<std::uint64_t>(block) << 32;
    for (; i < subset.size() && subset[i] / 32 == block; ++i) word |= 1U << subset[i] % 32;
    key.first += mixed(word);
    key.second += mixed(~word * 0x9E3779B97F4A7C15U);
  }
  return key;
}

/// Holds out each fold in turn, and then none.
FoldPlan with_all_rows(const Indices& fold_ids) {
  std::vector<Split> splits(code_count(fold_ids) + 1);
  for (Index fold = 0; fold + 1 < std::ssize(splits); ++fold) splits[fold].held_out = {fold};
  return FoldPlan::from_ids(fold_ids, std::move(splits));
}

/// Copies in stretches, since a change is short beside its base.
void toggle(const Subset& base, const Subset& change, Subset& out) {
  out.reserve(base.size() + change.size());
  auto next = base.begin();
  for (const int column : change) {
    const auto place = std::lower_bound(next, base.end(), column);
    out.insert(out.end(), next, place);
    const bool present = place != base.end() && *place == column;
    if (!present) out.push_back(column);
    next = present ? place + 1 : place;
  }
  out.insert(out.end(), next, base.end());
}

}  // namespace

Score best_of(Span curve) {
  // Past the rank a curve is flat, but for rounding.
  const double least = curve[1 + argmin(curve.subspan(1))] * (1 + 1e-13);
  Index count = 1;
  while (curve[count] > least) ++count;
  return {curve[count], count};
}

Index lowest(std::span<const Score> scores) {
  return std::ranges::min_element(scores, {}, &Score::rmse) - scores.begin();
}

Subset column_range(Index first, Index last) {
  Subset columns(last - first);
  std::iota(columns.begin(), columns.end(), static_cast<int>(first));
  return columns;
}

Subset united(const Subset& a, const Subset& b) {
  Subset out(a.size() + b.size());
  out.erase(std::ranges::set_union(a, b, out.begin()).out, out.end());
  return out;
}

Subset differing(const Subset& a, const Subset& b) {
  Subset out(a.size() + b.size());
  out.erase(std::ranges::set_symmetric_difference(a, b, out.begin()).out, out.end());
  return out;
}

void FitCounts::add(Index width, Index fits) {
  __atomic_fetch_add(&counts_[std::min(width, std::ssize(counts_)) - 1], fits, __ATOMIC_RELAXED);
}

SubsetScorer::SubsetScorer(const Context& context, PlsProblem settings, const Indices& fold_ids,
                           FitCounts& counts)
    : context_(context),
      settings_(std::move(settings)),
      folds_(code_count(fold_ids)),
      counts_(counts) {
  settings_.plan = with_all_rows(fold_ids);
  settings_.responses = settings_.y.cols;
  settings_.components = std::min({settings_.components, settings_.x.cols, settings_.x.rows});
}

void SubsetScorer::expect(Load load) {
  batch_.reset();
  load_ = std::move(load);
  place_of_column_.clear();
  if (load_.within.empty() || std::ssize(load_.within) == settings_.x.cols) return;
  narrowed_ = take_columns(settings_.x, Indices(load_.within.begin(), load_.within.end()));
  place_of_column_.assign(settings_.x.cols, -1);
  for (int place = 0; const int column : load_.within) place_of_column_[column] = place++;
}

PlsBatch& SubsetScorer::batch() {
  if (batch_) return *batch_;
  PlsProblem problem = settings_;
  if (!place_of_column_.empty()) problem.x = narrowed_;
  problem.expected_variants = static_cast<Index>(std::clamp(load_.subsets, 1.0, 1e12));
  problem.expected_calls = std::clamp<Index>(load_.calls, 1, problem.expected_variants);
  problem.interval_edges = load_.interval_edges;
  batch_ = std::make_unique<PlsBatch>(context_, std::move(problem));
  return *batch_;
}

void SubsetScorer::narrow(Subset& subset) const {
  if (place_of_column_.empty()) return;
  for (int& column : subset) column = place_of_column_[column];
}

Matrix SubsetScorer::posed_curves(Index count, const PlsBatch::Describe& describe,
                                  Progress progress) {
  Indices widths(count);
  const auto on_folds = [&](Index i, Variant& variant) {
    describe(i, variant);
    variant.last_split = folds_;
    widths[i] = variant.width();
  };
  Matrix out = batch().rmse(count, on_folds, progress);
  for (const Index width : widths) counts_.add(width, folds_);
  return out;
}

Matrix SubsetScorer::curves(Index count, const PlsBatch::Describe& describe) {
  return posed_curves(count,
                      [&](Index i, Variant& variant) {
                        describe(i, variant);
                        narrow(variant.columns);
                      },
                      {});
}

Score SubsetScorer::of_mean() {
  return {posed_curves(1, [](Index, Variant& variant) { variant.columns = {0}; }, {})[0][0], 0};
}

std::vector<Score> SubsetScorer::score(Index count, const Describe& describe, Progress progress) {
  const Index block = std::clamp<Index>(kBlockColumns / settings_.x.cols, 1, kSubsetsAtOnce);
  std::vector<Score> scores(count);
  for (Index start = 0; start < count; start += block) {
    const Index size = std::min(block, count - start);
    std::vector<Subset> subsets(size);
    std::vector<Key> keys(size);
    parallel_ranges(context_, size, row_grain(2 * settings_.x.cols), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        describe(start + i, subsets[i]);
        keys[i] = fingerprint(subsets[i]);
      }
    });
    score_block(subsets, keys, &scores[start],
                progress.part(real(start) / real(count), real(start + size) / real(count)));
  }
  return scores;
}

void SubsetScorer::score_block(std::span<Subset> subsets, std::span<const Key> keys, Score* out,
                               Progress progress) {
  context_.checkpoint();
  if (known_.size() > kMostKnown) known_.clear();
  Indices fresh;
  std::vector<Score*> places;
  places.reserve(subsets.size());
  for (Index i = 0; i < std::ssize(subsets); ++i) {
    const auto [entry, added] = known_.try_emplace(keys[i]);
    places.push_back(&entry->second);
    if (added && subsets[i].empty()) entry->second = of_mean();
    if (added && !subsets[i].empty()) fresh.push_back(i);
  }
  const auto describe = [&](Index i, Variant& variant) {
    variant.columns = std::move(subsets[fresh[i]]);
    narrow(variant.columns);
  };
  if (!fresh.empty()) {
    const Matrix errors = posed_curves(std::ssize(fresh), describe, progress);
    for (Index i = 0; i < errors.rows(); ++i) *places[fresh[i]] = best_of(errors.row(i));
  }
  for (const Score* place : places) *out++ = *place;
}

std::vector<Score> SubsetScorer::score(std::span<const Subset> subsets, Progress progress) {
  return score(
      std::ssize(subsets), [&](Index i, Subset& subset) { subset = subsets[i]; }, progress);
}

Score SubsetScorer::score(const Subset& subset) { return score(std::span(&subset, 1))[0]; }

std::vector<Score> SubsetScorer::score_proposals(std::span<std::vector<Subset>> lists,
                                                 const Propose& propose) {
  parallel_ranges(context_, std::ssize(lists), 8, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      lists[i].clear();
      propose(i, lists[i]);
    }
  });
  std::vector<const Subset*> all;
  for (const std::vector<Subset>& list : lists) {
    for (const Subset& subset : list) all.push_back(&subset);
  }
  return score(std::ssize(all), [&](Index i, Subset& subset) { subset = *all[i]; });
}

// These are not remembered: they seldom recur, and a base changes the last bits of a score.
std::vector<Score> SubsetScorer::score_neighbours(std::span<const Subset> bases,
                                                  std::span<const Subset> changes,
                                                  Progress progress) {
  std::vector<Subset> own_bases(bases.begin(), bases.end());
  std::vector<Subset> own_changes(changes.begin(), changes.end());
  for (Subset& base : own_bases) narrow(base);
  for (Subset& change : own_changes) narrow(change);
  const Index each = std::ssize(changes);
  const Index count = std::ssize(bases) * each;
  std::vector<Score> scores(count);
  for (Index start = 0; start < count; start += 4 * kSubsetsAtOnce) {
    const Index size = std::min(4 * kSubsetsAtOnce, count - start);
    const auto describe = [&](Index i, Variant& variant) {
      const Subset& base = own_bases[(start + i) / each];
      const Subset& change = own_changes[(start + i) % each];
      toggle(base, change, variant.columns);
      if (8 * change.size() <= base.size()) variant.base = &base;
      // Any curve starts with the error of the mean.
      if (variant.columns.empty()) variant.columns = {0};
    };
    const Matrix errors = posed_curves(
        size, describe, progress.part(real(start) / real(count), real(start + size) / real(count)));
    for (Index i = 0; i < size; ++i) {
      const bool empty = bases[(start + i) / each] == changes[(start + i) % each];
      scores[start + i] = empty ? Score{errors[i][0], 0} : best_of(errors.row(i));
    }
  }
  return scores;
}

std::vector<Score> SubsetScorer::score_growing(std::span<const Subset> additions,
                                               Progress progress) {
  // A union's base is an earlier one, which lacks at most a few of its columns.
  constexpr std::size_t kMostAdded = 16;
  std::vector<Subset> bases(1);
  std::vector<std::pair<std::size_t, Subset>> unions;
  unions.reserve(additions.size());
  Subset added;
  for (Subset addition : additions) {
    narrow(addition);
    added = united(added, addition);
    if (added.size() > kMostAdded) bases.push_back(united(bases.back(), std::exchange(added, {})));
    unions.emplace_back(bases.size() - 1, added);
  }
  const auto describe = [&](Index i, Variant& variant) {
    const Subset& base = bases[unions[i].first];
    toggle(base, unions[i].second, variant.columns);
    if (8 * kMostAdded <= base.size()) variant.base = &base;
  };
  const Matrix errors = posed_curves(std::ssize(unions), describe, progress);
  std::vector<Score> scores(errors.rows());
  for (Index i = 0; i < errors.rows(); ++i) scores[i] = best_of(errors.row(i));
  return scores;
}

void SubsetScorer::fit(Index count, const PlsBatch::Describe& describe,
                       const std::function<void(Index, PlsFit&)>& collect) {
  const auto on_all_rows = [&](Index i, Variant& variant) {
    describe(i, variant);
    narrow(variant.columns);
    variant.first_split = folds_;
    counts_.add(variant.width(), 1);
  };
  if (count == 0) return;
  batch().run(count, {.models = true}, on_all_rows,
              [&](Index i, Job& job) { collect(i, job.fits[0]); });
}

PlsFit SubsetScorer::fit(Variant variant) {
  PlsFit out;
  variant.last_split = folds_ + 1;
  fit(
      1, [&](Index, Variant& own) { own = variant; },
      [&](Index, PlsFit& own) { out = std::move(own); });
  return out;
}

}  // namespace overtone
