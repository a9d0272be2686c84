#include "engine/local_weights.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/rows.h"

namespace overtone {

Indices smallest_places(Span values, Index count) {
  if (count >= std::ssize(values)) return index_range(0, std::ssize(values));
  Vector copy(values.begin(), values.end());
  const double bound = order_statistic(copy, count - 1);
  Index ties = std::count(copy.begin(), copy.begin() + count, bound);
  Indices places;
  places.reserve(count);
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (values[i] < bound || (values[i] == bound && ties-- > 0)) places.push_back(i);
  }
  return places;
}

namespace {

Split weigh_nearest(const Context& context, std::span<double> squares, double bandwidth,
                    Index count) {
  const VectorOps ops(context);
  for (double& value : squares) value = std::sqrt(value);
  const Span distances = squares;
  const double deviation = std::sqrt(ops.squares_about(distances, ops.mean(distances)) /
                                     real(std::ssize(distances) - 1));
  Split split{.train = smallest_places(distances, count)};
  split.weights.reserve(split.train.size());
  for (const Index row : split.train) split.weights.push_back(distances[row]);
  const double nearest = std::ranges::min(split.weights);
  const double reach = std::max(bandwidth * deviation, 1e-200);
  // Weights that were any smaller would underflow in products.
  for (double& value : split.weights) value = std::max((nearest - value) / reach, -200.0);
  ops.exp(split.weights, split.weights.data());
  return split;
}

}  // namespace

std::vector<Split> local_weights(const Context& context, Matrix squares, double bandwidth,
                                 Index count) {
  std::vector<Split> splits(squares.rows());
  parallel_ranges(
      context, squares.rows(), row_grain(8 * squares.cols()), [&](Index first, Index last) {
        for (Index i = first; i < last; ++i)
          splits[i] =
              weigh_nearest(context, std::span(squares[i], squares.cols()), bandwidth, count);
      });
  return splits;
}

}  // namespace overtone
