#pragma once

// Widths of a normal law in standard deviations, to the digits that the methods' authors use.

namespace overtone {

/// The median and the mean of the absolute deviations.
inline constexpr double kMedianDeviation = 0.6745;
inline constexpr double kMeanDeviation = 0.7979;
/// The full width at half maximum.
inline constexpr double kFwhmPerSigma = 2.3548200450309493;

}  // namespace overtone
