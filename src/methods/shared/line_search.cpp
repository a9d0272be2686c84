#include "methods/shared/line_search.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace overtone {

double maximise(const std::function<double(double)>& function, double low, double high,
                double tolerance, int points) {
  if (!(low < high)) return low;
  double best = low;
  double most = -INFINITY;
  const auto at = [&](double place) {
    const double value = function(place);
    if (value > most) {
      most = value;
      best = place;
    }
    return value;
  };
  for (int k = 0; k < points; ++k) at(std::lerp(low, high, k / (points - 1.0)));

  const double step = (high - low) / (points - 1);
  low = std::max(low, best - step);
  high = std::min(high, best + step);
  constexpr double kShare = 1 / std::numbers::phi;
  double left = std::lerp(high, low, kShare);
  double right = std::lerp(low, high, kShare);
  for (double at_left = at(left), at_right = at(right); high - low > tolerance;) {
    if (at_left >= at_right) {
      high = right;
      right = left;
      at_right = at_left;
      at_left = at(left = std::lerp(high, low, kShare));
    } else {
      low = left;
      left = right;
      at_left = at_right;
      at_right = at(right = std::lerp(low, high, kShare));
    }
  }
  return best;
}

}  // namespace overtone
