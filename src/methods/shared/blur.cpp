#include "methods/shared/blur.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "methods/shared/convolution.h"

namespace overtone {

double median_spacing(Span axis) {
  Vector gaps;
  for (std::size_t j = 1; j < axis.size(); ++j) gaps.push_back(std::abs(axis[j] - axis[j - 1]));
  return gaps.empty() ? 1 : median(std::move(gaps));
}

void blur(Copy& copy, Span x, Span taps, Index first, Index count, double* out) {
  const Index p = std::ssize(x);
  const Index half = std::ssize(taps) / 2;
  const auto near_an_end = [&](Index begin, Index end) {
    if (begin == end) return;
    const Index length = end - begin + 2 * half;
    double* padded = copy.scratch(length);
    for (Index t = 0; t < length; ++t)
      padded[t] = x[source_of(begin - half + t, p, Edge::kReflect)];
    copy.ops.slide(Span(padded, length), taps, out + (begin - first));
  };
  // An end takes at least a whole vector's channels, which is quicker than fewer.
  const Index margin = std::max<Index>(half, 8);
  const Index last = first + count;
  const Index begin = std::clamp(margin, first, last);
  const Index end = std::clamp(p - margin, begin, last);
  near_an_end(first, begin);
  if (begin < end) {
    copy.ops.slide(x.subspan(begin - half, end - begin + 2 * half), taps, out + (begin - first));
  }
  near_an_end(end, last);
}

}  // namespace overtone
