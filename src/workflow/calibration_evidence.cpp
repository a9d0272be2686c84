#include "workflow/calibration_evidence.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "workflow/measurement.h"

namespace overtone {
namespace {

Vector errors_of(Vector predicted, Span y) {
  for (std::size_t i = 0; i < y.size(); ++i) predicted[i] -= y[i];
  return predicted;
}

/// The outer loop's errors, pooled over the repeats, and the verdict on them.
Record summarise_errors(const SearchPlan& plan, const Evidence& evidence, Span y, Names& notes) {
  Vector own;
  Vector linear;
  Vector plain;
  Vector baseline;
  for (const OuterPredictions& repeat : evidence.repeats) {
    own.push_back(root_mean_square(errors_of(repeat.own, y)));
    linear.push_back(repeat.linear.empty() ? own.back()
                                           : root_mean_square(errors_of(repeat.linear, y)));
    plain.push_back(root_mean_square(errors_of(repeat.plain, y)));
    baseline.push_back(root_mean_square(errors_of(repeat.means, y)));
  }
  const double expected = root_mean_square(own);
  const bool constant = std::ranges::min(y) == std::ranges::max(y);
  const double mean_rmse = root_mean_square(baseline);
  const double samples = plan.samples().independent();
  const bool predictable =
      !constant &&
      (plan.selecting().empty() ? beats_chance(expected * expected, mean_rmse * mean_rmse, samples)
                                : beats_chance_of_selection(expected, mean_rmse, samples,
                                                            plan.preparations()[0].width()));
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

void check_order(const Evidence& evidence, Record& summary, Names& notes) {
  const auto [ratio, real] = evidence.order;
  summary.set("blocking_penalty", ratio);
  if (summary.at("predictable").as<bool>() && real) {
    notes.push_back(text(
        "The error is ", std::round(10 * ratio) / 10,
        " times larger when runs of neighbouring rows are held out together. Unless the rows are "
        "sorted by the response, it may follow measuring order or batch",
        evidence.grouped ? ", beyond the groups given." : "; give the batches as groups."));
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

Calibration finish_calibration(const Context& context, const Inputs& inputs,
                               const CalibrationOptions& options, const SearchPlan& plan,
                               Evidence evidence) {
  const Vector y = column_of(inputs.y(), 0);
  Calibration::Parts parts;
  parts.n_features = inputs.X().cols;
  parts.measurement = measurement_of(inputs, options);
  for (const Recipe& recipe : evidence.recipes) {
    if (recipe.weight > 0) parts.branches.add(*recipe.preparation, recipe.weight, recipe.model);
  }
  const NonlinearSearch* nonlinear = evidence.nonlinear;
  if (nonlinear != nullptr) parts.nonlinear = nonlinear->model();

  parts.domain = std::move(evidence.domain);
  const Distances& held_out = evidence.held_out;
  const OuterPredictions& first = evidence.repeats[0];
  const Vector errors = errors_of(first.own, y);
  Vector sizes;
  for (std::size_t i = 0; i < y.size(); ++i)
    sizes.push_back(std::abs(errors[i]) / parts.domain.error_factor(held_out.t2[i]));
  parts.errors =
      HeldOutSizes::of(std::move(sizes), plan.samples().units().independent_count(errors));

  Names notes = plan.notes();
  Record& summary = parts.summary = summarise_errors(plan, evidence, y, notes);
  check_order(evidence, summary, notes);
  notes.insert(notes.end(), evidence.notes.begin(), evidence.notes.end());
  for (const std::string& note : notes) context.warn(note);

  summary.set("notes", notes);
  describe_search(context, plan, options, evidence.recipes, summary);
  describe_selector(plan, options, axis_or_places(inputs.wavelengths(), inputs.X().cols), summary);
  summary.set("reference", y);
  summary.set("held_out", first.own);
  summary.set("plain_held_out", first.plain);
  summary.set("held_out_t2", held_out.t2);
  summary.set("held_out_q", held_out.q);
  summary.set("suspects", find_suspects(errors, y, parts.domain, held_out));
  summary.set("linear_only", options.linear_only);
  summary.set("nonlinear_recipes", nonlinear != nullptr ? nonlinear->describe() : List());
  summary.set("nonlinear_limit", nonlinear != nullptr ? nonlinear->limit() : "");
  return Calibration(std::move(parts));
}

}  // namespace overtone
