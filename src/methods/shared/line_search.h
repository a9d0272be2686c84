#pragma once

#include <functional>

namespace overtone {

/// Where in [low, high] the function is largest: the best of an even grid of `points`, ends
/// included, refined by golden sections to `tolerance`. Equal ends are returned at once.
double maximise(const std::function<double(double)>& function, double low, double high,
                double tolerance, int points = 11);

}  // namespace overtone
