#pragma once

#include <string_view>

#include "overtone/band_operator.h"

namespace overtone {

/// What lies beyond the ends of a b c, as in scipy.ndimage: a a|a b c, b a|a b c, c b|a b c, zeros.
enum class Edge { kNearest, kReflect, kMirror, kConstant };
/// From "nearest", "reflect", "mirror" or "constant".
Edge edge_named(std::string_view mode);

/// The channel whose value stands at a place that may lie beyond the ends; negative for a zero.
inline Index source_of(Index place, Index channels, Edge edge) {
  if (place >= 0 && place < channels) return place;
  if (edge == Edge::kConstant) return -1;
  if (edge == Edge::kNearest || channels == 1) return place < 0 ? 0 : channels - 1;
  const Index repeated = edge == Edge::kReflect ? 1 : 0;
  const Index period = 2 * (channels - 1 + repeated);
  Index phase = place < 0 ? -place - repeated : place;
  // Division is slow, and only a kernel longer than the spectrum needs it.
  if (phase >= period) phase %= period;
  return phase < channels ? phase : period - repeated - phase;
}

/// out[j] = sum over t of taps[t] * x[j + t - taps.size() / 2], for each of the channels. The
/// kernel may be longer than the spectrum. Refuses one whose edge rows would fill the memory.
BandOperator kernel_operator(Index channels, Span taps, Edge edge);

/// Row m of the square `taps` gives output m of a window from its channels. The middle row slides
/// along the spectrum, and the others serve at its ends.
BandOperator window_operator(Index channels, MatrixView taps);

/// A Gaussian of unit sum, cut at floor(truncate * sigma + 0.5) channels from its centre, or the
/// taps that give its first or second derivative. A sigma of zero gives the identity.
Vector gaussian_taps(double sigma, double truncate = 4, Index order = 0);

}  // namespace overtone
