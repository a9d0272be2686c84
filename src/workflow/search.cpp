#include "workflow/search.h"

#include <algorithm>
#include <cmath>

#include "core/axis.h"
#include "core/muted.h"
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

/// The fits of a small set are too brief to share among threads, and need little memory each.
bool runs_side_by_side(const Context& context, MatrixView x) {
  return x.size() <= Index{1} << 19 && context.device != Device::kCuda;
}

}  // namespace

Search::Search(const Context& context, const Inputs& inputs, const CalibrationOptions& options)
    : samples_(context, inputs) {
  const double power = options.strategy == "best" ? INFINITY : kBlendPower;
  components_ = std::min(options.max_components, inputs.X().cols);
  plan_folds(context.seed, options, power);
  list_preparations(context, inputs,
                    options.preprocess.empty() ? Names{"usual"} : options.preprocess);
  try_all(context, inputs.X());

  const Recipe& winner = best();
  double total = 0;
  for (Recipe& recipe : std::span(recipes_).last(candidates().size())) {
    total += recipe.weight =
        &recipe == &winner ? 1 : blend_weight(winner.rmse(), recipe.rmse(), 2 * power);
  }
  for (Recipe& recipe : recipes_) recipe.weight /= total;
}

std::span<const Recipe> Search::candidates() const {
  return std::span(recipes_).subspan(plain_is_candidate_ ? 0 : 1);
}

