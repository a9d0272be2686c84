#include "overtone/folds.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/random.h"
#include "overtone/error.h"

namespace overtone {
namespace {

void check_indices(std::span<const Index> indices, Index count, Index split, const char* what) {
  for (const Index i : indices) {
    require(i >= 0 && i < count, "split ", split, " names ", what, " ", i, ", but there are ",
            count);
  }
}

}  // namespace

FoldPlan FoldPlan::all_rows(Index rows) { return from_ids(Indices(rows, 0), {Split{}}); }

FoldPlan FoldPlan::from_ids(std::span<const Index> fold_ids) {
  std::vector<Split> splits(code_count(dense_codes(fold_ids)));
  require(splits.size() >= 2, "cross-validation needs at least 2 folds; got ", splits.size());
  for (Index fold = 0; fold < std::ssize(splits); ++fold) splits[fold].held_out = {fold};
  return from_ids(fold_ids, std::move(splits));
}

FoldPlan FoldPlan::from_ids(std::span<const Index> fold_ids, std::vector<Split> splits) {
  FoldPlan plan;
  plan.rows_ = std::ssize(fold_ids);
  plan.fold_of_row_ = dense_codes(fold_ids);
  plan.folds_.resize(code_count(plan.fold_of_row_));
  for (Index i = 0; i < plan.rows_; ++i) plan.folds_[plan.fold_of_row_[i]].push_back(i);
  plan.adopt(std::move(splits));
  return plan;
}

FoldPlan FoldPlan::from_lists(Index rows, std::vector<Split> splits) {
  FoldPlan plan;
  plan.rows_ = rows;
  plan.adopt(std::move(splits));
  return plan;
}

void FoldPlan::adopt(std::vector<Split> splits) {
  splits_ = std::move(splits);
  require(!splits_.empty(), "a fold plan needs at least one split");
  for (Index s = 0; s < size(); ++s) {
    const Split& split = splits_[s];
    check_indices(split.held_out, std::ssize(folds_), s, "fold");
    check_indices(split.train, rows_, s, "row");
    check_indices(split.test, rows_, s, "row");
    require(code_count(dense_codes(split.held_out)) == std::ssize(split.held_out), "split ", s,
            " holds a fold out twice");
    require(train_count(s) > 0, "split ", s, " has no training rows");
    require(split.weights.empty() || split.weights.size() == split.train.size(), "split ", s,
            " has ", split.weights.size(), " weights for ", split.train.size(), " training rows");
    require(std::ranges::all_of(split.weights, [](double w) { return w >= 0 && std::isfinite(w); }),
            "split ", s, " has a weight that is negative or not finite");
    require(split.bins.empty() || std::ssize(split.bins) == part_count(s), "split ", s,
            " needs one bin for each part that it tests");
    for (const Index bin : split.bins) {
      require(bin >= 0, "split ", s, " has a negative bin");
      bin_count_ = std::max(bin_count_, bin + 1);
    }
  }
}

Index FoldPlan::part_count(Index split) const {
  if (is_partition()) return std::ssize(splits_[split].held_out);
  return splits_[split].test.empty() ? 0 : 1;
}

const Indices& FoldPlan::part_rows(Index split, Index part) const {
  return is_partition() ? folds_[splits_[split].held_out[part]] : splits_[split].test;
}

Index FoldPlan::part_bin(Index split, Index part) const {
  return splits_[split].bins.empty() ? 0 : splits_[split].bins[part];
}

Index FoldPlan::train_count(Index split) const {
  return is_partition() ? rows_ - test_count(split) : std::ssize(splits_[split].train);
}

Index FoldPlan::test_count(Index split) const {
  Index count = 0;
  for (Index part = 0; part < part_count(split); ++part)
    count += std::ssize(part_rows(split, part));
  return count;
}

Indices FoldPlan::train_rows(Index split) const {
  if (!is_partition()) return splits_[split].train;
  const Vector weights = train_weights(split, {});
  Indices rows = index_range(0, rows_);
  std::erase_if(rows, [&](Index i) { return weights[i] == 0; });
  return rows;
}

Indices FoldPlan::test_rows(Index split) const {
  Indices rows;
  for (Index part = 0; part < part_count(split); ++part) {
    rows.insert(rows.end(), part_rows(split, part).begin(), part_rows(split, part).end());
  }
  return rows;
}

Indices FoldPlan::untrained_rows(Index split) const {
  if (is_partition()) return test_rows(split);
  std::vector<char> untrained(rows_, 1);
  for (const Index row : splits_[split].train) untrained[row] = 0;
  Indices rows(rows_ + 1);
  Index count = 0;
  for (Index i = 0; i < rows_; ++i) {
    rows[count] = i;
    count += untrained[i];
  }
  rows.resize(count);
  return rows;
}

Vector FoldPlan::train_weights(Index split, Span sample_weight) const {
  const Split& own = splits_[split];
  Vector weights(rows_, is_partition() ? 1.0 : 0.0);
  for (const Index fold : own.held_out) {
    for (const Index i : folds_[fold]) weights[i] = 0;
  }
  for (std::size_t i = 0; !is_partition() && i < own.train.size(); ++i) {
    weights[own.train[i]] += own.weights.empty() ? 1.0 : own.weights[i];
  }
  for (std::size_t i = 0; i < sample_weight.size(); ++i) weights[i] *= sample_weight[i];
  return weights;
}

Indices dense_codes(std::span<const Index> ids) {
  Indices distinct(ids.begin(), ids.end());
  // Most ids are such codes already.
  std::vector<char> seen(ids.size() + 1, 0);
  for (const Index id : ids) seen[id >= 0 && id < std::ssize(ids) ? id : std::ssize(ids)] = 1;
  if (std::ranges::is_sorted(seen, std::greater()) && seen.back() == 0) return distinct;

  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  Indices codes;
  codes.reserve(ids.size());
  for (const Index id : ids)
    codes.push_back(std::ranges::lower_bound(distinct, id) - distinct.begin());
  return codes;
}

Indices codes_by_appearance(std::span<const Index> ids) {
  std::unordered_map<Index, Index> seen;
  Indices codes;
  for (const Index id : ids) codes.push_back(seen.try_emplace(id, std::ssize(seen)).first->second);
  return codes;
}

Index code_count(std::span<const Index> codes) {
  return codes.empty() ? 0 : *std::ranges::max_element(codes) + 1;
}

Index settle_fold_count(Index asked, Index preferred, Index units, const char* unit_name) {
  const Index folds = asked == 0 ? std::clamp<Index>(units, 2, preferred) : asked;
  require(folds >= 2, "cross-validation needs at least 2 folds; got ", folds);
  require(folds <= units, "cannot make ", folds, " folds from ", units, " ", unit_name);
  return folds;
}

Indices deal_folds(std::span<const Index> unit_of_row, std::span<const Index> order, Index folds,
                   std::uint64_t seed) {
  Indices unit_size(order.size(), 0);
  for (const Index unit : unit_of_row) ++unit_size[unit];

  Indices fold_of_unit(order.size());
  Indices load(folds, 0);
  for (Index first = 0; first < std::ssize(order); first += folds) {
    const auto run = order.subspan(first, std::min(folds, std::ssize(order) - first));
    // The largest units go to the emptiest folds; chance settles the ties.
    Indices units(run.begin(), run.end());
    Indices targets = Random(seed, first).permutation(folds);
    std::ranges::stable_sort(units, {}, [&](Index unit) { return -unit_size[unit]; });
    std::ranges::stable_sort(targets, {}, [&](Index fold) { return load[fold]; });
    for (std::size_t i = 0; i < units.size(); ++i) {
      fold_of_unit[units[i]] = targets[i];
      load[targets[i]] += unit_size[units[i]];
    }
  }

  Indices fold_ids;
  for (const Index unit : unit_of_row) fold_ids.push_back(fold_of_unit[unit]);
  return fold_ids;
}

Indices random_folds(Index rows, std::span<const Index> groups, Index folds, std::uint64_t seed) {
  const Indices units = groups.empty() ? index_range(0, rows) : codes_by_appearance(groups);
  const Index count = code_count(units);
  folds = settle_fold_count(folds, 5, count, groups.empty() ? "sample(s)" : "group(s)");
  return deal_folds(units, Random(seed, 0, 1).permutation(count), folds, seed);
}

}  // namespace overtone
