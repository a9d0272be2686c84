#include "methods/shared/max_min.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/statistics.h"
#include "engine/linalg.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr Index kBlock = 128;

/// Two rows are no further apart than the sum of their distances from the mean, so only the
/// outermost need comparing with the rest.
Indices farthest_pair(const Context& context, MatrixView points) {
  const Vector centre = column_means(points);
  Vector radii = column_of(squared_distances(context, points, MatrixView::one_row(centre)), 0);
  for (double& radius : radii) radius = -std::sqrt(radius);
  const Indices outermost = ascending_order(radii);

  Indices pair{0, 1};
  double widest = 0;
  for (Index first = 0; first < points.rows; first += kBlock) {
    if (4.000001 * std::pow(radii[outermost[first]], 2) <= widest) break;
    const auto rows = std::span(outermost).subspan(first, std::min(kBlock, points.rows - first));
    const Matrix distances = squared_distances(context, take_rows(points, rows), points);
    for (Index i = 0; i < distances.rows(); ++i) {
      const Index other = argmax(distances.row(i));
      const Indices own{std::min(rows[i], other), std::max(rows[i], other)};
      const double distance = distances[i][other];
      if (distance > widest || (distance == widest && distance > 0 && own < pair)) pair = own;
      widest = std::max(widest, distance);
    }
  }
  return pair;
}

}  // namespace

// Distances are taken for a block of the likeliest next picks at once, which reads the data once
// for many picks. The block grows while its guesses are used.
Indices max_min_order(const Context& context, MatrixView points, Index count) {
  Vector nearest(points.rows, std::numeric_limits<double>::infinity());
  Indices order;
  Indices block = farthest_pair(context, points);
  while (std::ssize(order) < count) {
    const Matrix distances = squared_distances(context, take_rows(points, block), points);
    const Index before = std::ssize(order);
    while (std::ssize(order) < count) {
      const Index pick = order.size() < 2 ? block[order.size()] : argmax(nearest);
      const Index known = std::ranges::find(block, pick) - block.begin();
      if (known == std::ssize(block)) break;
      order.push_back(pick);
      for (Index i = 0; i < points.rows; ++i)
        nearest[i] = std::min(nearest[i], distances[known][i]);
      nearest[pick] = -1;
    }
    const Index size = std::min({2 * (std::ssize(order) - before), kBlock, points.rows});
    block = index_range(0, points.rows);
    std::ranges::partial_sort(block, block.begin() + size, {},
                              [&](Index i) { return std::pair(-nearest[i], i); });
    block.resize(size);
    context.progress("selecting", static_cast<double>(order.size()) / static_cast<double>(count));
  }
  return order;
}

}  // namespace overtone
