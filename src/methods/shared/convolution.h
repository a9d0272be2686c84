#pragma once

#include <string_view>

#include "overtone/band_operator.h"

namespace overtone {

/// What lies beyond the ends of a b c, as in scipy.ndimage: a a|a b c, b a|a b c, c b|a b c, zeros.
enum class Edge { kNearest, kReflect, kMirror, kConstant };
/// From "nearest", "reflect", "mirror" or "constant".
Edge edge_named(std::string_view mode);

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
