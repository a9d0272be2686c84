#pragma once

#include "overtone/pipeline.h"

namespace overtone {

/// Channels from `first` up to, but not including, `last`.
struct Region {
  Index first;
  Index last;
};

/// One way to prepare spectra: a non-linear start, then linear maps. None of it learns from the
/// samples, so one prepared copy serves every fold.
class Preparation {
 public:
  /// `deriv` is zero for no filter. `axis` is monotonic, or empty.
  Preparation(bool snv, Index deriv, Index window, Index channels, Span axis);

  bool snv() const { return snv_; }
  Index deriv() const { return deriv_; }
  Index window() const { return window_; }
  /// Of the prepared spectra; empty if there is none.
  const Vector& axis() const { return axis_; }

  /// The non-linear start, fitted.
  Pipeline start() const;
  /// The result lies in `buffer`, unless there is nothing to do.
  MatrixView apply(const Context& context, MatrixView x, Matrix& buffer) const;
  /// Turns coefficients on a region of the result into coefficients on what `start` gives.
  Vector fold_back(Span coefficients, Region region) const;

 private:
  bool snv_;
  Index deriv_;
  Index window_;
  Index channels_;
  Vector axis_;
  std::vector<BandOperator> maps_;
};

/// The first of each is plain PLS's: no preparation, and the whole axis.
std::vector<Preparation> list_preparations(Index channels, Span axis);
std::vector<Region> list_regions(Index channels);

}  // namespace overtone
