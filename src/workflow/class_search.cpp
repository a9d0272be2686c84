#include "workflow/class_search.h"

#include <algorithm>
#include <cmath>

#include "core/muted.h"
#include "core/real.h"
#include "core/statistics.h"

namespace overtone {
namespace {

/// Calls visit(outer, row, place, scored) wherever the prediction at `place`, among those of all
/// the splits, serves an outer fold or the final model. A scored one helps to choose.
template <class Visit>
void for_each_use(const FoldPlan& folds, Visit visit) {
  const Index final_model = std::ssize(folds.folds());
  for (Index s = 0, place = 0; s < folds.size(); ++s) {
    const Indices& held_out = folds[s].held_out;
    for (std::size_t part = 0; part < held_out.size(); ++part) {
      for (const Index row : folds.folds()[held_out[part]]) {
        visit(held_out.size() == 2 ? held_out[1 - part] : final_model, row, place, true);
        if (held_out.size() == 1) visit(held_out[0], row, place, false);
        ++place;
      }
    }
  }
}

/// Each region's predictions, of every split in turn.
std::vector<Matrix> refitted_curves(const Context& context, const Refitting& refitting,
                                    const FoldPlan& folds, const Preparation& preparation) {
  const Muted muted(context);
  const Index tests = folds.rows() * std::ssize(folds.folds());
  std::vector<Matrix> all(preparation.regions().size());
  for (Index s = 0, place = 0; s + 1 < folds.size(); place += folds.test_count(s++)) {
    context.progress("refitting", real(s) / real(folds.size()));
    const std::vector<Matrix> own =
        refitting.predict(muted.context(), folds, s, preparation.regions(), preparation.width());
    for (std::size_t r = 0; r < own.size(); ++r) {
      if (s == 0) all[r] = Matrix::unset(tests, own[r].cols());
      std::copy_n(own[r].data(), own[r].size(), all[r][place]);
    }
  }
  context.progress("refitting", 1);
  return all;
}

}  // namespace

ClassSearch::ClassSearch(const Context& context, const SearchPlan& plan)
    : plan_(plan), y_(plan.preparations()[0].inputs().y()) {
  for (const Indices& ids : plan.fold_ids()) {
    folds_.push_back(nested_plan(ids));
    blends_.emplace_back(code_count(ids) + 1, Blend(plan.power()));
  }
  for (const Preparation& preparation : plan.preparations()) {
    first_recipe_.push_back(std::ssize(recipes_));
    for (const Region region : preparation.regions()) recipes_.push_back({&preparation, region});
  }
  fits_.resize(recipes_.size());

  std::vector<std::vector<Tested>> tests(plan.preparations().size());
  plan.try_all(
      context,
      [&](Index number, Matrix& buffer) { tests[number] = attempt(context, number, buffer); },
      [&](Index number) {
        const std::vector<Tested> own = std::move(tests[number]);
        if (number == 0 && !plan.plain_is_candidate()) return;
        for (std::size_t i = 0; i < own.size(); ++i) {
          std::vector<Blend>& blends = blends_[i * blends_.size() / own.size()];
          for (std::size_t fold = 0; fold < blends.size(); ++fold)
            blends[fold].add(own[i].errors[fold], own[i].outputs[fold]);
        }
      });
  weigh_recipes(std::span(recipes_).subspan(plan.plain_is_candidate() ? 0 : 1), plan.power());
  context.progress("searching", 1);
}

Matrix ClassSearch::outputs(Index repeat, Index fold) const {
  const Vector values = blends_[repeat][fold].mean();
  return Matrix(MatrixView(values.data(), y_.rows, y_.cols));
}

std::vector<ClassSearch::Tested> ClassSearch::attempt(const Context& context, Index number,
                                                      Matrix& buffer) {
  const Preparation& preparation = plan_.preparations()[number];
  const std::vector<Region>& regions = preparation.regions();
  const Index count = std::ssize(regions);
  const Index first = first_recipe_[number];
  std::vector<Tested> tests(folds_.size() * count);
  if (preparation.steps().learns()) {
    const Inputs& inputs = preparation.inputs();
    const PlsProblem settings{
        .components = plan_.most_components(), .responses = y_.cols, .tolerance = kSearchTolerance};
    const Muted muted(context);
    const Refitting refitting(muted.context(), inputs, preparation.steps(), settings);
    for (Index next = 0; const FoldPlan& folds : folds_) {
      for (const Matrix& curves : refitted_curves(context, refitting, folds, preparation))
        tests[next++] = test(folds, curves);
    }
    const OwnedInputs training = preparation.steps().fresh_copy().fit_transform(
        muted.context(), {inputs, index_range(0, y_.rows)});
    std::ranges::move(fit_regions(context, training.view(), settings, regions),
                      fits_.begin() + first);
  } else {
    const PendingSpectra x = plan_.apply(context, preparation, buffer);
    std::optional<PlsBatch> batch;
    for (Index repeat = 0; repeat < std::ssize(folds_); ++repeat) {
      batch.emplace(context, plan_.problem(preparation, x, folds_[repeat]));
      const auto tested = [&](Index r, Variant& variant) {
        variant.use_columns(regions[r].first, regions[r].last);
        --variant.last_split;
      };
      batch->run(count, {.predictions = true}, tested, [&](Index r, Job& job) {
        regions[r].level_off(job.predictions, plan_.most_components() + 1);
        tests[repeat * count + r] = test(folds_[repeat], job.predictions);
      });
    }
    const auto whole = [&](Index r, Variant& variant) {
      variant.use_columns(regions[r].first, regions[r].last);
      variant.first_split = variant.last_split - 1;
    };
    batch->run(count, {.models = true}, whole,
               [&](Index r, Job& job) { fits_[first + r] = std::move(job.fits[0]); });
  }

  for (Index r = 0; r < count; ++r) {
    Recipe& recipe = recipes_[first + r];
    for (Index a = 0; a <= plan_.most_components(); ++a) {
      double squares = 0;
      for (Index i = r; i < std::ssize(tests); i += count) squares += tests[i].curve[a];
      recipe.curve.push_back(std::sqrt(squares / real(y_.size() * std::ssize(folds_))));
    }
    recipe.components = argmin(recipe.curve);
  }
  return tests;
}

ClassSearch::Tested ClassSearch::test(const FoldPlan& folds, MatrixView curves) const {
  const Index length = curves.cols / y_.cols;
  const Index count = std::ssize(folds.folds()) + 1;
  Matrix squares(count, length);
  for_each_use(folds, [&](Index outer, Index row, Index place, bool scored) {
    for (Index k = 0; scored && k < y_.cols; ++k) {
      for (Index a = 0; a < length; ++a)
        squares[outer][a] += std::pow(curves[place][k * length + a] - y_[row][k], 2);
    }
  });
  Tested out{.curve = Vector(squares[count - 1], squares[count - 1] + length),
             .outputs = std::vector<Vector>(count, Vector(y_.size()))};
  Indices chosen;
  for (Index outer = 0; outer < count; ++outer) {
    chosen.push_back(argmin(squares.row(outer)));
    out.errors.push_back(squares[outer][chosen.back()]);
  }
  for_each_use(folds, [&](Index outer, Index row, Index place, bool /*scored*/) {
    for (Index k = 0; k < y_.cols; ++k)
      out.outputs[outer][row * y_.cols + k] = curves[place][k * length + chosen[outer]];
  });
  return out;
}

}  // namespace overtone
