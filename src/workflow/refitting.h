#pragma once

#include <algorithm>
#include <limits>

#include "engine/pls_batch.h"
#include "overtone/error.h"
#include "overtone/pipeline.h"

namespace overtone {

/// Channels from `first` up to, but not including, `last`.
struct Region {
  Index first;
  Index last;
  /// How many directions linear steps leave in it. Only rounding error lies along any other.
  Index rank = std::numeric_limits<Index>::max();

  /// Makes each curve of this length, from zero components up, keep its value at the rank.
  void level_off(std::span<double> curves, Index length) const {
    for (std::size_t start = 0; rank < length && start < curves.size(); start += length)
      std::ranges::fill(curves.subspan(start + rank, length - rank), double{curves[start + rank]});
  }
  void level_off(Matrix& curves, Index length) const {
    level_off(std::span(curves.data(), curves.size()), length);
  }
};

/// Steps fitted to a split's training rows, and what they make of those and of its test rows.
struct PreparedSplit {
  Pipeline steps;
  OwnedInputs training;
  Origins origins;
  Matrix tested;
};

/// PLS after steps that learn, which gives every split its own spectra.
class Refitting {
 public:
  /// The steps before the first that learns are applied here, once. `settings` is for each PLS fit.
  Refitting(const Context& context, const Inputs& inputs, const Pipeline& steps,
            PlsProblem settings);

  /// Its steps are those from the first that learns.
  PreparedSplit prepare(const Context& context, const FoldPlan& plan, Index split) const;
  /// Fits the steps, and then PLS on each region, to a split's training rows. Returns each
  /// region's predictions: a row for each test row, with responses x (A + 1) columns. Regions are
  /// of `width` channels, and keep their share of the axis if the steps leave another number.
  std::vector<Matrix> predict(const Context& context, const FoldPlan& plan, Index split,
                              const std::vector<Region>& regions, Index width,
                              Index* components_found = nullptr) const;

 private:
  OwnedInputs inputs_;
  Pipeline learning_;
  PlsProblem settings_;
};

/// Says that the refusal was of a fold with so many training rows, not of all the samples.
[[noreturn]] void refuse_in_fold(Index rows, const InvalidInput& error);

/// A row for each spectrum, with responses x (A + 1) predictions, from zero components up.
Matrix prediction_curves(const Context& context, const PlsFit& fit, MatrixView x);

/// A model for each region, on all the rows of `training`.
std::vector<PlsFit> fit_regions(const Context& context, const Inputs& training, PlsProblem settings,
                                const std::vector<Region>& regions);

}  // namespace overtone
