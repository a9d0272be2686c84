#include "overtone/selection.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/checks.h"
#include "core/mirrors.h"
#include "core/muted.h"
#include "core/parallel.h"
#include "core/real.h"
#include "core/renumbered.h"
#include "core/statistics.h"
#include "engine/rows.h"
#include "workflow/findings.h"
#include "workflow/load_watch.h"
#include "workflow/replicates.h"
#include "workflow/search_plan.h"

namespace overtone {
namespace {

constexpr Index kMostMethods = 1000;

/// The progress of one selector over all its fits.
class Tally {
 public:
  static constexpr Index kStepsOfFit = 1000;

  Tally(const Context& context, std::string task, Index fits)
      : context_(context), task_(std::move(task)), steps_(fits * kStepsOfFit) {}
  void advance(Index steps) { context_.progress(task_, real(done_ += steps) / real(steps_ + 1)); }
  void finish() const { context_.progress(task_, 1); }

 private:
  const Context& context_;
  std::string task_;
  Index steps_;
  std::atomic<Index> done_ = 0;
};

/// A context for one fit, whose progress goes to a tally and whose warnings are kept.
class Counted final : private Observer {
 public:
  Counted(const Context& outer, Tally& tally)
      : context_(outer), outer_(outer.observer), tally_(tally) {
    context_.observer = this;
  }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  const Context& context() const { return context_; }

  /// Returns the warnings.
  Names finish() {
    progress({}, 1);
    return warnings_;
  }

 private:
  bool cancelled() override { return outer_ != nullptr && outer_->cancelled(); }
  bool tracing() override { return outer_ != nullptr && outer_->tracing(); }
  void kernel_ran(const KernelCall& call) override { outer_->kernel_ran(call); }
  void warning(const std::string& message) override {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(warnings_, message) == 0) warnings_.push_back(message);
  }
  void progress(std::string_view /*task*/, double part) override {
    const auto steps = static_cast<Index>(std::clamp(part, 0.0, 1.0) * Tally::kStepsOfFit);
    const std::lock_guard lock(mutex_);
    if (steps > steps_) tally_.advance(steps - std::exchange(steps_, steps));
  }

  Context context_;
  Observer* outer_;
  Tally& tally_;
  std::mutex mutex_;
  Index steps_ = 0;
  Names warnings_;
};

/// What was chosen on one training set, and what it predicts for the rows held out.
struct Choice {
  Indices kept;
  Index components = 0;
  double inner_rmse = 0;
  Vector predictions;
  double mean = 0;
};

/// The outer loop's results. `squares` has the sum of squared errors of each fold of each repeat.
struct Tested {
  SelectionErrors errors;
  Vector squares;
  Vector frequency;
  double mean_rmse = 0;
};

class OuterLoop {
 public:
  OuterLoop(const Context& context, const Inputs& inputs, const OuterFolds& folds,
            const Pipeline& steps);

  const Vector& positions() const { return positions_; }
  MatrixView spectra() const { return whole_.training.view().X(); }
  /// Leaves the selector fitted to all the samples, and adds that fit's warnings to `notes`. With
  /// no selector, every channel is kept.
  Tested test(const Context& context, Step* selector, const std::string& task, Names& notes) const;

 private:
  Choice choose(const Context& context, Step* selector, const PreparedSplit& split,
                const Indices& fold_ids) const;
  Choice choose_without(const Context& context, const Step* selector, Index repeat,
                        Index fold) const;
  Tested pool(const std::vector<Choice>& choices) const;

