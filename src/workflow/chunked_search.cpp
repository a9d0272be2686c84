#include "workflow/chunked_search.h"

#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "core/muted.h"
#include "core/real.h"
#include "core/statistics.h"

namespace overtone {
namespace {

enum HeldColumn { kHeldValue, kHeldPlain, kHeldT2, kHeldQ, kHeldColumns };

OuterFolds folds_of_chunks(const Context& context, const Inputs& inputs,
                           std::span<const Index> fingerprints, const CalibrationOptions& options) {
  const MatrixView y = inputs.y();
  require(std::ssize(fingerprints) == y.rows, "y has ", y.rows, " samples, but X has ",
          fingerprints.size());
  check_finite(context, y, "y");
  check_request(context,
                Inputs(inputs.X(), y.row_range(0, 1)).set("wavelengths", inputs.wavelengths()),
                options);
  require(!inputs.has("groups") || inputs.get("groups").rows == y.rows, "groups has ",
          inputs.get("groups").rows, " samples, but X has ", y.rows);
  for (const std::string& line : options.preprocess) {
    if (line != "usual" && line != "wide") check_fixed(Pipeline::parse(line));
  }
  Inputs by_row(y);
  if (inputs.has("groups")) by_row.set("groups", inputs.get("groups"));
  return {context, SampleFolds(Units(by_row), y, fingerprints), inputs.X().cols, options,
          "calibration"};
}

Recipe recipe_of(const Preparation& preparation, Region region, Span squares, double tested,
                 const PlsFit& fit) {
  Recipe recipe{.preparation = &preparation, .region = region};
  for (const double total : squares) recipe.curve.push_back(std::sqrt(total / tested));
  recipe.components = argmin(recipe.curve);
  recipe.model = preparation.fold_back(fit, recipe.components, region);
  return recipe;
}

Record stored_blend(std::span<const Recipe> recipes, bool weighed, Index channels) {
  Branches blend;
  for (const Recipe& recipe : recipes) {
    const double weight = weighed ? recipe.weight : 1;
    if (weight > 0) blend.add(*recipe.preparation, weight, recipe.model);
  }
  return {{"branches", blend.store({}, channels)}, {"intercepts", blend.intercepts}};
}

Matrix blend_predictions(const Context& context, const Value& stored, MatrixView spectra) {
  const Record& blend = stored.record();
  return Branches::restore(blend.at("branches").list(), blend.at("intercepts").as<Vector>(), {},
                           spectra.cols)
      .predict(context, spectra, spectra.cols);
}

Vector means_of_other_folds(Span y, const Indices& fold_ids) {
  Vector sums(code_count(fold_ids));
  Vector counts(sums.size());
  for (std::size_t i = 0; i < y.size(); ++i) {
    sums[fold_ids[i]] += y[i] - y[0];
    ++counts[fold_ids[i]];
  }
  const double total = sum(sums);
  Vector out;
  out.reserve(y.size());
  for (const Index fold : fold_ids)
    out.push_back(y[0] + (total - sums[fold]) / (real(std::ssize(y)) - counts[fold]));
  return out;
}

}  // namespace

void check_fixed(const Pipeline& steps) {
  if (!steps.learns()) return;
  refuse(steps.steps()[steps.fixed_steps()]->info().name,
         " learns from the training rows, which one pass over chunks cannot do for each fold; use "
         "steps that treat each spectrum alone, such as snv or savgol");
}

ChunkedSearch::ChunkedSearch(const Context& context, const Inputs& inputs,
                             std::span<const Index> fingerprints, CalibrationOptions options)
    : options_(std::move(options)),
      first_(inputs.X()),
      y_(column_of(inputs.y(), 0)),
      axis_(inputs.wavelengths().begin(), inputs.wavelengths().end()),
      grouped_(inputs.has("groups")),
      plan_(context, Inputs(first_, {y_.data(), 1, 1}).set("wavelengths", axis_), options_,
            folds_of_chunks(context, inputs, fingerprints, options_)) {
  for (const Preparation& preparation : plan_.preparations()) {
    if (std::ranges::count(starts_, preparation.start().line(), &Pipeline::line) == 0)
      starts_.push_back(&preparation.start());
  }
}

void ChunkedSearch::attempt(const Context& context, const Preparation& preparation,
                            const Condensed& rows) {
  const Pipeline& steps = preparation.steps();
  const Matrix x = steps.part(preparation.start().size(), steps.size())
                       .transform(Muted(context).context(), rows.x);
  PlsProblem problem = plan_.problem(preparation, x, nested_plan(rows.fold_ids));
  problem.y = rows.y;
  problem.sample_weight = rows.weights;
  const Index folds = std::ssize(recipes_) - 1;
  const Index pairs = problem.plan.size() - folds - 1;
  const Index length = problem.curve_length();
  PlsBatch batch(context, std::move(problem));

  const std::vector<Region>& regions = preparation.regions();
  const Index count = std::ssize(regions);
  Matrix inner(count * folds, length);
  batch.run(count, {.errors = true}, on_regions(regions, 0, pairs), [&](Index r, const Job& job) {
    regions[r].level_off(std::span(job.errors, folds * length), length);
    std::copy_n(job.errors, folds * length, inner[r * folds]);
  });
  const Index first = std::ssize(recipes_[0]);
  for (std::vector<Recipe>& list : recipes_) list.resize(first + count);
  const auto collect = [&](Index r, const Job& job) {
    regions[r].level_off(std::span(job.errors, length), length);
    for (Index s = 0; s <= folds; ++s) {
      // The recipes of one fold are only compared, so any common divisor will do.
      const Span squares = s < folds ? inner.row(r * folds + s) : Span(job.errors, length);
      recipes_[s][first + r] =
          recipe_of(preparation, regions[r], squares, real(std::ssize(y_)), job.fits[s]);
    }
  };
  batch.run(count, {.errors = true, .models = true}, on_regions(regions, pairs, pairs + folds + 1),
            collect);
}

Value ChunkedSearch::fit(const Context& context, std::span<const FoldMoments> moments) {
  require(moments.size() == starts_.size(), "each start needs its moments");
  std::vector<Condensed> rows;
  for (const FoldMoments& own : moments) rows.push_back(own.condensed());
  recipes_.assign(code_count(fold_ids()) + 1, {});
  const std::vector<Preparation>& preparations = plan_.preparations();
  for (Index done = 0; const Preparation& preparation : preparations) {
    context.progress("searching", real(done++) / real(std::ssize(preparations)));
    const auto start = std::ranges::find(starts_, preparation.start().line(), &Pipeline::line);
    attempt(context, preparation, rows[start - starts_.begin()]);
  }
  context.progress("searching", 1);
  for (std::vector<Recipe>& list : recipes_)
    weigh_recipes(std::span(list).subspan(plan_.plain_is_candidate() ? 0 : 1), plan_.power());

  std::vector<LatentSpace> spaces =
      plan_.spaces(context, rows[0].inputs(), rows[0].fold_ids,
                   std::max(recipes_.back()[0].components, best().components));
  space_ = std::move(spaces.back());
  List models;
  for (std::size_t fold = 0; fold + 1 < recipes_.size(); ++fold) {
    const std::span<const Recipe> own = recipes_[fold];
    models.emplace_back(Record{{"blend", stored_blend(own, true, first_.cols())},
                               {"plain", stored_blend(own.first(1), false, first_.cols())},
                               {"mean", spaces[fold].mean},
                               {"rotations", spaces[fold].rotations},
                               {"loadings", spaces[fold].loadings},
                               {"variances", spaces[fold].variances},
                               {"scale", spaces[fold].scale}});
  }
  return models;
}

Matrix hold_out(const Context& context, const Value& models, MatrixView spectra,
                std::span<const Index> fold_ids) {
  require(std::ssize(fold_ids) == spectra.rows, "each spectrum needs a fold");
  Matrix out = Matrix::unset(spectra.rows, kHeldColumns);
  const Muted muted(context);
  for (Index fold = 0; const Indices& rows : rows_by_fold(fold_ids, std::ssize(models.list()))) {
    const Record& model = models.list()[fold++].record();
    if (rows.empty()) continue;
    const Matrix x = take_rows(spectra, rows);
    const Matrix values = blend_predictions(muted.context(), model.at("blend"), x);
    const Matrix plain = blend_predictions(muted.context(), model.at("plain"), x);
    const LatentSpace space{model.at("mean").as<Vector>(), model.at("scale").as<Vector>(),
                            model.at("rotations").as<Matrix>(), model.at("loadings").as<Matrix>(),
                            model.at("variances").as<Vector>()};
    const Distances distances = space.distances(context, x);
    for (Index i = 0; i < x.rows(); ++i) {
      std::ranges::copy(std::array{values[i][0], plain[i][0], distances.t2[i], distances.q[i]},
                        out[rows[i]]);
    }
  }
  return out;
}

Indices ChunkedSearch::blocked_ids() const {
  return plan_.samples().blocked(std::min(kOrderBlocks, plan_.samples().units().count()));
}

const Recipe& ChunkedSearch::best() const {
  require(!recipes_.empty(), "the search has not been fitted");
  return *std::ranges::max_element(recipes_.back(), {}, &Recipe::weight);
}

OrderEffect ChunkedSearch::blocking(const Context& context, const FoldMoments& blocked) const {
  const Condensed rows = blocked.condensed();
  const Recipe& recipe = best();
  const double error = whole_rmse(context,
                                  {.x = rows.x,
                                   .y = rows.y,
                                   .sample_weight = rows.weights,
                                   .plan = FoldPlan::from_ids(rows.fold_ids),
                                   .components = std::max<Index>(recipe.components, 1),
                                   .tolerance = kSearchTolerance},
                                  recipe.components);
  // Another dealing would take another pass, so the sampling error of an RMSE stands for its
  // spread.
  const double usual = beyond_rounding(recipe.rmse(), recipe);
  return OrderEffect::of(beyond_rounding(error, recipe), usual,
                         usual / std::sqrt(2 * plan_.samples().independent()));
}

Calibration ChunkedSearch::finish(const Context& context, MatrixView held,
                                  const FoldMoments& blocked) const {
  require(held.rows == std::ssize(y_) && held.cols == kHeldColumns, "each row must be held out");
  Evidence evidence{.held_out = {column_of(held, kHeldT2), column_of(held, kHeldQ)},
                    .order = blocking(context, blocked),
                    .grouped = grouped_};
  evidence.recipes = recipes_.back();
  evidence.repeats.push_back({column_of(held, kHeldValue),
                              {},
                              column_of(held, kHeldPlain),
                              means_of_other_folds(y_, fold_ids())});
  evidence.domain = Domain(space_, evidence.held_out, plan_.samples().units());
  return finish_calibration(context,
                            Inputs(first_, MatrixView::column(y_)).set("wavelengths", axis_),
                            options_, plan_, std::move(evidence));
}

}  // namespace overtone
