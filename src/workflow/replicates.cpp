// Scans of one sample form a cluster with a wide gap around it, or are each other's nearest and
// share a reference value that few other rows have, or a class and a place in the table.
// Distances are between whitened PLS scores,
// since raw spectra vary mostly along one or two directions, where close pairs are common.

#include "workflow/replicates.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/latent_space.h"
#include "engine/linalg.h"
#include "engine/pls_batch.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr Index kBins = 48;
constexpr Index kComponents = 8;
/// In fewer dimensions than this, wide gaps arise by chance.
constexpr Index kFewestComponents = 4;
constexpr Index kRowsSampled = 64;
constexpr Index kRowsFitted = 512;
constexpr Index kLargestCluster = 64;
/// Between successive squared distances.
constexpr double kWideGap = 25;

/// Every `step`th row.
MatrixView thinned(MatrixView a, Index step) {
  return {a.data, ceil_div(a.rows, step), a.cols, step * a.stride};
}

/// A row for each component, so that distances vectorise over the samples.
Matrix whitened_scores(const Context& context, const Inputs& inputs) {
  const MatrixView x = inputs.X();
  const VectorOps ops(context);
  const Index width = ceil_div(x.cols, kBins);
  const Matrix binned =
      map_rows(context, x.rows, x.cols / width, x.cols, [&](Index i, double* out) {
        for (Index b = 0; b < x.cols / width; ++b)
          out[b] = std::accumulate(x[i] + b * width, x[i] + (b + 1) * width, 0.0);
      });
  const Index step = ceil_div(x.rows, kRowsFitted);
  const PlsFit fit = fit_pls(context, {.x = thinned(binned, step),
                                       .y = thinned(inputs.y(), step),
                                       .plan = FoldPlan::all_rows(ceil_div(x.rows, step)),
                                       .components = kComponents})[0];
  const LatentSpace space = LatentSpace::of(fit, kComponents);
  Matrix scores = transposed(space.scores(context, binned));
  for (Index a = 0; a < scores.rows(); ++a) {
    ops.shift_and_scale(scores.row(a), 0, 1 / std::sqrt(space.variances[a]), scores[a]);
  }
  return scores;
}

struct Neighbourhood {
  Index nearest;
  bool clustered;
};

Neighbourhood look_around(MatrixView scores, Index row, const Units& units) {
  Vector distances(scores.cols, 0.0);
  for (Index a = 0; a < scores.rows; ++a) {
    for (Index i = 0; i < scores.cols; ++i) {
      distances[i] += (scores[a][i] - scores[a][row]) * (scores[a][i] - scores[a][row]);
    }
  }
  for (Index i = 0; i < scores.cols; ++i) {
    if (units.of_row[i] == units.of_row[row]) distances[i] = INFINITY;
  }
  const Index nearest = std::ranges::min_element(distances) - distances.begin();
  const Index others = scores.cols - units.sizes[units.of_row[row]];

  // Grows the cluster until no further row is within the gap of its edge.
  for (double edge = distances[nearest];;) {
    Index members = 0;
    double next = 0;
    for (const double distance : distances) {
      members += distance <= kWideGap * edge ? 1 : 0;
      next = std::max(next, distance <= kWideGap * edge ? distance : 0);
    }
    if (members > std::min(kLargestCluster, others / 3)) return {nearest, false};
    if (next == edge) return {nearest, true};
    edge = next;
  }
}

/// That a row drawn from the `alike` of its class lies within two rows of this one.
double chance_of_adjacent(Span y, Index row, Index alike) {
  const auto near = std::count(y.begin() + std::max<Index>(row - 2, 0),
                               y.begin() + std::min<Index>(row + 3, std::ssize(y)), y[row]);
  return real(near - 1) / real(std::max<Index>(alike - 1, 1));
}

}  // namespace

Indices scan_clusters(const Context& context, MatrixView spectra, Indices units, Index fewest) {
  const Matrix squares = squared_distances(context, spectra, spectra);
  Indices found = units;
  double last = 0;
  // Single linkage, which keeps the last clusters that a wide gap surrounded.
  const Indices pairs = ascending_order(Span(squares.data(), squares.size()));
  for (Index count = code_count(units); const Index pair : pairs) {
    const Index kept = units[pair / spectra.rows];
    const Index joined = units[pair % spectra.rows];
    if (kept == joined) continue;
    if (last > 0 && squares.data()[pair] > kWideGap * last) found = units;
    if (--count < fewest) break;
    std::ranges::replace(units, joined, kept);
    last = squares.data()[pair];
  }
  return codes_by_appearance(found);
}

std::optional<std::string> find_replicates(const Context& context, const Inputs& inputs,
                                           const Units& units) {
  const Index n = inputs.X().rows;
  if (n < 2 * kComponents) return std::nullopt;
  const Matrix scores =
      whitened_scores({.device = Device::kCpu, .threads = context.thread_count()}, inputs);
  if (scores.rows() < kFewestComponents) return std::nullopt;

  const Vector y = column_of(inputs.y(), 0);
  const Index step = ceil_div(n, kRowsSampled);
  std::vector<Neighbourhood> sample(ceil_div(n, step));
  parallel_ranges(context, std::ssize(sample), row_grain(2 * scores.size()),
                  [&](Index first, Index last) {
                    for (Index i = first; i < last; ++i)
                      sample[i] = look_around(scores, i * step, units);
                  });
  const bool labels = !inputs.classes.empty();
  double clustered = 0;
  double twins = 0;
  std::pair<Index, Index> example;
  for (Index row = 0; row < n; row += step) {
    const Neighbourhood around = sample[row / step];
    const Index alike = std::ranges::count(y, y[row]);
    const bool twin =
        y[around.nearest] == y[row] &&
        (labels ? std::abs(around.nearest - row) <= 2 : alike <= std::min(kLargestCluster, n / 8));
    if (labels) twins -= chance_of_adjacent(y, row, alike);
    if (around.clustered || (twin && clustered == 0)) example = std::minmax(row, around.nearest);
    clustered += around.clustered ? 1 : 0;
    twins += twin ? 1 : 0;
  }
  const auto sampled = static_cast<double>(sample.size());
  if (clustered < std::max(3.0, 0.1 * sampled) &&
      twins < std::max(6.0, (labels ? 0.125 : 0.25) * sampled))
    return std::nullopt;
  return text(
      "About ", std::round(100 * std::max(clustered, twins) / sampled),
      "% of the spectra have a near-identical one that can fall in another fold, such as rows ",
      example.first + 1, " and ", example.second + 1,
      " (counting from 1). If these are scans of one sample, give them one group; otherwise the "
      "cross-validated error is too small.");
}

}  // namespace overtone