  const OuterFolds& folds_;
  Vector y_;
  /// Of the spectra as given.
  Vector places_;
  PreparedSplit whole_;
  Vector positions_;
  Refitting refitting_;
  std::vector<FoldPlan> plans_;
};

PreparedSplit prepare_all(const Context& context, const Inputs& inputs, Pipeline steps) {
  const Indices rows = index_range(0, inputs.X().rows);
  Origins origins = originals(rows);
  OwnedInputs training = steps.fit_transform(context, {inputs, rows}, origins);
  return {std::move(steps), std::move(training), std::move(origins)};
}

OuterLoop::OuterLoop(const Context& context, const Inputs& inputs, const OuterFolds& folds,
                     const Pipeline& steps)
    : folds_(folds),
      y_(column_of(inputs.y(), 0)),
      places_(axis_or_places(inputs.wavelengths(), inputs.X().cols)),
      whole_(prepare_all(context, inputs, steps.fresh_copy())),
      positions_(whole_.steps.output_axis(places_)),
      refitting_(Muted(context).context(), inputs, steps, {}) {
  require(!positions_.empty(), "preprocess must leave channels to select from, but '", steps.line(),
          "' gives other columns");
  places_ = whole_.steps.part(0, steps.fixed_steps()).output_axis(places_);
  for (const Indices& ids : folds.ids) plans_.push_back(FoldPlan::from_ids(ids));
}

Choice OuterLoop::choose(const Context& context, Step* selector, const PreparedSplit& split,
                         const Indices& fold_ids) const {
  Inputs training = split.training.view();
  check_finite(context, training.X(), "X, after the steps,");
  Indices inner_ids;
  Vector units;
  for (const Origin origin : split.origins) {
    inner_ids.push_back(fold_ids[origin.row]);
    units.push_back(real(folds_.samples.units().of_row[origin.row]));
  }
  Choice choice{.kept = index_range(0, training.X().cols)};
  if (selector != nullptr) {
    // Copies of a spectrum, an augmenter's among them, stay together in its own folds too.
    if (const Inputs joined = Inputs(training).set("groups", units);
        Units(joined).count() < std::ssize(units)) {
      training = joined;
    }
    Renumbered(context, split.origins).run([&](const Context& own) {
      selector->fit(own, training);
    });
    const auto support = selector->state().at("support").as<Indices>();
    std::erase_if(choice.kept, [&](Index j) { return support[j] == 0; });
  }

  const Matrix x = take_columns(training.X(), choice.kept);
  const Unchanging spectra(context, x);
  const PlsProblem problem{.x = x,
                           .y = training.y(),
                           .plan = FoldPlan::from_ids(inner_ids),
                           .components = std::min(folds_.components, x.cols()),
                           .tolerance = kSearchTolerance};
  const Matrix curve = PlsBatch(context, problem).rmse(1, [&](Index, Variant& variant) {
    variant.use_columns(0, x.cols());
  });
  choice.components = argmin(curve.row(0));
  choice.inner_rmse = curve[0][choice.components];
  if (split.tested.empty()) return choice;

  const PlsFit fit = fit_regions(context, {x, training.y()}, problem, {{0, x.cols()}})[0];
  const Matrix curves = prediction_curves(context, fit, take_columns(split.tested, choice.kept));
  choice.predictions = column_of(curves, choice.components);
  choice.mean = fit.y_mean[0];
  return choice;
}

Choice OuterLoop::choose_without(const Context& context, const Step* selector, Index repeat,
                                 Index fold) const {
  const PreparedSplit split = refitting_.prepare(context, plans_[repeat], fold);
  require(split.steps.output_axis(places_) == positions_,
          "preprocess must leave the same channels in every fold");
  const std::unique_ptr<Step> own =
      selector != nullptr ? create(selector->info().name, selector->parameters()) : nullptr;
  try {
    return choose(context, own.get(), split, folds_.ids[repeat]);
  } catch (const InvalidInput& error) {
    refuse_in_fold(plans_[repeat].train_count(fold), error);
  }
}

Tested OuterLoop::test(const Context& context, Step* selector, const std::string& task,
                       Names& notes) const {
  const Index folds = plans_[0].size();
  std::vector<Choice> choices(folds * std::ssize(plans_));
  Tally tally(context, task, std::ssize(choices) + 1);

  Counted first(context, tally);
  const LoadWatch watch(first.context());
  const Choice last = choose(watch.context(), selector, whole_, folds_.ids[0]);
  const bool together = runs_side_by_side(context, spectra()) && !watch.fills_machine();
  notes = first.finish();

  const Index round = together ? std::ssize(choices) : 1;
  for (Index done = 0; done < std::ssize(choices); done += round) {
    parallel_for(context, round, [&](Index i) {
      Counted own(context, tally);
      choices[done + i] =
          choose_without(own.context(), selector, (done + i) / folds, (done + i) % folds);
      own.finish();
    });
  }
  tally.finish();
  Tested tested = pool(choices);
  tested.errors.inner_rmse = last.inner_rmse;
  tested.errors.components = last.components;
  return tested;
}

Tested OuterLoop::pool(const std::vector<Choice>& choices) const {
  Tested out{.errors = {.held_out = y_}, .frequency = Vector(positions_.size(), 0.0)};
  const Index folds = plans_[0].size();
  double mean_squares = 0;
  for (Index s = 0; s < std::ssize(choices); ++s) {
    double& squares = out.squares.emplace_back();
    for (Index i = 0; const Index row : plans_[s / folds].test_rows(s % folds)) {
      const double predicted = choices[s].predictions[i++];
      if (s < folds) out.errors.held_out[row] = predicted;
      squares += std::pow(predicted - y_[row], 2);
      mean_squares += std::pow(choices[s].mean - y_[row], 2);
    }
    for (const Index j : choices[s].kept) ++out.frequency[j];
  }
  for (double& count : out.frequency) count /= real(std::ssize(choices));
  const double tests = real(std::ssize(y_) * std::ssize(plans_));
  out.errors.expected_rmse = std::sqrt(sum(out.squares) / tests);
  out.mean_rmse = std::sqrt(mean_squares / tests);
  return out;
}

/// Pairs the folds' errors. The log of the ratio is linearised, and its variance raised as by
/// Nadeau and Bengio (2003), since folds share their training rows and so are not independent.
void compare(const Tested& own, const Tested& full, Index folds, Index tries, Selection& out) {
  const Index count = std::ssize(own.squares);
  // Errors that are only rounding are all alike.
  const double least =
      std::pow(1e-6 * full.mean_rmse, 2) * real(std::ssize(full.errors.held_out)) / real(folds);
  const double own_mean = std::max(mean(own.squares), least);
  const double full_mean = std::max(mean(full.squares), least);
  Vector differences;
  for (Index s = 0; s < count; ++s)
    differences.push_back(own.squares[s] / own_mean - full.squares[s] / full_mean);
  const double reach = student_quantile(1 - 0.025 / real(tries), real(count - 1)) *
                       standard_deviation(differences) *
                       std::sqrt(1 / real(count) + 1 / real(folds - 1));
  out.ratio = std::sqrt(own_mean / full_mean);
  out.ratio_lower = out.ratio * std::exp(-reach / 2);
  out.ratio_upper = out.ratio * std::exp(reach / 2);
  const bool better = out.ratio_upper < 1 && out.errors.predictable;
  out.outcome = better ? "better" : out.ratio_lower > 1 ? "worse" : "unclear";
}

/// A pipeline of one step for each.
std::vector<Pipeline> list_selectors(Names lines) {
  require(!lines.empty() && std::ssize(lines) <= kMostMethods, "method must name from 1 to ",
          kMostMethods, " selectors; got ", lines.size());
  const bool all = std::erase(lines, "all") > 0;
  std::vector<Pipeline> out;
  for (const std::string& line : lines) {
    Pipeline one;
    one.add(parse_selector(line));
    require(std::ranges::count(out, one.line(), &Pipeline::line) == 0, "the method ", one.line(),
            " is given twice");
    out.push_back(std::move(one));
  }
  const auto name_of = [](const Pipeline& one) { return one.steps()[0]->info().name; };
  for (const std::string& name : all ? selectors() : Names()) {
    if (std::ranges::count(out, name, name_of) == 0) out.emplace_back().add(create(name));
  }
  return out;
}

}  // namespace

