#pragma once

#include <optional>
#include <string>

#include "overtone/band_operator.h"

namespace overtone {

/// Refuses an axis that has the wrong length or is not finite.
void check_axis(Span axis, Index channels);
bool is_monotonic(Span axis);
/// The signed step of an axis that is even but for rounding; nothing if it is not.
std::optional<double> even_step(Span axis);
/// What a derivative divides by: `delta` if there is one, else the axis's step, else 1. Refuses an
/// uneven axis.
double derivative_step(std::optional<double> delta, Span axis);
/// As many channels, evenly spaced between the same ends.
Vector evened(Span axis);
/// A position lies this share of the way from a channel to the next.
struct Bracket {
  Index left;
  double share;
};
/// On a monotonic axis. Beyond its ends, the share is below 0 or above 1.
Bracket bracket(Span axis, double position);
/// Linear interpolation from one monotonic axis to another that it covers.
BandOperator interpolation(Span from, Span to);
/// How `given` differs from `stored`, in words; nothing if they agree but for rounding.
std::optional<std::string> axis_difference(Span stored, Span given);

}  // namespace overtone
