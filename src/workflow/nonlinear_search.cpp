#include "workflow/nonlinear_search.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/muted.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/kernel_ridge.h"
#include "engine/local_pls.h"
#include "engine/point_distances.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr Index kMostExactRows = 1000;
constexpr Index kLandmarks = 300;
constexpr Index kMostLocalRows = 4000;
constexpr std::array<Index, 2> kNeighbours = {32, 96};
constexpr Index kMostLocalComponents = 16;

/// Each row's squared distances from the rows `centres`, after the steps. Returns their mean, or
/// zero if that is only rounding error.
double measure(const Context& context, const SearchPlan& plan, const Preparation& preparation,
               const Indices& centres, Matrix& squares) {
  const MatrixView x = preparation.inputs().X();
  const Matrix known =
      preparation.steps().transform(Muted(context).context(), take_rows(x, centres));
  if (known.rows() == x.rows) {
    write_distances(context, known, squares);
  } else {
    Matrix buffer;
    write_distances(context, plan.apply(context, preparation, buffer), known, squares);
  }
  const VectorOps ops(context);
  const Matrix means = map_rows(context, x.rows, 1, known.rows(),
                                [&](Index i, double* out) { *out = ops.mean(squares.row(i)); });
  const Vector middle = column_means(known);
  const double spread = mean(Span(means.data(), x.rows));
  return spread > 1e-24 * ops.dot(middle, middle) + 1e-280 ? spread : 0;
}

/// Takes one recipe's predictions into each repeat. Returns its best column and that one's RMSECV.
template <class Predictions>
std::pair<Index, double> take_in(std::vector<NestedFolds>& repeats, Span y, Predictions of_repeat) {
  Vector squares;
  for (std::size_t r = 0; r < repeats.size(); ++r) {
    const Trial trial = repeats[r].try_settings(of_repeat(r), y);
    repeats[r].take_in_nonlinear(trial);
    const Span own = trial.curves.row(0);
    squares.resize(own.size());
    for (std::size_t i = 0; i < own.size(); ++i) squares[i] += own[i];
  }
  const Index best = argmin(squares);
  return {best, std::sqrt(squares[best] / real(std::ssize(y) * std::ssize(repeats)))};
}

}  // namespace

void NonlinearSearch::run(const Context& context, std::vector<NestedFolds>& repeats) {
  y_ = column_of(plan_.preparations()[0].inputs().y(), 0);
  const Index n = std::ssize(y_);
  if (plan_.is_small() || std::ranges::min(y_) == std::ranges::max(y_)) {
    limit_ = "The set is too small or too uniform for kernel and local models.";
    return;
  }
  const Indices all = index_range(0, n);
  centres_ = n > kMostExactRows ? plan_.samples().evenly(kLandmarks) : all;
  if (n > kMostExactRows) {
    limit_ =
        text("With over ", kMostExactRows, " samples, kernel models are approximated on ",
             kLandmarks, " of them",
             n > kMostLocalRows ? text("; with over ", kMostLocalRows, ", no local model is tried.")
                                : ".");
  }

  Matrix squares;
  Matrix whole;
  const Index total = std::ssize(plan_.preparations());
  for (Index number = plan_.plain_is_candidate() ? 0 : 1; number < total; ++number) {
    context.progress("searching",
                     plan_.linear_part() + (1 - plan_.linear_part()) * real(number) / real(total));
    const Preparation& preparation = plan_.preparations()[number];
    if (preparation.steps().learns()) {
      if (!limit_.ends_with("learn."))
        limit_ += text(limit_.empty() ? "" : " ", "Only linear models follow steps that learn.");
      continue;
    }
    const double spread = measure(context, plan_, preparation, centres_, squares);
    if (spread == 0) continue;
    try_kernels(context, preparation, squares, spread, repeats);
    if (n > kMostLocalRows || !preparation.suits_local_models()) continue;
    if (n > kMostExactRows) measure(context, plan_, preparation, all, whole);
    try_locals(context, preparation, n > kMostExactRows ? whole : squares, repeats);
  }
}