Selections select_wavelengths(const Context& context, const Inputs& inputs,
                              const SelectionOptions& options) {
  const std::vector<Pipeline> methods = list_selectors(options.methods);
  const CalibrationOptions validation{
      .folds = options.folds, .max_components = options.max_components, .repeats = options.repeats};
  require(inputs.classes.empty(), "selection needs numbers for y, not classes");
  check_request(context, inputs, validation, "selection");
  const auto [low, high] = std::ranges::minmax(column_of(inputs.y(), 0));
  require(low < high, "the response is ", low,
          " in every sample, so there is nothing to select by");
  const OuterFolds folds(context, inputs, validation, "selection");
  const OuterLoop loop(context, inputs, folds, Pipeline::parse(options.preprocess));

  const Index tries = std::ssize(methods);
  const auto test = [&](const Context& own, Step* selector, const std::string& task, Names& notes) {
    Tested tested = loop.test(own, selector, task, notes);
    tested.errors.predictable =
        beats_chance_of_selection(tested.errors.expected_rmse, tested.mean_rmse,
                                  folds.samples.independent(), tries * loop.spectra().cols);
    return tested;
  };
  Names unheard;
  const Tested full = test(Muted(context).context(), nullptr, {}, unheard);
  Selections out{.full = full.errors,
                 .mean_rmse = full.mean_rmse,
                 .positions = loop.positions(),
                 .mean_spectrum = column_means(loop.spectra()),
                 .fold_ids = folds.ids[0],
                 .duplicates = folds.samples.copies(),
                 .notes = folds.notes};
  for (const Pipeline& method : methods) {
    Step& selector = *method.steps()[0];
    Selection& own = out.selections.emplace_back(Selection{.method = method.line()});
    const std::string place =
        tries > 1 ? text(" (", out.selections.size(), " of ", tries, ")") : "";
    try {
      Names notes;
      Tested tested = test(context, &selector, selector.info().name + place, notes);
      own.errors = tested.errors;
      compare(tested, full, code_count(out.fold_ids), tries, own);
      own.frequency = std::move(tested.frequency);
      own.selector = selector.store();
      own.notes = std::move(notes);
    } catch (const InvalidInput& error) {
      own.refusal = error.what();
    }
  }
  if (std::ranges::count(out.selections, "", &Selection::refusal) == 0)
    refuse(out.selections[0].refusal);

  if (const auto replicates = find_replicates(context, inputs, folds.samples.units()))
    out.notes.push_back(*replicates);
  const auto predictable = [](const Selection& own) { return own.errors.predictable; };
  if (!out.full.predictable && std::ranges::none_of(out.selections, predictable)) {
    out.notes.emplace_back(
        "The response is not predictable from these spectra, with or without selection. The "
        "channels that were selected mean nothing.");
  }
  for (const std::string& note : out.notes) context.warn(note);
  for (const Selection& own : out.selections) {
    for (const std::string& note : own.notes) context.warn(note);
  }
  return out;
}

}  // namespace overtone
