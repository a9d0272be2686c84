#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "workflow/calibration_parts.h"
#include "workflow/findings.h"
#include "workflow/measurement.h"
#include "workflow/replicates.h"

namespace overtone {
namespace {

Vector errors_of(Vector predicted, Span y) {
  for (std::size_t i = 0; i < y.size(); ++i) predicted[i] -= y[i];
  return predicted;
}

/// The outer loop's errors, pooled over the repeats, and the verdict on them.
Record summarise_errors(const Search& search, Span y, Names& notes) {
  Vector own;
  Vector linear;
  Vector plain;
  Vector baseline;
  for (const NestedFolds& repeat : search.repeats()) {
    own.push_back(root_mean_square(errors_of(repeat.predictions(), y)));
    linear.push_back(root_mean_square(errors_of(repeat.linear_predictions(), y)));
    plain.push_back(root_mean_square(errors_of(repeat.plain_predictions(), y)));
    baseline.push_back(root_mean_square(errors_of(repeat.mean_predictions(), y)));
  }
  const double expected = root_mean_square(own);
  const bool constant = std::ranges::min(y) == std::ranges::max(y);
  const double mean_rmse = root_mean_square(baseline);
  const double samples = search.samples().independent();
  const bool predictable =
      !constant && (search.plan().selecting().empty()
                        ? beats_chance(expected * expected, mean_rmse * mean_rmse, samples)
                        : beats_chance_of_selection(expected, mean_rmse, samples,
                                                    search.plan().preparations()[0].width()));
  if (constant) {
    notes.push_back(text("The response is constant, so it is predicted as ", y[0], "."));
  } else if (!predictable) {
    notes.emplace_back(
        "The response is not predictable from these spectra: its mean does about as well as any "
        "model.");
  }
  return {{"expected_rmse", expected},
          {"linear_rmse", root_mean_square(linear)},
          {"plain_rmse", root_mean_square(plain)},
          {"mean_rmse", mean_rmse},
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

/// The selector, and where the channels lie that it kept after each preprocessing.
void describe_selector(const SearchPlan& plan, const CalibrationOptions& options, Span places,
                       Record& summary) {
  if (options.selector.empty()) return;
  List selected;
  for (const Preparation& preparation : plan.selecting()) {
    selected.emplace_back(Record{{"preprocessing", preparation.steps().line()},
                                 {"positions", preparation.steps().output_axis(places)}});
  }
  summary.set("selector", Pipeline().add(parse_selector(options.selector)).line());
  summary.set("selected", selected);
}

}  // namespace

Calibration calibrate(const Context& context, const Inputs& inputs,
                      const CalibrationOptions& options) {
  check_request(context, inputs, options);
  const Search search(context, inputs, options);
  const Vector y = column_of(inputs.y(), 0);
  Calibration::Parts parts;
  parts.n_features = inputs.X().cols;
  parts.measurement = measurement_of(inputs, options);
  for (const Recipe& recipe : search.recipes()) {
    if (recipe.weight > 0) parts.branches.add(*recipe.preparation, recipe.weight, recipe.model);
  }

  parts.nonlinear = search.nonlinear().model();

  const NestedFolds& folds = search.repeats()[0];
  auto [domain, held_out] = search.plan().domain(
      context, std::max(search.recipes()[0].components, search.best().components));
  parts.domain = std::move(domain);
  const Units& units = search.samples().units();
  const Vector errors = errors_of(folds.predictions(), y);
  Vector sizes;
  for (std::size_t i = 0; i < y.size(); ++i)
    sizes.push_back(std::abs(errors[i]) / parts.domain.error_factor(held_out.t2[i]));
  parts.errors = HeldOutSizes::of(std::move(sizes), units.independent_count(errors));

  Names notes = search.plan().notes();
  Record& summary = parts.summary = summarise_errors(search, y, notes);
  check_order(context, inputs, search, summary, notes);
  if (const auto replicates = find_replicates(context, inputs, units)) notes.push_back(*replicates);
  for (const std::string& note : notes) context.warn(note);

  summary.set("notes", notes);
  describe_search(context, search.plan(), options, search.recipes(), summary);
  describe_selector(search.plan(), options, axis_or_places(inputs.wavelengths(), inputs.X().cols),
                    summary);
  summary.set("reference", y);
  summary.set("held_out", folds.predictions());
  summary.set("plain_held_out", folds.plain_predictions());
  summary.set("held_out_t2", held_out.t2);
  summary.set("held_out_q", held_out.q);
  summary.set("suspects", find_suspects(errors, y, parts.domain, held_out));
  summary.set("linear_only", options.linear_only);
  summary.set("nonlinear_recipes", search.nonlinear().describe());
  summary.set("nonlinear_limit", search.nonlinear().limit());
  return Calibration(std::move(parts));
}

}  // namespace overtone
