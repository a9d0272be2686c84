#pragma once

#include "overtone/value.h"

namespace overtone {

class PendingSpectra;

/// The named matrices that a method is given. It borrows them all.
///
/// Common names: X (samples x channels), y (samples x responses), and the single columns
/// sample_weight, groups and wavelengths. Groups and classes are coded as whole numbers.
/// `target` holds unlabelled spectra of another domain: the channels of X, in any number of rows.
class Inputs {
 public:
  Inputs() = default;
  explicit Inputs(MatrixView spectra) { set("X", spectra); }
  Inputs(MatrixView spectra, MatrixView responses) { set("X", spectra).set("y", responses); }

  Inputs& set(std::string_view name, MatrixView values);
  /// An empty span leaves the input absent.
  Inputs& set(std::string_view name, Span values);
  bool has(std::string_view name) const;
  /// Empty if absent.
  MatrixView get(std::string_view name) const;
  const Names& names() const { return names_; }

  MatrixView X() const { return get("X"); }
  MatrixView y() const { return get("y"); }
  Span sample_weight() const { return column("sample_weight"); }
  Span wavelengths() const { return column("wavelengths"); }
  /// Numbered from zero in order of appearance; empty if absent.
  Indices groups() const;

  /// When y holds class codes, the name of each class.
  Names classes;
  /// Numbers the independent results that a random operation can give from one seed.
  std::uint64_t draw = 0;
  /// For the library's own use. If set, it has the values of X, and X() only their shape.
  const PendingSpectra* pending = nullptr;

 private:
  Span column(std::string_view name) const;

  Names names_;
  std::vector<MatrixView> values_;
};

/// False for the inputs that do not follow the rows of X, and so are not split into folds.
bool has_row_per_sample(std::string_view input);

/// Inputs that own their matrices, such as the training rows of one fold.
class OwnedInputs {
 public:
  /// Copies the given rows of every input that has a row per sample, and the others whole.
  OwnedInputs(const Inputs& source, std::span<const Index> rows);
  /// All the rows. X is not copied, and must outlive the result or be replaced.
  static OwnedInputs borrowing_spectra(const Inputs& source);

  void replace(std::string_view name, Matrix values);
  void remove(std::string_view name);
  /// Removes an input and returns it. Empty if absent.
  Matrix take(std::string_view name);
  Inputs view() const;

 private:
  OwnedInputs() = default;

  Names names_;
  std::vector<Matrix> values_;
  /// In place of the value of X.
  MatrixView borrowed_;
  Names classes_;
};

}  // namespace overtone
