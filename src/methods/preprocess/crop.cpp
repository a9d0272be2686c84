#include <algorithm>

#include "methods/shared/channel_subset.h"

namespace overtone {
namespace {

struct Crop final : ChannelSubset {
  Index start = 0;
  std::optional<Index> end;
  Value ranges;

  void learn(const Context& /*context*/, const Inputs& in) override {
    const Index p = in.X().cols;
    const auto place = [&](Index index) {
      return std::clamp<Index>(index < 0 ? index + p : index, 0, p);
    };
    Indices support(p, 0);
    for (Index j = place(start); j < place(end.value_or(p)); ++j) support[j] = 1;
    require(std::ranges::max(support) > 0, "start and end keep none of the ", p, " feature(s)");
    if (!ranges.is_none()) keep_ranges(in.wavelengths(), support);
    keep(std::move(support));
  }

  void keep_ranges(Span axis, Indices& support) const {
    require(!axis.empty(), "ranges are in the units of the axis, so wavelengths must be given");
    const Matrix bounds = ranges.shape().size() == 1
                              ? Matrix(MatrixView::one_row(ranges.as<Vector>()))
                              : ranges.as<Matrix>();
    require(bounds.cols() == 2, "each of the ranges must be a pair of numbers");
    Indices inside(support.size(), 0);
    for (Index r = 0; r < bounds.rows(); ++r) {
      const auto [low, high] = std::minmax(bounds[r][0], bounds[r][1]);
      Index found = 0;
      for (std::size_t j = 0; j < axis.size(); ++j) {
        if (axis[j] >= low && axis[j] <= high) found += inside[j] = support[j];
      }
      require(found > 0, "ranges has ", low, " to ", high,
              ", which keeps no channel of the axis from ", axis.front(), " to ", axis.back());
    }
    require(bounds.rows() > 0, "ranges is empty");
    support = inside;
  }
};

}  // namespace

void declare_crop(Registry& registry) {
  Declaration<Crop> m(registry, "pp_crop", "Crop", Kind::kTransformer);
  m.describe("Keeps a range of channels, by position or by wavelength.");
  m.info.learns = false;
  m.info.example = {{"start", 10}, {"end", 90}};
  m.parameter("start", &Crop::start, "The first channel kept; negative counts from the end.");
  m.parameter("end", &Crop::end, "One past the last, as in a Python slice.");
  m.parameter("ranges", &Crop::ranges, "A closed range of wavelengths to keep, or a list of them.")
      .of_type("numbers|matrix");
  m.uses_axis();
  ChannelSubset::declare(m);
}

}  // namespace overtone
