#pragma once

#include <memory>

#include "core/units.h"
#include "engine/latent_space.h"
#include "workflow/held_out_sizes.h"

namespace overtone {

/// Where a calibration has been tested: a model of its spectra, and how far held-out ones lay from
/// it.
class Domain {
 public:
  Domain() = default;
  Domain(LatentSpace space, const Distances& held_out, const Units& units);

  Distances distances(const Context& context, MatrixView spectra) const {
    return packed_->projection.suits(context) ? packed_->distances(context, spectra)
                                              : space_.distances(context, spectra);
  }
  /// T2 and Q as one figure, so that a single limit gives the two together the stated false-alarm
  /// rate.
  double remoteness(double t2, double q) const { return std::max(t2 / t2_unit_, q / q_unit_); }
  double limit(double level) const { return remoteness_.limit(level, 2); }
  double t2_at(double remoteness) const { return remoteness * t2_unit_; }
  double q_at(double remoteness) const { return remoteness * q_unit_; }
  /// The root of one plus a sample's leverage, to which its error is taken to be proportional.
  double error_factor(double t2) const;

  Record store() const;
  static Domain restore(const Record& stored, ShapeChecker& shapes);

 private:
  LatentSpace space_;
  std::shared_ptr<const PackedSpace> packed_;
  double t2_unit_ = 1;
  double q_unit_ = 1;
  HeldOutSizes remoteness_;
};

}  // namespace overtone
