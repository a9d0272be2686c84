#pragma once

#include "core/units.h"
#include "overtone/context.h"
#include "overtone/folds.h"

namespace overtone {

/// A hash of each row, the same on every platform.
Indices fingerprints(const Context& context, MatrixView x);

/// Deals a calibration's samples into folds. The result does not depend on the order of the rows.
class SampleFolds {
 public:
  SampleFolds(const Context& context, const Inputs& inputs);
  /// Without `x`, rows that have one fingerprint count as copies.
  SampleFolds(Units units, MatrixView responses, std::span<const Index> prints, MatrixView x = {});

  /// The groups, joined wherever they share a spectrum, since a copy would vouch for its original.
  /// They are left as given if joining them would make one too large to be held out.
  const Units& units() const { return units_; }
  /// How many rows repeat an earlier spectrum from another group.
  Index copies() const { return copies_; }
  /// A copy and its original, if they were left in different units.
  std::optional<std::pair<Index, Index>> parted_copy() const { return parted_copy_; }
  /// Sixteen hexadecimal digits that follow from the spectra and responses, in any row order.
  std::string data_fingerprint() const;
  /// How many independent samples the responses are worth.
  double independent() const { return independent_; }

  /// So many rows, spread over the range of the response.
  Indices evenly(Index count) const;
  /// Folds that each span the range of the response, or of the classes if y holds indicators.
  Indices stratified(Index folds, std::uint64_t seed) const;
  /// Folds of neighbouring rows.
  Indices blocked(Index folds) const;

 private:
  Units units_;
  Index copies_ = 0;
  std::uint64_t data_print_ = 0;
  std::optional<std::pair<Index, Index>> parted_copy_;
  double independent_ = 0;
  Indices ranked_rows_;
  Indices by_response_;
};

}  // namespace overtone
