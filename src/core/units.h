#pragma once

#include "overtone/inputs.h"

namespace overtone {

/// What a split must keep whole: the groups if there are any, and otherwise single rows.
struct Units {
  explicit Units(const Inputs& inputs);
  /// From codes that count from zero.
  Units(Indices codes, const char* name);

  /// The mean row of each unit.
  Matrix means(MatrixView values) const;
  /// The median of each column in each unit.
  Matrix medians(MatrixView values) const;
  /// The most frequent code in each unit, and the lowest of several.
  Indices modes(std::span<const Index> codes) const;
  /// The rows of each unit, ascending.
  std::vector<Indices> members() const;
  /// How many independent samples the rows are worth, given how alike `values` are within a unit
  /// (Kish's design effect). It lies between the counts of units and of rows.
  double independent_count(Span values) const;
  Index count() const { return std::ssize(sizes); }

  Indices of_row;
  Indices sizes;
  /// For messages.
  const char* name;
};

}  // namespace overtone
