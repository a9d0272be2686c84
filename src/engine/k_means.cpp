#include "engine/k_means.h"

#include <limits>
#include <numeric>

#include "backend/cpu/kernels.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/statistics.h"
#include "core/units.h"
#include "engine/held_points.h"
#include "engine/neighbours.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr Index kMostProposals = 2048;

/// Rows are proposed in batches, by the distances that held before the batch. Accepting each with
/// the chance new / old distance gives the law of draws made one at a time.
Indices draw_seeds(HeldPoints& points, Index k, Random random) {
  Indices seeds{random.below(points.x().rows)};
  Indices rest = index_range(0, points.x().rows);
  Vector nearest(rest.size(), std::numeric_limits<double>::infinity());
  for (std::size_t compared = 0; std::ssize(seeds) < k;) {
    points.find_nearer(rest, std::span(seeds).subspan(compared), nearest);
    compared = seeds.size();
    std::size_t kept = 0;
    for (std::size_t i = 0; i < rest.size(); ++i) {
      rest[kept] = rest[i];
      nearest[kept] = nearest[i];
      kept += nearest[i] > 0 ? 1 : 0;
    }
    if (kept == 0) break;
    rest.resize(kept);
    nearest.resize(kept);
    Vector totals(kept);
    std::partial_sum(nearest.begin(), nearest.end(), totals.begin());

    const Index size = std::min({1 + std::ssize(seeds) / 2, std::ssize(rest), kMostProposals});
    Indices rows;
    Vector before;
    for (Index i = 0; i < size; ++i) {
      const auto place =
          std::upper_bound(totals.begin(), totals.end() - 1, random.uniform() * totals.back());
      rows.push_back(rest[place - totals.begin()]);
      before.push_back(nearest[place - totals.begin()]);
    }
    const CloseLists close = points.close_pairs(rows, before);
    Vector now = before;
    for (Index i = 0; i < size && std::ssize(seeds) < k; ++i) {
      if (random.uniform() * before[i] >= now[i]) continue;
      seeds.push_back(rows[i]);
      for (const ClosePair& pair : close.around(i)) {
        now[pair.own] = std::min(now[pair.own], pair.distance);
      }
    }
  }
  // Only copies of the seeds are left.
  std::vector<char> seeded(points.x().rows);
  for (const Index seed : seeds) seeded[seed] = 1;
  for (Index row = 0; std::ssize(seeds) < k; ++row) {
    if (seeded[row] == 0) seeds.push_back(row);
  }
  return seeds;
}

Matrix gathered(const Context& context, MatrixView x, std::span<const Index> rows) {
  return map_rows(context, std::ssize(rows), x.cols, x.cols,
                  [&](Index i, double* out) { std::ranges::copy(x.row(rows[i]), out); });
}

/// Moves rows to their nearest centres. A row that lies on its own centre has no better.
Indices reassigned(const Context& context, MatrixView x, MatrixView centres,
                   const Clusters& clusters) {
  Indices movable = index_range(0, x.rows);
  std::erase_if(movable, [&](Index row) { return clusters.squares[row] == 0; });
  Indices of_row = clusters.of_row;
  if (movable.empty()) return of_row;
  const Neighbours nearest = nearest_rows(context, centres, gathered(context, x, movable), 1);
  for (std::size_t i = 0; i < movable.size(); ++i) of_row[movable[i]] = nearest.rows[i];

  Indices sizes(centres.rows, 0);
  for (const Index cluster : of_row) ++sizes[cluster];
  if (std::ranges::count(sizes, 0) == 0) return of_row;
  Vector negated(x.rows, 0.0);
  for (Index i = 0; i < std::ssize(movable); ++i) negated[movable[i]] = -nearest.distances[i][0];
  const Indices farthest = ascending_order(negated);
  for (Index cluster = 0, next = 0; cluster < centres.rows; ++cluster) {
    if (sizes[cluster] > 0) continue;
    while (sizes[of_row[farthest[next]]] == 1) ++next;
    --sizes[std::exchange(of_row[farthest[next]], cluster)];
    sizes[cluster] = 1;
  }
  return of_row;
}

/// Moves the centres of the clusters that gain or lose rows. Returns whether there are any.
bool adopt(const Context& context, MatrixView x, Indices of_row, Matrix& centres,
           Clusters& clusters) {
  std::vector<char> changed(centres.rows());
  for (Index row = 0; row < x.rows; ++row) {
    if (of_row[row] == clusters.of_row[row]) continue;
    changed[of_row[row]] = 1;
    if (clusters.of_row[row] >= 0) changed[clusters.of_row[row]] = 1;
  }
  const std::vector<Indices> members = Units(of_row, "cluster(s)").members();
  clusters.of_row = std::move(of_row);
  const cpu::Kernels& simd = cpu::kernels(context);
  parallel_ranges(context, centres.rows(), row_grain(x.cols), [&](Index first, Index last) {
    for (Index cluster = first; cluster < last; ++cluster) {
      if (changed[cluster] == 0) continue;
      double* centre = centres[cluster];
      std::fill_n(centre, x.cols, 0.0);
      const double share = 1 / static_cast<double>(members[cluster].size());
      for (const Index row : members[cluster]) simd.add(x.cols, share, x[row], centre);
      for (const Index row : members[cluster]) {
        simd.squared_distances(x.cols, centre, x[row], 0, 1, &clusters.squares[row]);
      }
    }
  });
  return std::ranges::count(changed, 1) > 0;
}

}  // namespace

Indices k_means_seeds(const Context& context, MatrixView x, Index k, Index starts) {
  return select_points(context, x, {.picks = k, .repeats = starts}, [&](HeldPoints& points) {
    Indices seeds;
    for (Index start = 0; start < starts; ++start) {
      const Indices own = draw_seeds(points, k, Random(context.seed, start));
      seeds.insert(seeds.end(), own.begin(), own.end());
    }
    return seeds;
  });
}

Clusters k_means(const Context& context, MatrixView x, std::span<const Index> seeds,
                 Index most_iterations) {
  Matrix centres = gathered(context, x, seeds);
  Clusters clusters{Indices(x.rows, -1), Vector(x.rows, std::numeric_limits<double>::infinity())};
  for (Index cluster = 0; cluster < centres.rows(); ++cluster) {
    clusters.of_row[seeds[cluster]] = cluster;
    clusters.squares[seeds[cluster]] = 0;
  }
  if (most_iterations == 0) {
    clusters.of_row = reassigned(context, x, centres, clusters);
    for (Index row = 0; row < x.rows; ++row) {
      cpu::kernels(context).squared_distances(x.cols, centres[clusters.of_row[row]], x[row], 0, 1,
                                              &clusters.squares[row]);
    }
  }
  for (Index iteration = 0; iteration < most_iterations; ++iteration) {
    // Among copies, rounding could otherwise pass rows back and forth for ever.
    const double before = sum(clusters.squares);
    clusters.converged =
        !adopt(context, x, reassigned(context, x, centres, clusters), centres, clusters) ||
        sum(clusters.squares) >= before;
    if (clusters.converged) break;
  }
  return clusters;
}

}  // namespace overtone
