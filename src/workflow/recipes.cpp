#include "workflow/recipes.h"

#include <algorithm>

#include "core/axis.h"
#include "core/parallel.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// Narrower regions, and SNV over fewer channels, leave too little to model.
constexpr Index kFewestChannels = 8;

/// Fits a step that learns only the width and axis of its input.
std::unique_ptr<Step> shaped(std::unique_ptr<Step> step, Index channels, Span axis) {
  const Matrix blank(1, channels);
  step->fit({}, Inputs(blank).set("wavelengths", axis));
  return step;
}

}  // namespace

Preparation::Preparation(bool snv, Index deriv, Index window, Index channels, Span axis)
    : snv_(snv),
      deriv_(deriv),
      window_(window),
      channels_(channels),
      axis_(axis.begin(), axis.end()) {
  if (deriv == 0) return;
  if (!axis.empty() && !even_step(axis)) {
    axis_ = evened(axis);
    maps_.push_back(interpolation(axis, axis_));
  }
  // Per channel, not per unit of the axis: PLS is indifferent to the factor, and no unit overflows.
  const Record settings{{"window_length", window}, {"polyorder", 2}, {"deriv", deriv}};
  maps_.push_back(*shaped(create("pp_savgol", settings), channels, {})->linear_operator());
}

Pipeline Preparation::start() const {
  Pipeline steps;
  if (snv_) steps.add(shaped(create("pp_snv"), channels_, {}));
  return steps;
}

MatrixView Preparation::apply(const Context& context, MatrixView x, Matrix& buffer) const {
  if (!snv_ && maps_.empty()) return x;
  if (buffer.empty()) buffer = Matrix::unset(x.rows, x.cols);
  const Pipeline steps = start();
  parallel_ranges(context, x.rows, ceil_div(row_grain(x.cols), 8), [&](Index first, Index last) {
    Matrix block = steps.transform(context, x.row_range(first, last - first));
    for (const BandOperator& map : maps_) block = apply_rows(context, map, block);
    std::copy_n(block.data(), block.size(), buffer[first]);
  });
  return buffer;
}

Vector Preparation::fold_back(Span coefficients, Region region) const {
  Vector out(channels_, 0.0);
  std::ranges::copy(coefficients, out.begin() + region.first);
  for (auto map = maps_.rbegin(); map != maps_.rend(); ++map) out = map->apply_transposed(out);
  return out;
}

std::vector<Preparation> list_preparations(Index channels, Span axis) {
  std::vector<Preparation> out;
  for (const bool snv : {false, true}) {
    if (snv && channels < kFewestChannels) break;
    out.emplace_back(snv, 0, 0, channels, axis);
    for (const Index deriv : {1, 2}) {
      for (const Index window : {7, 15, 31}) {
        if (3 * window <= channels) out.emplace_back(snv, deriv, window, channels, axis);
      }
    }
  }
  return out;
}

std::vector<Region> list_regions(Index channels) {
  std::vector<Region> out{{0, channels}};
  for (const Index quarters : {2, 1}) {
    if (channels * quarters / 4 < kFewestChannels) break;
    for (Index first = 0; first + quarters <= 4; ++first) {
      out.push_back({channels * first / 4, channels * (first + quarters) / 4});
    }
  }
  return out;
}

}  // namespace overtone
