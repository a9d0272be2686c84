#include "methods/shared/thresholds.h"

#include <algorithm>
#include <cmath>

#include "core/real.h"

namespace overtone {

double largest_size(Span values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

Vector soft_threshold(Vector values, double cut) {
  for (double& value : values) value -= std::clamp(value, -cut, cut);
  return values;
}

// The running sums of w are a taut string between the ends of those of z, within `penalty` of them
// everywhere (Davies and Kovac 2001). Each straight piece is drawn as far as the tube lets it go.
Vector total_variation_denoised(Span z, double penalty) {
  const Index n = std::ssize(z);
  Vector w(z.begin(), z.end());
  if (penalty == 0) return w;
  // How far the string lies below the running sums at the start of the piece.
  double slack = 0;
  for (Index first = 0; first < n;) {
    double least = -INFINITY;
    double most = INFINITY;
    Index floor_touch = first;
    Index roof_touch = first;
    double rise = slack;
    bool bends_down = true;
    for (Index j = first; j < n; ++j) {
      rise += z[j];
      const double room = j + 1 < n ? penalty : 0;
      const double low = (rise - room) / real(j + 1 - first);
      const double high = (rise + room) / real(j + 1 - first);
      bends_down = low <= most;
      if (!bends_down || high < least) break;
      if (low >= least) {
        least = low;
        floor_touch = j;
      }
      if (high <= most) {
        most = high;
        roof_touch = j;
      }
    }
    const Index last = (bends_down ? floor_touch : roof_touch) + 1;
    std::fill(w.begin() + first, w.begin() + last, bends_down ? least : most);
    slack = bends_down ? penalty : -penalty;
    first = last;
  }
  return w;
}

}  // namespace overtone
