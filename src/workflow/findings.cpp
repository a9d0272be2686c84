#include "workflow/findings.h"

#include <algorithm>
#include <cmath>

#include "core/muted.h"
#include "core/statistics.h"

namespace overtone {
namespace {

/// A spectrum this many times beyond the 95% limit is no ordinary false alarm.
constexpr double kFarBeyondLimit = 3;
constexpr Index kDealings = 12;
/// Blocked folds lose a little on most data, since they leave ranges of the response untrained.
constexpr double kMuchWorse = 1.2;

double refitted_rmse(const Context& context, const Refitting& refitting, const PlsProblem& problem,
                     const Recipe& recipe) {
  Vector errors;
  for (Index s = 0; s < problem.plan.size(); ++s) {
    const std::vector<Matrix> curves =
        refitting.predict(context, problem.plan, s, {recipe.region}, recipe.preparation->width());
    for (Index i = 0; const Index row : problem.plan.test_rows(s)) {
      errors.push_back(curves[0][i++][recipe.components] - problem.y[row][0]);
    }
  }
  return root_mean_square(errors);
}

}  // namespace

List find_suspects(Span errors, Span y, const Domain& domain, const Distances& held_out) {
  const Index n = std::ssize(errors);
  const double centre = median({errors.begin(), errors.end()});
  Vector sizes;
  for (const double error : errors) sizes.push_back(std::abs(error - centre));
  const double usual = std::max(median(sizes) / normal_quantile(0.75), 1e-9 * root_mean_square(y));
  const double cut = std::max(3.5, normal_quantile(1 - 0.025 / static_cast<double>(n)));
  const double limit = domain.limit(0.95);

  // Wrong values come before odd spectra, since they harm every other prediction.
  std::vector<std::tuple<bool, double, Index, std::string>> found;
  for (Index i = 0; i < n; ++i) {
    const double beyond = domain.remoteness(held_out.t2[i], held_out.q[i]) / limit;
    const bool wrong = sizes[i] > cut * usual;
    const bool odd = beyond > kFarBeyondLimit;
    if (!wrong && !odd) continue;
    const std::string value =
        text("its held-out error is ", std::round(sizes[i] / usual), " times the usual");
    const std::string spectrum =
        text("its spectrum is ", std::round(beyond), " times the limit from the others");
    found.emplace_back(!wrong, wrong ? -sizes[i] : -beyond, i,
                       wrong && odd ? text(value, ", and ", spectrum)
                       : wrong      ? value
                                    : spectrum);
  }
  std::ranges::sort(found);
  List suspects;
  for (const auto& entry : found) {
    suspects.emplace_back(
        Record{{"row", std::get<Index>(entry)}, {"reason", std::get<std::string>(entry)}});
  }
  return suspects;
}

OrderEffect OrderEffect::of(double blocked, double usual, double spread) {
  return {blocked / usual, blocked > kMuchWorse * usual && blocked > usual + 3.5 * spread};
}

double beyond_rounding(double rmse, const Recipe& recipe) {
  return std::max({rmse, 1e-6 * recipe.curve[0], 1e-100});
}

double whole_rmse(const Context& context, PlsProblem problem, Index components) {
  const Index width = problem.x.cols;
  return PlsBatch(context, std::move(problem)).rmse(1, [&](Index, Variant& variant) {
    variant.use_columns(0, width);
  })[0][components];
}

OrderEffect order_effect(const Context& context, const Inputs& inputs, const Search& search) {
  const Recipe& best = search.best();
  const Index folds = std::min(kOrderBlocks, search.samples().units().count());
  const Preparation& preparation = *best.preparation;
  const PlsProblem settings{.components = std::max<Index>(best.components, 1),
                            .tolerance = kSearchTolerance};
  const Muted muted(context);
  Matrix buffer;
  const auto crop = create("pp_crop", {{"start", best.region.first}, {"end", best.region.last}});
  std::optional<PendingSpectra> x;
  std::optional<Refitting> refitting;
  if (preparation.steps().learns()) {
    refitting.emplace(muted.context(), preparation.inputs(), preparation.steps(), settings);
  } else {
    x = search.plan().apply(context, preparation, buffer);
    crop->fit(context, Inputs(Matrix(1, preparation.width())));
    if (best.region.last - best.region.first < preparation.width()) x->add(context, *crop);
  }
  const auto rmse = [&](const Indices& fold_ids) {
    PlsProblem problem = settings;
    problem.x = x ? x->shape() : MatrixView();
    problem.pending = x ? &*x : nullptr;
    problem.y = inputs.y();
    problem.plan = FoldPlan::from_ids(fold_ids);
    const double error = refitting ? refitted_rmse(muted.context(), *refitting, problem, best)
                                   : whole_rmse(context, std::move(problem), best.components);
    return beyond_rounding(error, best);
  };
  const double blocked = rmse(search.samples().blocked(folds));
  Vector random;
  do {
    random.push_back(rmse(random_folds(inputs.X().rows, search.samples().units().of_row, folds,
                                       context.seed + random.size())));
  } while (std::ssize(random) < kDealings && blocked > (1 + kMuchWorse) / 2 * mean(random));
  return OrderEffect::of(blocked, mean(random), standard_deviation(random));
}

bool beats_chance_of_selection(double rmse, double mean_rmse, double samples, Index channels) {
  const double share = std::pow(rmse / mean_rmse, 2);
  const double freedom = std::max(samples - 2, 1.0);
  const double least = f_quantile(1 - 0.01 / static_cast<double>(channels), 1, freedom);
  return beats_chance(share, 1, samples) && share < freedom / (freedom + least);
}

}  // namespace overtone
