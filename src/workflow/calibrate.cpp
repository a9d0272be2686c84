#include <algorithm>
#include <cmath>
#include <set>

#include "core/checks.h"
#include "core/statistics.h"
#include "workflow/calibration_parts.h"
#include "workflow/findings.h"
#include "workflow/replicates.h"

namespace overtone {
namespace {

constexpr Index kMostFolds = 20;
constexpr Index kMostRepeats = 100;
constexpr Index kMostLines = 1000;

void check_request(const Context& context, const Inputs& inputs,
                   const CalibrationOptions& options) {
  require(options.strategy == "blend" || options.strategy == "best",
          "strategy must be one of blend, best; got '", options.strategy, "'");
  require(options.folds == 0 || (options.folds >= 3 && options.folds <= kMostFolds),
          "folds must be from 3 to ", kMostFolds, "; got ", options.folds);
  require(options.max_components >= 1, "max_components must be at least 1; got ",
          options.max_components);
  require(options.repeats >= 1 && options.repeats <= kMostRepeats, "repeats must be from 1 to ",
          kMostRepeats, "; got ", options.repeats);
  require(std::ssize(options.preprocess) <= kMostLines, "preprocess may have at most ", kMostLines,
          " lines; got ", options.preprocess.size());
  require(inputs.y().cols == 1, "calibration takes one response; y has ", inputs.y().cols,
          " columns");
  require(!inputs.has("sample_weight"), "calibration does not take sample weights");
  check_inputs(context, inputs, true);
}

Vector errors_of(Vector predicted, Span y) {
  for (std::size_t i = 0; i < y.size(); ++i) predicted[i] -= y[i];
  return predicted;
}

Branch empty_branch(const Recipe& recipe) {
  const Pipeline& start = recipe.preparation->start();
  Branch branch{Pipeline(), Vector(recipe.model.coefficients.size(), 0.0), start.line()};
  for (const auto& step : start.steps()) {
    if (!acts_on_training_only(*step)) branch.steps.add(restore_step(step->store()));
  }
  return branch;
}

void blend_recipes(const Search& search, Calibration::Parts& parts) {
  std::vector<Branch>& branches = parts.branches;
  for (const Recipe& recipe : search.recipes()) {
    if (recipe.weight == 0) continue;
    auto branch = std::ranges::find(branches, recipe.preparation->start().line(), &Branch::line);
    if (branch == branches.end()) branch = branches.insert(branch, empty_branch(recipe));
    for (std::size_t j = 0; j < branch->coefficients.size(); ++j)
      branch->coefficients[j] += recipe.weight * recipe.model.coefficients[j];
    parts.intercept += recipe.weight * recipe.model.intercept;
  }
}

/// Plain PLS without each fold, and then on all the samples. The domain is judged on raw spectra,
/// because preprocessing hides the very faults it should catch.
std::vector<PlsFit> raw_models(const Context& context, const Inputs& inputs, const Search& search) {
  const Indices& ids = search.repeats()[0].fold_ids();
  std::vector<Split> splits(code_count(ids) + 1);
  for (Index fold = 0; fold + 1 < std::ssize(splits); ++fold) splits[fold].held_out = {fold};
  return fit_pls(context, {.x = inputs.X(),
                           .y = inputs.y(),
                           .plan = FoldPlan::from_ids(ids, std::move(splits)),
                           .components = search.most_components(),
                           .tolerance = kSearchTolerance});
}

/// The best first, and last any that is only there for comparison.
List describe_recipes(const Search& search) {
  Vector errors;
  for (const Recipe& recipe : search.recipes()) errors.push_back(recipe.rmse());
  if (search.candidates().size() < errors.size()) errors[0] = INFINITY;
  List out;
  for (const Index i : ascending_order(errors)) {
    const Recipe& recipe = search.recipes()[i];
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

Indices rows_left_out(const Search& search) {
  std::set<Index> rows;
  for (const Recipe& recipe : search.recipes()) {
    const Indices& own = recipe.preparation->left_out();
    if (recipe.weight > 0) rows.insert(own.begin(), own.end());
  }
  return {rows.begin(), rows.end()};
}

/// The outer loop's errors, pooled over the repeats, and the verdict on them.
Record summarise_errors(const Search& search, Span y, Names& notes) {
  Vector own;
  Vector plain;
  Vector baseline;
  for (const NestedFolds& repeat : search.repeats()) {
    own.push_back(root_mean_square(errors_of(repeat.predictions(), y)));
    plain.push_back(root_mean_square(errors_of(repeat.plain_predictions(), y)));
    baseline.push_back(root_mean_square(errors_of(repeat.mean_predictions(), y)));
  }
  const double expected = root_mean_square(own);
  const bool constant = std::ranges::min(y) == std::ranges::max(y);
  const bool predictable =
      !constant && beats_chance(expected * expected, std::pow(root_mean_square(baseline), 2),
                                search.samples().independent());
  if (constant) {
    notes.push_back(text("The response is constant, so it is predicted as ", y[0], "."));
  } else if (!predictable) {
    notes.emplace_back(
        "The response is not predictable from these spectra: its mean does about as well as any "
        "model.");
  }
  return {{"expected_rmse", expected},
          {"plain_rmse", root_mean_square(plain)},
          {"mean_rmse", root_mean_square(baseline)},
          {"repeat_rmse", own},
          {"predictable", predictable}};
}

void check_order(const Context& context, const Inputs& inputs, const Search& search,
                 Record& summary, Names& notes) {
  const auto [ratio, real] = order_effect(context, inputs, search);
  summary.set("blocking_penalty", ratio);
  if (summary.at("predictable").as<bool>() && real) {
    notes.push_back(text(
        "The error is ", std::round(10 * ratio) / 10,
        " times larger when runs of neighbouring rows are held out together. Unless the rows are "
        "sorted by the response, it may follow measuring order or batch",
        inputs.has("groups") ? ", beyond the groups given." : "; give the batches as groups."));
  }
}

}  // namespace

Calibration calibrate(const Context& context, const Inputs& inputs,
                      const CalibrationOptions& options) {
  check_request(context, inputs, options);
  const Search search(context, inputs, options);
  const Span axis = inputs.wavelengths();
  const Vector y = column_of(inputs.y(), 0);
  Calibration::Parts parts;
  parts.n_features = inputs.X().cols;
  parts.measurement.wavelengths.assign(axis.begin(), axis.end());
  parts.measurement.axis_unit = options.axis_unit;
  parts.measurement.signal = options.signal;
  blend_recipes(search, parts);

  const NestedFolds& folds = search.repeats()[0];
  const std::vector<PlsFit> models = raw_models(context, inputs, search);
  const Index components =
      std::max({search.recipes()[0].components, search.best().components, Index{3}});
  const Distances held_out =
      pooled_distances(context, inputs.X(), FoldPlan::from_ids(folds.fold_ids()),
                       [&](Index fold) { return LatentSpace::of(models[fold], components); });
  const Units& units = search.samples().units();
  parts.domain = Domain(LatentSpace::of(models.back(), components), held_out, units);
  const Vector errors = errors_of(folds.predictions(), y);
  Vector sizes;
  for (std::size_t i = 0; i < y.size(); ++i)
    sizes.push_back(std::abs(errors[i]) / parts.domain.error_factor(held_out.t2[i]));
  parts.errors = HeldOutSizes::of(std::move(sizes), units.independent_count(errors));

  Names notes = search.notes();
  Record& summary = parts.summary = summarise_errors(search, y, notes);
  check_order(context, inputs, search, summary, notes);
  if (const auto replicates = find_replicates(context, inputs, units)) notes.push_back(*replicates);
  for (const std::string& note : notes) context.warn(note);

  summary.set("notes", notes);
  summary.set("strategy", options.strategy);
  summary.set("seed", static_cast<Index>(context.seed));
  summary.set("max_components", options.max_components);
  summary.set("duplicates", search.samples().copies());
  summary.set("reference", y);
  summary.set("fold_ids", folds.fold_ids());
  summary.set("held_out", folds.predictions());
  summary.set("plain_held_out", folds.plain_predictions());
  summary.set("held_out_t2", held_out.t2);
  summary.set("held_out_q", held_out.q);
  summary.set("suspects", find_suspects(errors, y, parts.domain, held_out));
  summary.set("recipes", describe_recipes(search));
  summary.set("candidates", std::ssize(search.candidates()));
  summary.set("preprocess", options.preprocess);
  summary.set("left_out", rows_left_out(search));
  return Calibration(std::move(parts));
}

}  // namespace overtone
