#include "workflow/search.h"

#include <algorithm>
#include <cmath>

#include "core/axis.h"
#include "core/parallel.h"
#include "core/statistics.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr Index kFewestSamples = 8;
constexpr Index kFewestUnits = 3;
constexpr Index kUsualFolds = 10;
/// Below this many samples, choosing among regions fits noise more often than it helps.
constexpr double kSmallSet = 30;

bool is_small(const SampleFolds& samples) {
  return samples.independent() < kSmallSet || samples.units().count() < kUsualFolds;
}

/// How many preparations to try at once. Those of a small set are too brief to share among threads,
/// and need little memory each. Progress is only reported between such rounds.
Index tried_together(const Context& context, MatrixView x, Index repeats, Index left) {
  const Index threads = context.thread_count();
  const bool small = x.size() <= Index{1} << 19 && repeats <= 5 && context.device != Device::kCuda;
  return small && 4 * left >= threads ? std::min(left, threads) : 1;
}

}  // namespace

Search::Search(const Context& context, const Inputs& inputs, const CalibrationOptions& options)
    : samples_(context, inputs) {
  const double power = options.strategy == "best" ? INFINITY : kBlendPower;
  components_ = std::min(options.max_components, inputs.X().cols);
  plan_folds(context.seed, options, power);
  list_candidates(inputs);
  try_all(context, inputs);

  const Recipe& winner = best();
  double total = 0;
  for (Recipe& recipe : recipes_) {
    total += recipe.weight =
        &recipe == &winner ? 1 : blend_weight(winner.rmse(), recipe.rmse(), 2 * power);
  }
  for (Recipe& recipe : recipes_) recipe.weight /= total;
}

const Recipe& Search::best() const {
  return *std::ranges::min_element(recipes_, {}, &Recipe::rmse);
}

void Search::plan_folds(std::uint64_t seed, const CalibrationOptions& options, double power) {
  const Units& units = samples_.units();
  const Index n = std::ssize(units.of_row);
  require(n - samples_.copies() >= kFewestSamples, "calibration needs at least ", kFewestSamples,
          " different samples; got ", n - samples_.copies());
  require(units.count() >= kFewestUnits, "calibration needs at least ", kFewestUnits,
          " groups; got ", units.count());
  const Index folds = settle_fold_count(options.folds, kUsualFolds, units.count(), units.name);

  const Index wanted = components_;
  for (Index repeat = 0; repeat < options.repeats; ++repeat) {
    repeats_.emplace_back(samples_.stratified(folds, seed + (repeat << 32)), power);
    components_ = std::clamp<Index>(repeats_.back().fewest_training_rows() - 1, 1, components_);
  }
  if (const auto parted = samples_.parted_copy()) {
    notes_.push_back(
        text(samples_.copies(), " spectra are exact copies of one in another group, such as rows ",
             parted->first + 1, " and ", parted->second + 1,
             " (counting from 1). They make the expected error too small; remove them."));
  }
  if (is_small(samples_)) {
    notes_.push_back(text("With only ", units.count(),
                          units.count() < n - samples_.copies() ? " groups" : " samples",
                          " the error estimate is rough. The search was shrunk to the whole axis, ",
                          folds, " folds and at most ", components_, " components."));
  } else if (components_ < wanted) {
    notes_.push_back(text("The folds are large enough for at most ", components_, " components."));
  }
}

void Search::list_candidates(const Inputs& inputs) {
  const Index p = inputs.X().cols;
  Span axis = inputs.wavelengths();
  if (p > 1 && !axis.empty() && !is_monotonic(axis)) {
    notes_.emplace_back(
        "The axis neither rises nor falls throughout, so derivatives take the channels in the "
        "order given.");
    axis = {};
  }
  preparations_ = list_preparations(p, axis);
  if (!axis.empty() && preparations_.back().deriv() > 0 && !even_step(axis)) {
    notes_.emplace_back(
        "The axis is unevenly spaced, so spectra are resampled to an even one before each "
        "derivative. The model does this itself.");
  }
  regions_ = list_regions(p);
  if (is_small(samples_)) regions_.resize(1);
}

void Search::try_all(const Context& context, const Inputs& inputs) {
  const Index total = std::ssize(preparations_);
  recipes_.resize(total * regions_.size());
  std::vector<Matrix> buffers(total);
  for (Index done = 0; done < total;) {
    context.progress("searching", static_cast<double>(done) / static_cast<double>(total));
    std::vector<std::vector<Trial>> trials(
        tried_together(context, inputs.X(), std::ssize(repeats_), total - done));
    parallel_for(context, std::ssize(trials), [&](Index i) {
      const MatrixView x = preparations_[done + i].apply(context, inputs.X(), buffers[i]);
      trials[i] = try_preparation(context, done + i, x, inputs.y());
    });
    for (const std::vector<Trial>& own : trials) {
      for (std::size_t r = 0; r < own.size(); ++r) repeats_[r].take_in(own[r]);
    }
    done += std::ssize(trials);
  }
  context.progress("searching", 1);
}

std::vector<Trial> Search::try_preparation(const Context& context, Index number, MatrixView x,
                                           MatrixView y) {
  const Preparation& preparation = preparations_[number];
  const Index count = std::ssize(regions_);
  std::optional<PlsBatch> batch;
  Matrix squares(count, components_ + 1);
  std::vector<Trial> trials;
  for (const NestedFolds& repeat : repeats_) {
    batch.emplace(
        context, PlsProblem{.x = x,
                            .y = y,
                            .plan = repeat.plan(),
                            .components = components_,
                            .tolerance = kSearchTolerance,
                            .expected_variants = count,
                            .expected_problems = std::ssize(preparations_) * std::ssize(repeats_)});
    const Matrix& own = trials.emplace_back(repeat.try_regions(*batch, regions_)).curves;
    std::transform(own.data(), own.data() + own.size(), squares.data(), squares.data(),
                   std::plus());
  }

  const auto describe = [&](Index r, Variant& variant) {
    variant.use_columns(regions_[r].first, regions_[r].last);
    variant.first_split = variant.last_split - 1;
  };
  batch->run(count, {.models = true}, describe, [&](Index r, const Job& job) {
    Recipe& recipe =
        recipes_[number * count + r] = {.preparation = &preparation, .region = regions_[r]};
    for (const double total : squares.row(r)) {
      recipe.curve.push_back(std::sqrt(total / static_cast<double>(x.rows * std::ssize(repeats_))));
    }
    recipe.components = argmin(recipe.curve);
    const Matrix coefficients = job.fits[0].coefficients(recipe.components);
    recipe.intercept = job.fits[0].intercepts(coefficients)[0];
    recipe.coefficients = preparation.fold_back(coefficients.row(0), regions_[r]);
  });
  return trials;
}

}  // namespace overtone
