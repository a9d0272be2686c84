#include "methods/shared/channel_subset.h"

#include <algorithm>
#include <array>

#include "engine/rows.h"

namespace overtone {

Matrix ChannelSubset::transform(const Context& context, const Inputs& in) const {
  return apply_to_spectra(context, *linear_operator(), in.X());
}

Vector ChannelSubset::output_axis(Span axis) const { return linear_operator()->apply(axis); }

std::optional<BandOperator> ChannelSubset::linear_operator() const {
  BandOperator map(std::ssize(support_));
  const auto kept = [](Index flag) { return flag != 0; };
  for (auto last = support_.begin();;) {
    const auto first = std::find_if(last, support_.end(), kept);
    if (first == support_.end()) return map;
    last = std::find_if_not(first, support_.end(), kept);
    map.append(last - first, first - support_.begin(), std::array{1.0});
  }
}

void ChannelSubset::finish_loading() {
  require(linear_operator()->outputs() > 0, "keeps no channel");
}

}  // namespace overtone
