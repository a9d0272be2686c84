#pragma once

#include <optional>

#include "workflow/refitting.h"

namespace overtone {

/// One way to prepare spectra, fitted to all the samples.
class Preparation {
 public:
  /// The steps see `inputs`, which must outlive this. `axis` only places the regions. Any warning
  /// is given here and not again. The search's `own` steps give none, so one row fits them.
  Preparation(const Context& context, Pipeline steps, bool own, Inputs inputs, Span axis,
              bool with_regions, Index most_components);

  const Pipeline& steps() const { return steps_; }
  const Inputs& inputs() const { return inputs_; }
  Index width() const { return width_; }
  /// Of the prepared spectra; empty if there is none.
  const Vector& axis() const { return axis_; }
  /// Local models cost the most, so of the search's own steps only a few lead to them.
  bool suits_local_models() const;
  /// Whether one fit of the steps leaves no room for another beside it.
  bool fills_machine() const { return fills_machine_; }
  /// What the steps made of all the samples as they learned from them.
  OwnedInputs training_set(const Context& context) const;
  /// The rows that its filters drop.
  const Indices& left_out() const { return left_out_; }
  /// The whole axis comes first.
  const std::vector<Region>& regions() const { return regions_; }

  /// The steps up to the last that is not linear.
  const Pipeline& start() const { return start_; }
  /// Turns a model of one region of the result into a model of what `start` gives.
  LinearModel fold_back(const PlsFit& fit, Index components, Region region,
                        Index response = 0) const;

 private:
  LinearModel on_start(LinearModel model) const;
  /// Of the linear steps' map onto a region, counted no further than `most`.
  Index rank_of(Region region, Index most) const;

  Pipeline steps_;
  bool own_;
  Inputs inputs_;
  /// Kept, since a selector's second search is costly, and on another device may end elsewhere.
  std::optional<OwnedInputs> selected_;
  bool fills_machine_ = false;
  Index width_ = 0;
  Vector axis_;
  Indices left_out_;
  std::vector<Region> regions_;
  Pipeline start_;
};

/// The axis, or else the channels counted from zero.
Vector axis_or_places(Span axis, Index channels);

/// The search's own lines. With `resample`, derivatives are taken on an even axis.
Names own_preprocessing(Index channels, bool resample, bool wide);

}  // namespace overtone
