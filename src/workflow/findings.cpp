#include "workflow/findings.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace overtone {
namespace {

/// A spectrum this many times beyond the 95% limit is no ordinary false alarm.
constexpr double kFarBeyondLimit = 3;
constexpr Index kBlocks = 5;
constexpr Index kDealings = 12;
/// Blocked folds lose a little on most data, since they leave ranges of the response untrained.
constexpr double kMuchWorse = 1.2;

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

OrderEffect order_effect(const Context& context, const Inputs& inputs, const Search& search) {
  const Recipe& best = search.best();
  const Index folds = std::min(kBlocks, search.samples().units().count());
  Matrix buffer;
  const MatrixView x = best.preparation->apply(context, inputs.X(), buffer);
  const auto rmse = [&](const Indices& fold_ids) {
    PlsBatch batch(context,
                   {.x = x.column_range(best.region.first, best.region.last - best.region.first),
                    .y = inputs.y(),
                    .plan = FoldPlan::from_ids(fold_ids),
                    .components = std::max<Index>(best.components, 1),
                    .tolerance = kSearchTolerance});
    const Matrix curve = batch.rmse(
        1, [&](Index, Variant& variant) { variant.use_columns(0, batch.problem().x.cols); });
    // Errors that are only rounding are all alike.
    return std::max({curve[0][best.components], 1e-6 * best.curve[0], 1e-100});
  };
  const double blocked = rmse(search.samples().blocked(folds));
  Vector random;
  do {
    random.push_back(rmse(random_folds(x.rows, search.samples().units().of_row, folds,
                                       context.seed + random.size())));
  } while (std::ssize(random) < kDealings && blocked > (1 + kMuchWorse) / 2 * mean(random));
  const double usual = mean(random);
  return {blocked / usual,
          blocked > kMuchWorse * usual && blocked > usual + 3.5 * standard_deviation(random)};
}

}  // namespace overtone
