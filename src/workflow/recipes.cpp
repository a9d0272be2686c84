#include "workflow/recipes.h"

#include <algorithm>

#include "core/muted.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "overtone/error.h"
#include "workflow/load_watch.h"

namespace overtone {
namespace {

/// Narrower regions, and SNV over fewer channels, leave too little to model.
constexpr Index kFewestChannels = 8;
/// Both together, of the search's longest window.
constexpr Index kWidestEdges = 30;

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

}  // namespace

Preparation::Preparation(const Context& context, Pipeline steps, bool own, Inputs inputs, Span axis,
                         bool with_regions, Index most_components)
    : steps_(std::move(steps)), own_(own), inputs_(std::move(inputs)) {
  const Indices rows = index_range(0, own ? 1 : inputs_.X().rows);
  Origins origins = originals(rows);
  const LoadWatch watch(context);
  OwnedInputs training = steps_.fit_transform(watch.context(), {inputs_, rows}, origins);
  fills_machine_ = watch.fills_machine();
  width_ = training.view().X().cols;
  const auto kind_of = [](const std::unique_ptr<Step>& step) { return step->info().kind; };
  if (std::ranges::count(steps_.steps(), Kind::kSelector, kind_of) > 0)
    selected_ = std::move(training);
  std::vector<bool> kept(rows.size(), false);
  for (const Origin origin : origins) kept[origin.row] = kept[origin.row] || !origin.copy;
  std::ranges::copy_if(rows, std::back_inserter(left_out_), [&](Index i) { return !kept[i]; });

  axis_ = steps_.output_axis(axis);
  const bool channels = !steps_.output_axis(axis_or_places({}, inputs_.X().cols)).empty();
  regions_ = list_regions(width_);
  if (!with_regions || !channels) regions_.resize(1);

  LinearModel probe{Vector(width_, 0.0)};
  start_ = steps_.part(0, steps_.fold_into(probe));
  // A smoother's edges repeat one polynomial. The fit cannot tell that from faint structure, since
  // it does not know how large the spectra were before a derivative.
  for (Region& region : regions_) {
    const bool at_edge = region.first == 0 || region.last == width_;
    if (at_edge && start_.size() < steps_.size() && !selected_ &&
        region.last - region.first < most_components + kWidestEdges)
      region.rank = rank_of(region, most_components);
  }
}

LinearModel Preparation::on_start(LinearModel model) const {
  for (Index i = steps_.size(); i > start_.size(); --i)
    model = *fold(*steps_.steps()[i - 1], model);
  return model;
}

Index Preparation::rank_of(Region region, Index most) const {
  const VectorOps ops({});
  std::vector<Vector> basis;
  for (Index j = region.first; j < region.last && std::ssize(basis) < most; ++j) {
    LinearModel channel{Vector(width_, 0.0)};
    channel.coefficients[j] = 1;
    Vector taps = on_start(std::move(channel)).coefficients;
    const double size = length_of(taps);
    for (int pass = 0; pass < 2; ++pass) {
      for (const Vector& known : basis) ops.add(-ops.dot(known, taps), known, taps.data());
    }
    if (length_of(taps) > 1e-10 * size) basis.push_back(unit(std::move(taps)));
  }
  return std::ssize(basis);
}

OwnedInputs Preparation::training_set(const Context& context) const {
  const Indices rows = index_range(0, (selected_ ? selected_->view() : inputs_).X().rows);
  if (selected_) return {selected_->view(), rows};
  return steps_.fresh_copy().fit_transform(Muted(context).context(), {inputs_, rows});
}

bool Preparation::suits_local_models() const {
  const std::string line = steps_.line();
  return !own_ || line.find("savgol") == std::string::npos ||
         line.ends_with("savgol(window_length=15, deriv=1)");
}

LinearModel Preparation::fold_back(const PlsFit& fit, Index components, Region region,
                                   Index response) const {
  const Matrix coefficients = fit.coefficients(components);
  LinearModel model{Vector(width_, 0.0), fit.intercepts(coefficients)[response]};
  std::ranges::copy(coefficients.row(response), model.coefficients.begin() + region.first);
  return on_start(std::move(model));
}

Vector axis_or_places(Span axis, Index channels) {
  if (!axis.empty()) return {axis.begin(), axis.end()};
  const Indices places = index_range(0, channels);
  return {places.begin(), places.end()};
}

Names own_preprocessing(Index channels, bool resample, bool wide) {
  Names lines;
  for (const std::string start : {"", "snv"}) {
    if (!start.empty() && channels < kFewestChannels) break;
    lines.push_back(start);
    for (const Index deriv : {1, 2}) {
      for (const Index window : {7, 15, 31}) {
        if (3 * window > channels) continue;
        lines.push_back(text(start, start.empty() ? "" : " | ", resample ? "resampler | " : "",
                             "savgol(window_length=", window, ", deriv=", deriv, ")"));
      }
    }
  }
  // Not among the usual lines: callers rely on their models needing only the spectrum and its SNV.
  if (wide && channels >= kFewestChannels) lines.emplace_back("detrend(degree=2) | snv");
  return lines;
}

}  // namespace overtone
