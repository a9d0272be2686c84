#pragma once

// Means and cross-products of tables that come a chunk at a time.

#include "overtone/context.h"
#include "overtone/inputs.h"

namespace overtone {

/// The count, mean and scatter matrix of some rows.
///
/// The scatter is kept as a factor D, with D'D the centred cross-products, and updated by
/// reflections. Squaring the rows would lose all below 1e-8 of their size, which is where late
/// components and derivatives lie.
class RowMoments {
 public:
  RowMoments() = default;
  explicit RowMoments(Matrix rows);

  void merge(const RowMoments& other);
  Index count() const { return count_; }
  /// One more than the factor has. Weighted equally, they have these moments.
  Matrix equivalent_rows() const;

  Value store() const;
  static RowMoments restore(const Value& stored);

 private:
  Index width() const { return std::ssize(mean_); }
  bool is_triangular() const { return factor_.rows() < count_ - 1; }

  Index count_ = 0;
  Vector mean_;
  /// count - 1 rows, or an upper triangle once merging has made them more than the width.
  Matrix factor_;
};

/// A few weighted rows on which every fit and every sum of squared errors of a linear model, after
/// any linear steps, is what it is on the whole table.
struct Condensed {
  Matrix x;
  Matrix y;
  Vector weights;
  Indices fold_ids;

  Inputs inputs() const { return Inputs(x, y).set("sample_weight", weights); }
};

/// The moments of [X y] in each fold.
class FoldMoments {
 public:
  FoldMoments(Index folds, Index responses) : folds_(folds), responses_(responses) {}

  /// The ids count from zero.
  void add(const Context& context, MatrixView x, MatrixView y, std::span<const Index> fold_ids);
  void merge(const Context& context, const FoldMoments& other);
  Condensed condensed() const;

  Value store() const;
  static FoldMoments restore(const Value& stored);

 private:
  std::vector<RowMoments> folds_;
  Index responses_;
};

/// The rows that have each id.
std::vector<Indices> rows_by_fold(std::span<const Index> fold_ids, Index folds);

}  // namespace overtone
