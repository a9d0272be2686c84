#pragma once

#include "overtone/inputs.h"

namespace overtone {

/// The classes that a single column of whole numbers names.
struct Classes {
  explicit Classes(const Inputs& inputs);

  /// The distinct values of y, ascending, and each row's place among them.
  Indices values;
  Indices codes;

  /// rows x classes, with a one in each row.
  Matrix indicators() const;
  /// The rows of each class, ascending.
  std::vector<Indices> members() const;
  /// For messages: the name that the inputs have for class k, or else its value.
  std::string name(const Inputs& inputs, Index k) const;
};

/// Refuses, by name, a class that lies within a single group, or is a single row: the fold that
/// tests it would have nothing to learn it from. Does nothing unless y holds classes.
void check_classes_can_be_split(const Inputs& inputs);

}  // namespace overtone