void NonlinearSearch::try_kernels(const Context& context, const Preparation& preparation,
                                  MatrixView squares, double spread,
                                  std::vector<NestedFolds>& repeats) {
  const std::array<KernelGrid, 2> grids = {
      KernelGrid{1 / (64 * spread), {1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7}},
      KernelGrid{1 / (4 * spread), {1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5}}};
  std::vector<std::vector<KernelRidgePath>> paths;
  paths.reserve(repeats.size());
  for (const NestedFolds& repeat : repeats) {
    paths.push_back(
        squares.cols == squares.rows
            ? exact_kernel_ridge(context, squares, y_, repeat.plan(), grids)
            : landmark_kernel_ridge(context, squares, centres_, y_, repeat.plan(), grids));
  }
  for (std::size_t g = 0; g < grids.size(); ++g) {
    const auto [best, rmse] =
        take_in(repeats, y_, [&](std::size_t r) { return std::span(paths[r][g].predictions); });
    const Span coefficients = paths[0][g].coefficients.row(best);
    recipes_.push_back({.preparation = &preparation,
                        .penalty = grids[g].penalties[best],
                        .kernel = {grids[g].gamma, {coefficients.begin(), coefficients.end()}},
                        .intercept = paths[0][g].intercepts[best],
                        .rmse = rmse});
  }
}

void NonlinearSearch::try_locals(const Context& context, const Preparation& preparation,
                                 MatrixView squares, std::vector<NestedFolds>& repeats) {
  const Index components = std::min(kMostLocalComponents, plan_.most_components());
  std::vector<std::vector<std::vector<Matrix>>> curves;
  curves.reserve(repeats.size());
  for (const NestedFolds& repeat : repeats)
    curves.push_back(
        local_pls_curves(context, squares, y_, repeat.plan(), kNeighbours, components));
  for (std::size_t size = 0; size < kNeighbours.size(); ++size) {
    const auto [best, rmse] =
        take_in(repeats, y_, [&](std::size_t r) { return std::span(curves[r][size]); });
    recipes_.push_back({.preparation = &preparation,
                        .neighbours = std::min(kNeighbours[size], squares.rows),
                        .components = best,
                        .rmse = rmse});
  }
}

void NonlinearSearch::weigh(double linear_rmse, double best_weight) {
  Vector errors;
  for (const NonlinearRecipe& recipe : recipes_) errors.push_back(recipe.rmse * recipe.rmse);
  const Shares shares =
      share_out(linear_rmse * linear_rmse, 1 / best_weight, errors, plan_.power());
  linear_share_ = shares.linear;
  for (std::size_t i = 0; i < recipes_.size(); ++i) recipes_[i].weight = shares.nonlinear[i];
}

NonlinearModel NonlinearSearch::model() const {
  NonlinearModel model{.linear_share = linear_share_};
  const Preparation* last = nullptr;
  bool local = false;
  for (const NonlinearRecipe& recipe : recipes_) {
    if (recipe.weight == 0) continue;
    if (std::exchange(last, recipe.preparation) != recipe.preparation)
      model.members.push_back({last->steps().part(0, last->steps().size())});
    NonlinearModel::Member& member = model.members.back();
    if (recipe.neighbours > 0) {
      member.locals.push_back({recipe.neighbours, recipe.components, recipe.weight});
      local = true;
    } else {
      for (double& value : member.kernels.emplace_back(recipe.kernel).coefficients)
        value *= recipe.weight;
      model.intercept += recipe.weight * recipe.intercept;
    }
  }
  if (model.members.empty()) return model;

  Indices rows = centres_;
  for (Index i = 0; local && i < std::ssize(y_); ++i) {
    if (std::ranges::count(centres_, i) == 0) rows.push_back(i);
  }
  model.spectra = take_rows(plan_.preparations()[0].inputs().X(), rows);
  for (const Index row : rows) model.references.push_back(y_[row]);
  model.prepare();
  return model;
}

List NonlinearSearch::describe() const {
  Vector errors;
  for (const NonlinearRecipe& recipe : recipes_) errors.push_back(recipe.rmse);
  List out;
  for (const Index i : ascending_order(errors)) {
    const NonlinearRecipe& recipe = recipes_[i];
    const bool local = recipe.neighbours > 0;
    out.emplace_back(Record{{"kind", local ? "local" : "kernel"},
                            {"preprocessing", recipe.preparation->steps().line()},
                            {"gamma", local ? Value() : Value(recipe.kernel.gamma)},
                            {"penalty", local ? Value() : Value(recipe.penalty)},
                            {"n_neighbors", local ? Value(recipe.neighbours) : Value()},
                            {"n_components", local ? Value(recipe.components) : Value()},
                            {"rmsecv", recipe.rmse},
                            {"weight", recipe.weight}});
  }
  return out;
}

}  // namespace overtone
