#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// Which rows one fit learns from and which it is tested on.
struct Split {
  /// Folds left out of training and tested, in a plan that partitions the rows.
  Indices held_out;
  /// Explicit rows, in a plan that does not. A training row may repeat.
  Indices train;
  Indices test;
  /// One per entry of `train`; empty means ones.
  Vector weights;
  /// For each tested part (a held-out fold, or `test`), the bin that its errors are pooled in.
  /// Empty means bin zero.
  Indices bins;
};

/// A list of splits of the same rows: folds, repeats, bootstraps or neighbourhoods.
class FoldPlan {
 public:
  FoldPlan() = default;
  /// One split that trains on every row and tests none.
  static FoldPlan all_rows(Index rows);
  /// Holds out each fold in turn. Folds are numbered by ascending id.
  static FoldPlan from_ids(std::span<const Index> fold_ids);
  /// The same partition, with splits that name the folds they hold out.
  static FoldPlan from_ids(std::span<const Index> fold_ids, std::vector<Split> splits);
  /// Splits that list their rows.
  static FoldPlan from_lists(Index rows, std::vector<Split> splits);

  Index rows() const { return rows_; }
  Index size() const { return std::ssize(splits_); }
  const Split& operator[](Index split) const { return splits_[split]; }
  bool is_partition() const { return !folds_.empty(); }
  /// The rows of each fold of a partition.
  const std::vector<Indices>& folds() const { return folds_; }
  const Indices& fold_of_row() const { return fold_of_row_; }

  Index part_count(Index split) const;
  const Indices& part_rows(Index split, Index part) const;
  Index part_bin(Index split, Index part) const;
  Index bin_count() const { return bin_count_; }

  Index train_count(Index split) const;
  Index test_count(Index split) const;
  Indices train_rows(Index split) const;
  Indices test_rows(Index split) const;
  /// The rows that are not trained on: a partition's test rows, or those missing from `train`.
  Indices untrained_rows(Index split) const;
  /// Each row's weight in training, times `sample_weight` unless that is empty.
  Vector train_weights(Index split, Span sample_weight) const;

 private:
  void adopt(std::vector<Split> splits);

  Index rows_ = 0;
  Index bin_count_ = 1;
  Indices fold_of_row_;
  std::vector<Indices> folds_;
  std::vector<Split> splits_;
};

/// Renumbers ids as 0, 1, 2... in ascending order.
Indices dense_codes(std::span<const Index> ids);
/// Renumbers ids as 0, 1, 2... in order of first appearance.
Indices codes_by_appearance(std::span<const Index> ids);
/// One more than the largest code.
Index code_count(std::span<const Index> codes);

/// The fold count to use for `units` samples or groups. Zero asks for `preferred`, or fewer if
/// the set is small; an impossible explicit count is refused.
Index settle_fold_count(Index asked, Index preferred, Index units, const char* unit_name);

/// Deals the units, taken in `order`, to folds of near-equal row counts. Every run of `folds`
/// units is spread over all folds at random, so an order by response gives stratified folds.
Indices deal_folds(std::span<const Index> unit_of_row, std::span<const Index> order, Index folds,
                   std::uint64_t seed);

/// Random folds that keep groups together. `groups` may be empty.
Indices random_folds(Index rows, std::span<const Index> groups, Index folds, std::uint64_t seed);

}  // namespace overtone
