#pragma once

#include "overtone/value.h"

namespace overtone {

Names wavelet_names();
/// The scaling filter, whose taps sum to the root of two: PyWavelets' `rec_lo`.
Span scaling_filter(std::string_view wavelet);

}  // namespace overtone
