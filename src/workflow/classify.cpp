#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "methods/shared/classes.h"
#include "workflow/class_search.h"
#include "workflow/classification_parts.h"
#include "workflow/measurement.h"
#include "workflow/replicates.h"

namespace overtone {
namespace {

constexpr Index kMostClasses = 50;
/// A held-out sample whose own class is less likely than this may be mislabelled.
constexpr double kUnlikely = 0.01;

/// One repeat of the outer loop.
struct HeldOut {
  Matrix probabilities;
  /// Squared, from the nearest class.
  Vector distances;
  Indices labels;
  double accuracy = 0;
  /// The sum of the probabilities' squared errors.
  double squares = 0;
};

HeldOut outer_loop(const ClassSearch& search, Index repeat, const Indices& fold_ids,
                   const Classes& classes) {
  const FoldPlan folds = FoldPlan::from_ids(fold_ids);
  HeldOut out{Matrix(folds.rows(), std::ssize(classes.values)), Vector(folds.rows())};
  for (Index fold = 0; fold < folds.size(); ++fold) {
    const Matrix outputs = search.outputs(repeat, fold);
    const ClassRule rule(outputs, classes.codes, folds.train_rows(fold));
    for (const Index row : folds.folds()[fold])
      out.distances[row] = rule.judge(outputs.row(row), out.probabilities[row]);
  }
  for (Index i = 0; i < folds.rows(); ++i) {
    out.labels.push_back(argmax(out.probabilities.row(i)));
    out.accuracy += out.labels[i] == classes.codes[i] ? 1 : 0;
    for (Index k = 0; k < out.probabilities.cols(); ++k)
      out.squares += std::pow(out.probabilities[i][k] - (k == classes.codes[i] ? 1 : 0), 2);
  }
  out.accuracy /= real(folds.rows());
  return out;
}

Record summarise(const std::vector<HeldOut>& repeats, const Classes& classes, double independent) {
  const double n = real(std::ssize(classes.codes));
  double chance_squares = n;
  double commonest = 0;
  for (const Indices& rows : classes.members()) {
    chance_squares -= std::pow(real(std::ssize(rows)), 2) / n;
    commonest = std::max(commonest, real(std::ssize(rows)) / n);
  }
  Vector accuracies;
  Vector squares;
  for (const HeldOut& repeat : repeats) {
    accuracies.push_back(repeat.accuracy);
    squares.push_back(repeat.squares);
  }
  return {{"expected_accuracy", mean(accuracies)},
          {"chance_accuracy", commonest},
          {"repeat_accuracy", accuracies},
          {"predictable", beats_chance(mean(squares), chance_squares, independent)},
          {"reference", classes.codes},
          {"held_out", repeats[0].labels},
          {"held_out_probabilities", repeats[0].probabilities}};
}

List find_mislabelled(const HeldOut& held_out, const Classes& classes, const Names& names) {
  Vector own;
  for (Index i = 0; const Index code : classes.codes)
    own.push_back(held_out.probabilities[i++][code]);
  List suspects;
  for (const Index row : ascending_order(own)) {
    if (own[row] >= kUnlikely || held_out.labels[row] == classes.codes[row]) continue;
    suspects.emplace_back(
        Record{{"row", row},
               {"reason", text("held out, it looks like '", names[held_out.labels[row]],
                               "' and not at all like '", names[classes.codes[row]], "'")}});
  }
  return suspects;
}

Branches blend_of(const ClassSearch& search, Index classes) {
  Branches branches{.intercepts = Vector(classes, 0.0)};
  for (std::size_t r = 0; r < search.recipes().size(); ++r) {
    const Recipe& recipe = search.recipes()[r];
    for (Index k = 0; recipe.weight > 0 && k < classes; ++k) {
      branches.add(
          *recipe.preparation, recipe.weight,
          recipe.preparation->fold_back(search.fits()[r], recipe.components, recipe.region, k), k);
    }
  }
  return branches;
}

Classes checked_classes(const Inputs& inputs, const CalibrationOptions& options) {
  Classes classes(inputs);
  const Index count = std::ssize(classes.values);
  require(classes.values == index_range(0, std::ssize(inputs.classes)),
          "y must hold places among the ", inputs.classes.size(), " classes, and each of them");
  require(count >= 2, "there is only one class, '", inputs.classes[0], "'");
  require(count <= kMostClasses, "there may be at most ", kMostClasses, " classes; got ", count);
  check_classes_can_be_split(inputs);
  const Index curve = std::min(options.max_components, inputs.X().cols) + 1;
  require_memory(real(inputs.X().rows * count) * real(std::max<Index>(options.folds, 10)) *
                     real(2 * curve + 10 * options.repeats),
                 text("a search among ", count, " classes"), "use fewer samples or repeats");
  return classes;
}

}  // namespace

Classification classify(const Context& context, const Inputs& inputs,
                        const CalibrationOptions& options) {
  check_request(context, inputs, options);
  const Classes classes = checked_classes(inputs, options);
  const Matrix indicators = classes.indicators();
  Inputs coded = inputs;
  coded.set("y", indicators).classes.clear();
  CalibrationOptions linear = options;
  linear.linear_only = true;
  const SearchPlan plan(context, coded, linear);
  const ClassSearch search(context, plan);

  const Index n = inputs.X().rows;
  Classification::Parts parts{inputs.X().cols, inputs.classes, measurement_of(inputs, options),
                              blend_of(search, indicators.cols())};
  parts.rule = ClassRule(search.outputs(0, code_count(plan.fold_ids()[0])), classes.codes,
                         index_range(0, n));
  std::vector<HeldOut> repeats;
  for (const Indices& ids : plan.fold_ids())
    repeats.push_back(outer_loop(search, std::ssize(repeats), ids, classes));

  const Recipe& best = *std::ranges::max_element(search.recipes(), {}, &Recipe::weight);
  auto [domain, held_out] =
      plan.domain(context, std::max(search.recipes()[0].components, best.components));
  parts.domain = std::move(domain);
  parts.distance_unit = std::max(quantile(repeats[0].distances, 0.9), 1e-9);
  Vector sizes;
  for (Index i = 0; i < n; ++i)
    sizes.push_back(parts.remoteness_of(held_out.t2[i], held_out.q[i], repeats[0].distances[i]));
  const Units& units = plan.samples().units();
  parts.remoteness = HeldOutSizes::of(sizes, units.independent_count(sizes));

  Names notes = plan.notes();
  Record& summary = parts.summary = summarise(repeats, classes, plan.samples().independent());
  const bool predictable = summary.at("predictable").as<bool>();
  if (!predictable) {
    notes.emplace_back(
        "The classes cannot be told apart by these spectra: their shares alone do about as well as "
        "any model.");
  }
  if (const auto replicates = find_replicates(context, inputs, units)) notes.push_back(*replicates);
  for (const std::string& note : notes) context.warn(note);
  summary.set("notes", notes);
  describe_search(context, plan, options, search.recipes(), summary);
  summary.set("suspects",
              predictable ? find_mislabelled(repeats[0], classes, inputs.classes) : List());
  return Classification(std::move(parts));
}

}  // namespace overtone