const Recipe& Search::best() const {
  return *std::ranges::min_element(candidates(), {}, &Recipe::rmse);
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

Names Search::own_lines(const Inputs& inputs, bool wide, Inputs& seen) {
  const Index p = inputs.X().cols;
  const Span axis = inputs.wavelengths();
  const bool ordered = p == 1 || axis.empty() || is_monotonic(axis);
  const bool uneven = ordered && !axis.empty() && !even_step(axis);
  Names lines = own_preprocessing(p, uneven, wide);
  if (!ordered) {
    notes_.emplace_back(
        "The axis neither rises nor falls throughout, so derivatives take the channels in the "
        "order given.");
  } else if (lines != own_preprocessing(p, false, wide)) {
    notes_.emplace_back(
        "The axis is unevenly spaced, so spectra are resampled to an even one before each "
        "derivative. The model does this itself.");
  }
  // Derivatives are per channel where they can be: PLS is indifferent to the factor, and then no
  // unit overflows.
  if (uneven) seen.set("wavelengths", axis);
  return lines;
}

void Search::list_preparations(const Context& context, const Inputs& inputs, Names given) {
  const bool wide = std::erase(given, "wide") > 0;
  const bool usual = std::erase(given, "usual") > 0;
  Inputs seen(inputs.X(), inputs.y());
  Names lines = wide || usual ? own_lines(inputs, wide, seen) : Names();
  const Index own = std::ssize(lines);
  for (const std::string& line : given) {
    const std::string spelled = Pipeline::parse(line).line();
    if (std::ranges::count(lines, spelled) == 0) lines.push_back(spelled);
  }
  plain_is_candidate_ = std::ranges::count(lines, "") > 0;

  const Span axis = inputs.wavelengths();
  const bool with_regions = !is_small(samples_);
  preparations_.emplace_back(context, Pipeline(), true, seen, axis,
                             with_regions && plain_is_candidate_);
  for (Index i = 0; i < std::ssize(lines); ++i) {
    if (lines[i].empty()) continue;
    preparations_.emplace_back(context, Pipeline::parse(lines[i]), i < own, i < own ? seen : inputs,
                               axis, with_regions);
  }
}

void Search::try_all(const Context& context, MatrixView x) {
  const Index total = std::ssize(preparations_);
  for (const Preparation& preparation : preparations_) {
    first_recipe_.push_back(std::ssize(recipes_));
    recipes_.resize(recipes_.size() + preparation.regions().size());
  }
  const Index threads = context.thread_count();
  const bool together = runs_side_by_side(context, x) && repeats_.size() <= 5;
  const auto learns = [](const Preparation& preparation) { return preparation.steps().learns(); };
  std::vector<Matrix> buffers(total);
  // Progress is only reported between rounds.
  for (Index done = 0; done < total;) {
    context.progress("searching", static_cast<double>(done) / static_cast<double>(total));
    const auto next = preparations_.begin() + done;
    const Index fixed = std::find_if(next, preparations_.end(), learns) - next;
    std::vector<std::vector<Trial>> trials(
        together && 4 * fixed >= threads ? std::min(fixed, threads) : 1);
    parallel_for(context, std::ssize(trials), [&](Index i) {
      trials[i] =
          fixed > 0 ? try_fixed(context, done + i, buffers[i]) : try_learning(context, done);
    });
    for (const std::vector<Trial>& own : trials) {
      for (std::size_t r = 0; r < own.size(); ++r) {
        repeats_[r].take_in(own[r], done > 0 || plain_is_candidate_);
      }
      ++done;
    }
  }
  context.progress("searching", 1);
}

std::vector<Trial> Search::try_fixed(const Context& context, Index number, Matrix& buffer) {
  const Preparation& preparation = preparations_[number];
  const std::vector<Region>& regions = preparation.regions();
  const MatrixView x = preparation.apply(context, buffer);
  std::optional<PlsBatch> batch;
  std::vector<Trial> trials;
  for (const NestedFolds& repeat : repeats_) {
    batch.emplace(
        context, PlsProblem{.x = x,
                            .y = preparation.inputs().y(),
                            .plan = repeat.plan(),
                            .components = components_,
                            .tolerance = kSearchTolerance,
                            .expected_variants = std::ssize(regions),
                            .expected_problems = std::ssize(preparations_) * std::ssize(repeats_)});
    trials.push_back(repeat.try_regions(*batch, regions));
  }

  const auto describe = [&](Index r, Variant& variant) {
    variant.use_columns(regions[r].first, regions[r].last);
    variant.first_split = variant.last_split - 1;
  };
  batch->run(std::ssize(regions), {.models = true}, describe, [&](Index r, const Job& job) {
    recipes_[first_recipe_[number] + r] = make_recipe(preparation, r, trials, job.fits[0]);
  });
  return trials;
}

std::vector<Trial> Search::try_learning(const Context& context, Index number) {
  const Preparation& preparation = preparations_[number];
  const Inputs& inputs = preparation.inputs();
  const PlsProblem settings{.components = components_, .tolerance = kSearchTolerance};
  const Muted muted(context);
  const Refitting refitting(muted.context(), inputs, preparation.steps(), settings);
  std::vector<Trial> trials;
  for (const NestedFolds& repeat : repeats_) {
    trials.push_back(repeat.try_regions(context, refitting, preparation,
                                        runs_side_by_side(context, inputs.X())));
  }

  const OwnedInputs training = preparation.steps().fresh_copy().fit_transform(
      muted.context(), {inputs, index_range(0, inputs.X().rows)});
  const std::vector<PlsFit> fits =
      fit_regions(context, training.view(), settings, preparation.regions());
  for (Index r = 0; r < std::ssize(fits); ++r) {
    recipes_[first_recipe_[number] + r] = make_recipe(preparation, r, trials, fits[r]);
  }
  return trials;
}

Recipe Search::make_recipe(const Preparation& preparation, Index region,
                           const std::vector<Trial>& trials, const PlsFit& fit) const {
  Recipe recipe{.preparation = &preparation, .region = preparation.regions()[region]};
  const auto tested = static_cast<double>(preparation.inputs().X().rows * std::ssize(trials));
  for (Index a = 0; a <= components_; ++a) {
    double squares = 0;
    for (const Trial& trial : trials) squares += trial.curves[region][a];
    recipe.curve.push_back(std::sqrt(squares / tested));
  }
  recipe.components = argmin(recipe.curve);
  recipe.model = preparation.fold_back(fit, recipe.components, recipe.region);
  return recipe;
}

}  // namespace overtone
