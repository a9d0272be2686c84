#pragma once

// The linear search of `calibrate`, for spectra that are only ever seen a chunk at a time.

#include "engine/fold_moments.h"
#include "workflow/calibration_evidence.h"

namespace overtone {

/// Refuses steps that learn.
void check_fixed(const Pipeline& steps);

/// The caller makes three passes over the spectra, in chunks and on any machines: for their
/// fingerprints, for the moments that `fit` takes, and for the held-out results that `finish`
/// takes.
class ChunkedSearch {
 public:
  /// X holds only the first spectrum. y, any groups and the fingerprints cover them all.
  ChunkedSearch(const Context& context, const Inputs& inputs, std::span<const Index> fingerprints,
                CalibrationOptions options);
  ChunkedSearch(const ChunkedSearch&) = delete;
  ChunkedSearch& operator=(const ChunkedSearch&) = delete;

  const Indices& fold_ids() const { return plan_.fold_ids()[0]; }
  /// The distinct runs of steps that the recipes begin with, up to their last non-linear one.
  const std::vector<const Pipeline*>& starts() const { return starts_; }

  /// From the moments after each start. It returns what `hold_out` takes.
  Value fit(const Context& context, std::span<const FoldMoments> moments);

  /// The best recipe is also tried on folds of neighbouring rows.
  Indices blocked_ids() const;
  const Recipe& best() const;

  /// From `hold_out` of every row, and the moments of the best recipe's channels by `blocked_ids`.
  Calibration finish(const Context& context, MatrixView held, const FoldMoments& blocked) const;

 private:
  /// Adds a preparation's recipes.
  void attempt(const Context& context, const Preparation& preparation, const Condensed& rows);
  OrderEffect blocking(const Context& context, const FoldMoments& blocked) const;

  CalibrationOptions options_;
  Matrix first_;
  Vector y_;
  Vector axis_;
  bool grouped_;
  SearchPlan plan_;
  std::vector<const Pipeline*> starts_;
  /// Without each fold in turn, and last from all the samples.
  std::vector<std::vector<Recipe>> recipes_;
  LatentSpace space_;
};

/// For each spectrum, by the models that never saw its fold: the prediction, that of plain PLS, T2
/// and Q.
Matrix hold_out(const Context& context, const Value& models, MatrixView spectra,
                std::span<const Index> fold_ids);

}  // namespace overtone
