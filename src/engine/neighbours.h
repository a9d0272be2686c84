#pragma once

// Exact nearest neighbours by Euclidean distance. Distances come from differences, so equal rows
// give exactly zero. Ties go to the lowest index, and a query's result is the same alone and in any
// batch. Memory is linear in the rows.

#include <memory>

#include "overtone/context.h"

namespace overtone {

struct Neighbours {
  /// queries x k, nearest first. These are distances, not their squares.
  Matrix distances;
  /// The reference rows that they lead to, laid out alike.
  Indices rows;

  std::span<const Index> of(Index query) const {
    return std::span(rows).subspan(query * distances.cols(), distances.cols());
  }
};

/// For each query, the k nearest rows of the reference.
Neighbours nearest_rows(const Context& context, MatrixView reference, MatrixView queries, Index k);
/// For each row, the k nearest of the other rows.
Neighbours nearest_other_rows(const Context& context, MatrixView rows, Index k);

/// The rows of a matrix that have not been removed, for searches made one at a time.
class RemainingRows {
 public:
  /// x must outlive it. It plans for about this many searches.
  RemainingRows(const Context& context, MatrixView x, Index searches);
  ~RemainingRows();

  Index size() const;
  void remove(Index row);
  /// The k that are nearest to any row of x, nearest first. As many must remain.
  Indices nearest(Index row, Index k) const;

 private:
  struct Search;
  std::unique_ptr<Search> search_;
};

}  // namespace overtone
