#include "overtone/band_operator.h"

#include "overtone/error.h"

namespace overtone {

void BandOperator::append(Index count, Index input, Span taps) {
  const Index width = std::ssize(taps);
  require(count > 0 && width > 0 && input >= 0 && input + count + width - 1 <= inputs_,
          "a band reads outside the ", inputs_, " channels of its operator");
  bands_.push_back({static_cast<int>(outputs_), static_cast<int>(count), static_cast<int>(input),
                    static_cast<int>(taps_.size()), static_cast<int>(width)});
  taps_.insert(taps_.end(), taps.begin(), taps.end());
  outputs_ += count;
}

Vector BandOperator::apply(Span spectrum) const {
  Vector out(outputs_, 0.0);
  for (const Band& band : bands_) {
    for (int t = 0; t < band.width; ++t) {
      for (int i = 0; i < band.count; ++i) {
        out[band.output + i] += taps_[band.tap + t] * spectrum[band.input + i + t];
      }
    }
  }
  return out;
}

Vector BandOperator::apply_transposed(Span coefficients) const {
  Vector out(inputs_, 0.0);
  for (const Band& band : bands_) {
    for (int t = 0; t < band.width; ++t) {
      for (int i = 0; i < band.count; ++i) {
        out[band.input + i + t] += taps_[band.tap + t] * coefficients[band.output + i];
      }
    }
  }
  return out;
}

}  // namespace overtone
