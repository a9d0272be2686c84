#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// A run of outputs that share one kernel:
/// out[output + i] = sum over t of taps[tap + t] * in[input + i + t], for i < count.
struct Band {
  int output;
  int count;
  int input;
  int tap;
  int width;
};

/// A linear map of spectra: a filter with its edge rows, a crop, a resampling.
class BandOperator {
 public:
  BandOperator() = default;
  explicit BandOperator(Index inputs) : inputs_(inputs) {}
  /// Appends `count` outputs; the first reads from channel `input` on, the next one further.
  void append(Index count, Index input, Span taps);

  Index inputs() const { return inputs_; }
  Index outputs() const { return outputs_; }
  const std::vector<Band>& bands() const { return bands_; }
  const Vector& taps() const { return taps_; }

  Vector apply(Span spectrum) const;
  /// Turns coefficients on the output into coefficients on the input.
  Vector apply_transposed(Span coefficients) const;

 private:
  Index inputs_ = 0;
  Index outputs_ = 0;
  std::vector<Band> bands_;
  Vector taps_;
};

}  // namespace overtone
