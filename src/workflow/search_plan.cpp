#include "workflow/search_plan.h"

#include <algorithm>
#include <cmath>

#include "core/axis.h"
#include "core/checks.h"
#include "core/muted.h"
#include "core/parallel.h"
#include "overtone/error.h"
#include "workflow/nested_folds.h"

namespace overtone {
namespace {

constexpr Index kMostFolds = 20;
constexpr Index kMostRepeats = 100;
constexpr Index kMostLines = 1000;
constexpr Index kFewestSamples = 8;
constexpr Index kFewestUnits = 3;
constexpr Index kUsualFolds = 10;
/// Below this many samples, choosing among regions fits noise more often than it helps.
constexpr double kSmallSet = 30;

bool takes_groups(const std::unique_ptr<Step>& step) {
  return std::ranges::count(step->info().inputs, "groups", &InputInfo::name) > 0;
}

}  // namespace

void check_request(const Context& context, const Inputs& inputs, const CalibrationOptions& options,
                   const char* work) {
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
  require(inputs.y().cols == 1, work, " takes one response; y has ", inputs.y().cols, " columns");
  require(!inputs.has("sample_weight"), work, " does not take sample weights");
  require(options.selector.empty() || inputs.classes.empty(),
          "a selector needs numbers for y, but y holds classes");
  check_inputs(context, inputs, true);
}

bool runs_side_by_side(const Context& context, MatrixView x) {
  return x.size() <= Index{1} << 19 && !is_gpu(context.device);
}

OuterFolds::OuterFolds(const Context& context, const Inputs& inputs,
                       const CalibrationOptions& options, const char* work)
    : OuterFolds(context, SampleFolds(context, inputs), inputs.X().cols, options, work) {}

OuterFolds::OuterFolds(const Context& context, SampleFolds dealer, Index channels,
                       const CalibrationOptions& options, const char* work)
    : samples(std::move(dealer)), components(std::min(options.max_components, channels)) {
  const Units& units = samples.units();
  const Index different = std::ssize(units.of_row) - samples.copies();
  require(different >= kFewestSamples, work, " needs at least ", kFewestSamples,
          " different samples; got ", different);
  require(units.count() >= kFewestUnits, work, " needs at least ", kFewestUnits, " groups; got ",
          units.count());
  const Index folds = settle_fold_count(options.folds, kUsualFolds, units.count(), units.name);

  const Index wanted = components;
  for (Index repeat = 0; repeat < options.repeats; ++repeat) {
    ids.push_back(samples.stratified(folds, context.seed + (repeat << 32)));
    const FoldPlan plan = nested_plan(ids.back());
    for (Index s = 0; s < plan.size(); ++s)
      components = std::clamp<Index>(plan.train_count(s) - 1, 1, components);
  }
  if (const auto parted = samples.parted_copy()) {
    notes.push_back(
        text(samples.copies(), " spectra are exact copies of one in another group, such as rows ",
             parted->first + 1, " and ", parted->second + 1,
             " (counting from 1). They make the expected error too small; remove them."));
  }
  if (is_small()) {
    notes.push_back(text("With only ", units.count(),
                         units.count() < different ? " groups" : " samples",
                         " the error estimate is rough."));
  } else if (components < wanted) {
    notes.push_back(text("The folds are large enough for at most ", components, " components."));
  }
}

bool OuterFolds::is_small() const {
  return samples.independent() < kSmallSet || samples.units().count() < kUsualFolds;
}

SearchPlan::SearchPlan(const Context& context, const Inputs& inputs,
                       const CalibrationOptions& options)
    : SearchPlan(context, inputs, options, OuterFolds(context, inputs, options, "calibration")) {}

SearchPlan::SearchPlan(const Context& context, const Inputs& inputs,
                       const CalibrationOptions& options, OuterFolds folds)
    : folds_(std::move(folds)),
      unchanging_(context, inputs.X()),
      spectra_(std::make_shared<HeldSpectra>(inputs.X())),
      power_(options.strategy == "best" ? INFINITY : kBlendPower),
      linear_part_(options.linear_only        ? 1
                   : options.selector.empty() ? 0.4
                                              : 0.9),
      notes_(folds_.notes) {
  if (is_small()) {
    notes_.back() += text(" The search was shrunk to the whole axis, ", code_count(folds_.ids[0]),
                          " folds and at most ", folds_.components, " components.");
  }
  list_preparations(context, inputs,
                    options.preprocess.empty() ? Names{"usual"} : options.preprocess);
  first_selecting_ = std::ssize(preparations_);
  if (!options.selector.empty()) add_selecting(context, inputs, options.selector);
}

Names SearchPlan::own_lines(const Inputs& inputs, bool wide, Inputs& seen) {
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

void SearchPlan::list_preparations(const Context& context, const Inputs& inputs, Names given) {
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
  const bool with_regions = !is_small();
  preparations_.emplace_back(context, Pipeline(), true, seen, axis,
                             with_regions && plain_is_candidate_, most_components());
  for (Index i = 0; i < std::ssize(lines); ++i) {
    if (lines[i].empty()) continue;
    preparations_.emplace_back(context, Pipeline::parse(lines[i]), i < own, i < own ? seen : inputs,
                               axis, with_regions, most_components());
  }
}

void SearchPlan::add_selecting(const Context& context, const Inputs& inputs,
                               const std::string& selector) {
  const Units& units = samples().units();
  if (units.count() < inputs.X().rows) units_.assign(units.of_row.begin(), units.of_row.end());
  const Muted muted(context);
  for (Index i = plain_is_candidate_ ? 0 : 1; i < first_selecting_; ++i) {
    Pipeline steps = preparations_[i].steps().fresh_copy();
    Inputs seen = preparations_[i].inputs();
    // Copies of a spectrum stay together in the selector's own folds too, unless the groups mean
    // something to an earlier step.
    if (std::ranges::none_of(steps.steps(), takes_groups)) seen.set("groups", units_);
    steps.add(parse_selector(selector));
    // The selector's warnings are given once.
    preparations_.emplace_back(selecting().empty() ? context : muted.context(), std::move(steps),
                               false, seen, inputs.wavelengths(), false, most_components());
  }
}

void SearchPlan::try_all(const Context& context, const std::function<void(Index, Matrix&)>& attempt,
                         const std::function<void(Index)>& take_in) const {
  const Index total = std::ssize(preparations_);
  const Index threads = context.thread_count();
  const bool together =
      runs_side_by_side(context, preparations_[0].inputs().X()) && folds_.ids.size() <= 5;
  const auto learns = [](const Preparation& preparation) { return preparation.steps().learns(); };
  std::vector<Matrix> buffers(total);
  // Progress is only reported between rounds.
  for (Index done = 0; done < total;) {
    context.progress("searching",
                     linear_part_ * static_cast<double>(done) / static_cast<double>(total));
    const auto next = preparations_.begin() + done;
    const Index fixed = std::find_if(next, preparations_.end(), learns) - next;
    const Index round = together && 4 * fixed >= threads ? std::min(fixed, threads) : 1;
    parallel_for(context, round, [&](Index i) { attempt(done + i, buffers[i]); });
    for (const Index last = done + round; done < last; ++done) take_in(done);
  }
}

PendingSpectra SearchPlan::apply(const Context& context, const Preparation& preparation,
                                 Matrix& buffer) const {
  PendingSpectra x(spectra_);
  x.repeat_in(buffer);
  for (const auto& step : preparation.steps().steps()) x.add(context, *step);
  return x;
}

PlsProblem SearchPlan::problem(const Preparation& preparation, const PendingSpectra& x,
                               const FoldPlan& folds) const {
  PlsProblem out = problem(preparation, x.shape(), folds);
  out.pending = &x;
  return out;
}

PlsProblem SearchPlan::problem(const Preparation& preparation, MatrixView x,
                               const FoldPlan& folds) const {
  return {.x = x,
          .y = preparation.inputs().y(),
          .plan = folds,
          .components = folds_.components,
          .responses = preparation.inputs().y().cols,
          .tolerance = kSearchTolerance,
          .expected_variants = std::ssize(preparation.regions()),
          .expected_problems = std::ssize(preparations_) * std::ssize(folds_.ids)};
}

std::vector<LatentSpace> SearchPlan::spaces(const Context& context, const Inputs& inputs,
                                            const Indices& fold_ids, Index components) const {
  std::vector<Split> splits(code_count(fold_ids) + 1);
  for (Index fold = 0; fold + 1 < std::ssize(splits); ++fold) splits[fold].held_out = {fold};
  const std::vector<PlsFit> models =
      fit_pls(context, {.x = inputs.X(),
                        .y = inputs.y(),
                        .sample_weight = inputs.sample_weight(),
                        .plan = FoldPlan::from_ids(fold_ids, std::move(splits)),
                        .components = folds_.components,
                        .responses = inputs.y().cols,
                        .tolerance = kSearchTolerance});
  std::vector<LatentSpace> out;
  out.reserve(models.size());
  for (const PlsFit& fit : models)
    out.push_back(LatentSpace::of(fit, std::max<Index>(components, 3)));
  return out;
}

std::pair<Domain, Distances> SearchPlan::domain(const Context& context, Index components) const {
  const Inputs& inputs = preparations_[0].inputs();
  const std::vector<LatentSpace> all = spaces(context, inputs, folds_.ids[0], components);
  const Distances held_out =
      pooled_distances(context, inputs.X(), FoldPlan::from_ids(folds_.ids[0]),
                       [&](Index fold) { return all[fold]; });
  return {Domain(all.back(), held_out, folds_.samples.units()), held_out};
}

}  // namespace overtone
