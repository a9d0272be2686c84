#include "workflow/findings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/parallel.h"
#include "core/statistics.h"
#include "engine/linalg.h"

namespace overtone {
namespace {

/// A spectrum this many times beyond the 95% limit is no ordinary false alarm.
constexpr double kFarBeyondLimit = 3;
constexpr Index kBlocks = 5;
constexpr Index kNeighbours = 10;
constexpr Index kRowsSampled = 128;

struct Neighbourhood {
  Index nearest;
  /// Its squared distance over that of the tenth nearest.
  double closeness;
};

Neighbourhood neighbours_in_other_units(Span distances, Index row, const Units& units) {
  Indices others = index_range(0, std::ssize(distances));
  std::erase_if(others, [&](Index i) { return units.of_row[i] == units.of_row[row]; });
  const Index count = std::min(kNeighbours, std::ssize(others));
  std::ranges::partial_sort(others, others.begin() + count, {},
                            [&](Index i) { return distances[i]; });
  return {others[0], distances[others[0]] / distances[others[count - 1]]};
}

}  // namespace

bool beats_the_mean(double rmse, double mean_rmse, Span y, const Units& units) {
  // Scans of one sample share a reference value, and are one piece of evidence between them.
  std::set<std::pair<Index, double>> references;
  for (std::size_t i = 0; i < y.size(); ++i) references.emplace(units.of_row[i], y[i]);
  return std::ranges::min(y) < std::ranges::max(y) &&
         beats_chance(rmse * rmse, mean_rmse * mean_rmse, std::ssize(references));
}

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

double blocking_penalty(const Context& context, const Inputs& inputs, const Search& search) {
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
  return rmse(search.samples().blocked(folds)) /
         rmse(search.samples().stratified(folds, context.seed));
}

// Scans of one sample lie far closer to each other than to the tenth neighbour, or are each other's
// nearest and share a reference value that few other rows have. Looking from a sample of the rows
// keeps the work linear.
std::optional<std::string> find_replicates(const Context& context, const Inputs& inputs,
                                           const LatentSpace& space, const Units& units) {
  const Index n = inputs.X().rows;
  if (space.variances.size() < 4) return std::nullopt;
  Matrix scores = space.scores(context, inputs.X());
  for (Index i = 0; i < scores.size(); ++i)
    scores.data()[i] /= std::sqrt(space.variances[i % scores.cols()]);
  const Vector y = column_of(inputs.y(), 0);

  const Index step = ceil_div(n, kRowsSampled);
  const MatrixView sample(scores.data(), ceil_div(n, step), scores.cols(), step * scores.cols());
  const Matrix distances = squared_distances(context, sample, scores);
  double close = 0;
  double same_value = 0;
  std::pair<Index, Index> example;
  for (Index row = 0; row < n; row += step) {
    const auto [nearest, closeness] =
        neighbours_in_other_units(distances.row(row / step), row, units);
    const bool twin = y[nearest] == y[row] && std::ranges::count(y, y[row]) <= kNeighbours;
    if (closeness < 0.03 || twin) example = std::minmax(row, nearest);
    close += closeness < 0.03 ? 1 : 0;
    same_value += twin ? 1 : 0;
  }
  const auto sampled = static_cast<double>(sample.rows);
  if (close < 0.1 * sampled && same_value < 0.2 * sampled) return std::nullopt;
  return text(
      "About ", std::round(100 * std::max(close, same_value) / sampled),
      "% of the spectra have a near-identical one that can fall in another fold, such as rows ",
      example.first + 1, " and ", example.second + 1,
      " (counting from 1). If these are scans of one sample, give them one group; otherwise the "
      "expected error is too small.");
}

}  // namespace overtone
