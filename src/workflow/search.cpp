#include "workflow/search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/muted.h"
#include "core/statistics.h"

namespace overtone {
namespace {

/// The best first, and last the plain one if it is only there for comparison.
List describe_recipes(std::span<const Recipe> recipes, bool plain_is_candidate) {
  Vector errors;
  for (const Recipe& recipe : recipes) errors.push_back(recipe.rmse());
  if (!plain_is_candidate) errors[0] = INFINITY;
  List out;
  for (const Index i : ascending_order(errors)) {
    const Recipe& recipe = recipes[i];
    const Preparation& preparation = *recipe.preparation;
    const Span axis = preparation.axis();
    const auto position = [&](Index j) { return axis.empty() ? Value() : Value(axis[j]); };
    out.emplace_back(Record{{"preprocessing", preparation.steps().line()},
                            {"start", recipe.region.first},
                            {"end", recipe.region.last},
                            {"first_wavelength", position(recipe.region.first)},
                            {"last_wavelength", position(recipe.region.last - 1)},
                            {"n_components", recipe.components},
                            {"rmsecv", recipe.rmse()},
                            {"weight", recipe.weight},
                            {"curve", recipe.curve}});
  }
  return out;
}

/// The rows that filters keep from any part of the blend.
Indices rows_left_out(std::span<const Recipe> recipes) {
  std::set<Index> rows;
  for (const Recipe& recipe : recipes) {
    const Indices& own = recipe.preparation->left_out();
    if (recipe.weight > 0) rows.insert(own.begin(), own.end());
  }
  return {rows.begin(), rows.end()};
}

}  // namespace

void weigh_recipes(std::span<Recipe> candidates, double power) {
  const Recipe& winner = *std::ranges::min_element(candidates, {}, &Recipe::rmse);
  double total = 0;
  for (Recipe& recipe : candidates) {
    total += recipe.weight =
        &recipe == &winner ? 1 : blend_weight(winner.rmse(), recipe.rmse(), 2 * power);
  }
  for (Recipe& recipe : candidates) recipe.weight /= total;
}

void describe_search(const Context& context, const SearchPlan& plan,
                     const CalibrationOptions& options, std::span<const Recipe> recipes,
                     Record& summary) {
  summary.set("strategy", options.strategy);
  summary.set("seed", static_cast<Index>(context.seed));
  summary.set("max_components", options.max_components);
  summary.set("preprocess", options.preprocess);
  summary.set("fingerprint", plan.samples().data_fingerprint());
  summary.set("duplicates", plan.samples().copies());
  summary.set("fold_ids", plan.fold_ids()[0]);
  summary.set("recipes", describe_recipes(recipes, plan.plain_is_candidate()));
  summary.set("candidates", std::ssize(recipes) - (plan.plain_is_candidate() ? 0 : 1));
  summary.set("left_out", rows_left_out(recipes));
}

Search::Search(const Context& context, const Inputs& inputs, const CalibrationOptions& options)
    : plan_(context, inputs, options), nonlinear_(plan_) {
  for (const Indices& ids : plan_.fold_ids()) repeats_.emplace_back(ids, plan_.power());
  for (const Preparation& preparation : plan_.preparations()) {
    first_recipe_.push_back(std::ssize(recipes_));
    recipes_.resize(recipes_.size() + preparation.regions().size());
  }
  std::vector<std::vector<Trial>> trials(plan_.preparations().size());
  const auto attempt = [&](Index number, Matrix& buffer) {
    trials[number] = plan_.preparations()[number].steps().learns()
                         ? try_learning(context, number)
                         : try_fixed(context, number, buffer);
  };
  plan_.try_all(context, attempt, [&](Index number) {
    const std::vector<Trial> own = std::move(trials[number]);
    for (std::size_t r = 0; r < own.size(); ++r)
      repeats_[r].take_in(own[r], number > 0 || plan_.plain_is_candidate());
  });
  weigh_recipes(std::span(recipes_).last(candidates().size()), plan_.power());
  if (!options.linear_only) nonlinear_.run(context, repeats_);
  nonlinear_.weigh(best().rmse(), best().weight);
  context.progress("searching", 1);
}

std::span<const Recipe> Search::candidates() const {
  return std::span(recipes_).subspan(plan_.plain_is_candidate() ? 0 : 1);
}

const Recipe& Search::best() const {
  return *std::ranges::min_element(candidates(), {}, &Recipe::rmse);
}

std::vector<Trial> Search::try_fixed(const Context& context, Index number, Matrix& buffer) {
  const Preparation& preparation = plan_.preparations()[number];
  const std::vector<Region>& regions = preparation.regions();
  const PendingSpectra x = plan_.apply(context, preparation, buffer);
  std::optional<PlsBatch> batch;
  std::vector<Trial> trials;
  for (const NestedFolds& repeat : repeats_) {
    batch.emplace(context, plan_.problem(preparation, x, repeat.plan()));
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
  const Preparation& preparation = plan_.preparations()[number];
  const Inputs& inputs = preparation.inputs();
  const PlsProblem settings{.components = most_components(), .tolerance = kSearchTolerance};
  const Muted muted(context);
  const Refitting refitting(muted.context(), inputs, preparation.steps(), settings);
  const bool together = runs_side_by_side(context, inputs.X()) && !preparation.fills_machine();
  const Index selecting = std::ssize(plan_.selecting());
  const Index place = number + 1 + selecting - std::ssize(plan_.preparations());
  const std::string task =
      place > 0 ? text("selecting (", place, " of ", selecting, ")") : "refitting";
  std::vector<Trial> trials;
  trials.reserve(repeats_.size());
  for (const NestedFolds& repeat : repeats_)
    trials.push_back(repeat.try_regions(context, refitting, preparation, together, task));

  const OwnedInputs training = preparation.training_set(context);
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
  for (Index a = 0; a <= most_components(); ++a) {
    double squares = 0;
    for (const Trial& trial : trials) squares += trial.curves[region][a];
    recipe.curve.push_back(std::sqrt(squares / tested));
  }
  recipe.components = argmin(recipe.curve);
  recipe.model = preparation.fold_back(fit, recipe.components, recipe.region);
  return recipe;
}

}  // namespace overtone
