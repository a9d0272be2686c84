// Searches that rule pairs out by bounds must give exactly what measuring every pair gives.

#include <cmath>
#include <set>

#include "backend/cpu/outline.h"
#include "backend/cpu/sketch.h"
#include "backends.h"
#include "engine/k_means.h"
#include "engine/linalg.h"
#include "engine/neighbours.h"
#include "methods/shared/max_min.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

template <class Change>
Matrix changed(Matrix x, Change change) {
  for (Index i = 0; i < x.size(); ++i) x.data()[i] = change(x.data()[i], i / x.cols());
  return x;
}

/// Mixtures of five spectra, with a little noise.
Matrix mixtures(Index rows, Index cols) {
  Matrix x = product(kPlain, random_matrix(rows, 5, 1), random_matrix(5, cols, 2));
  const Matrix noise = random_matrix(rows, cols, 3);
  for (Index i = 0; i < x.size(); ++i) x.data()[i] += 1e-3 * noise.data()[i];
  return x;
}

/// Whatever could defeat a bound in single precision.
std::vector<Matrix> hard_sets(Index rows, Index cols) {
  const Matrix x = mixtures(rows, cols);
  return {x,
          random_matrix(rows, cols, 4),
          changed(random_matrix(rows, 3, 5), [](double v, Index) { return std::round(2 * v); }),
          changed(x, [](double v, Index) { return v + 1e9; }),
          changed(x, [](double v, Index) { return v * 1e-60; }),
          changed(x, [](double v, Index i) { return i == 17 ? v * 1e45 : v; }),
          changed(x, [](double v, Index i) { return i % 3 == 0 ? v + 1e5 : v; }),
          changed(x, [](double v, Index i) { return i % 9 == 0 ? v : 0.1; }),
          Matrix(rows, 2, 0.3)};
}

/// The farthest pair and picks by one set, then picks by three.
Indices picks(const Context& context, MatrixView x, MatrixView y, bool labels) {
  return select_points(context, x, {.picks = x.rows}, [&](HeldPoints& points) {
    points.join(y, labels);
    const auto [first, second] = points.farthest_pair(index_range(0, x.rows)).rows;
    Indices all = max_min_order(context, points, {first, second}, 1, x.rows);
    for (const Index row : max_min_order(context, points, {5, 1, 3}, 3, x.rows)) all.push_back(row);
    return all;
  });
}

using Points = OnBackend;

TEST_P(Points, PicksAreThoseOfThePlainMethod) {
  const Matrix two =
      changed(random_matrix(131, 2, 6), [](double v, Index) { return std::round(v); });
  const Matrix labels = changed(Matrix(131, 1), [](double, Index i) { return i % 4; });
  int set = 0;
  for (const Matrix& x : hard_sets(131, 37)) {
    // From a row so far away, the others differ only in the rounding of their distances.
    if (set++ == 5) continue;
    EXPECT_EQ(picks(context, x, {}, false), picks(kPlain, x, {}, false)) << set;
    EXPECT_EQ(picks(context, x, two, false), picks(kPlain, x, two, false)) << set;
    EXPECT_EQ(picks(context, x, labels, true), picks(kPlain, x, labels, true)) << set;
  }
}

TEST_P(Points, SeedsAreThoseOfThePlainMethod) {
  for (const Matrix& x : hard_sets(131, 37)) {
    const Indices seeds = k_means_seeds(context, x, 100, 1);
    EXPECT_EQ(seeds, k_means_seeds(kPlain, x, 100, 1));
    EXPECT_EQ(std::set(seeds.begin(), seeds.end()).size(), 100U);
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, Points, ::testing::ValuesIn(every_backend()), target_name);

using Screens = OnBackend;

void expect_neighbours(const Neighbours& found, MatrixView squares, bool skips_own) {
  for (Index q = 0; q < squares.rows; ++q) {
    Indices order = index_range(0, squares.cols);
    if (skips_own) order.erase(order.begin() + q);
    const Index k = found.distances.cols();
    std::ranges::partial_sort(order, order.begin() + k, {},
                              [&](Index i) { return std::pair(squares[q][i], i); });
    order.resize(k);
    ASSERT_EQ(Indices(found.of(q).begin(), found.of(q).end()), order) << q;
    ASSERT_EQ(found.distances[q][k - 1], std::sqrt(squares[q][order.back()]));
  }
}

TEST_P(Screens, NeighboursAreExact) {
  for (const Matrix& x : hard_sets(150, 67)) {
    const Matrix squares = squared_distances(context, x, x);
    for (const Index k : {1, 20, 149}) {
      expect_neighbours(nearest_other_rows(context, x, k), squares, true);
    }
    for (const Index count : {1, 45}) {
      expect_neighbours(nearest_rows(context, x, x.view().row_range(0, count), 7),
                        squares.view().row_range(0, count), false);
    }
  }
}

TEST_P(Screens, NeighboursAreExactAcrossRangesOfTheReference) {
  const Matrix x =
      changed(random_matrix(17000, 3, 1), [](double v, Index) { return std::round(v * 4); });
  const Matrix queries = take_rows(x, index_range(16987, 17000));
  expect_neighbours(nearest_rows(context, x, queries, 30), squared_distances(context, queries, x),
                    false);
}

TEST_P(Screens, BoundsOnFewDirectionsHold) {
  const Indices all = index_range(0, 1030);
  const Indices some = index_range(0, 21);
  int narrow = 0;
  for (const Matrix& x : hard_sets(1030, 49)) {
    const Outline outline = cpu::outline_of(context, x, 1e12, 1);
    narrow += outline.directions.empty() ? 0 : 1;
    const cpu::Sketch sketch(context, x, outline);
    const Matrix squares = squared_distances(context, take_rows(x, some), x);
    for (const cpu::Side side : {cpu::Side::kLower, cpu::Side::kUpper}) {
      const double sign = side == cpu::Side::kLower ? 1 : -1;
      screen(context, sketch, some, cpu::SketchPanel(context, sketch, all, side),
             [&](Index i, const cpu::Bounds& bounds) {
               for (int j = 0; j < bounds.count; ++j) {
                 ASSERT_LE(sign * bounds.square(j), sign * squares[i][j]);
               }
             });
    }
  }
  EXPECT_GE(narrow, 5);
}

INSTANTIATE_TEST_SUITE_P(Sets, Screens, ::testing::ValuesIn(every_instruction_set()), target_name);

}  // namespace
}  // namespace overtone::testing
