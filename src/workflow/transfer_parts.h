#pragma once

#include "overtone/pipeline.h"
#include "overtone/transfer.h"
#include "workflow/held_out_sizes.h"

namespace overtone {

/// Makes a second instrument's spectra, once they are on the first's axis, look like the first's.
struct Standardisation {
  /// Added to each spectrum; may be empty.
  Vector offset;
  /// May be null.
  std::shared_ptr<const Step> step;

  Matrix apply(const Context& context, MatrixView spectra) const;
};

struct TransferredCalibration::Parts {
  Calibration primary;
  Index n_features = 0;
  Measurement measurement;
  Standardisation standardisation;
  /// Of the line that then corrects the predictions.
  double slope = 1;
  double bias = 0;
  /// The domain is judged after an offset alone, since a map can make any spectrum look familiar.
  Vector domain_offset;
  /// Of the shared samples, held out.
  HeldOutSizes errors;
  HeldOutSizes remoteness;
  Record summary;

  /// Checks the second instrument's spectra, and puts them on the first's axis.
  Matrix on_primary_axis(const Context& context, MatrixView spectra) const;
};

}  // namespace overtone
