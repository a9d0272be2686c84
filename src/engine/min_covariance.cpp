#include "engine/min_covariance.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/cpu/blas.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/statistics.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr Index kStarts = 500;
constexpr Index kFinalists = 10;
constexpr Index kMostSubsets = 5;
constexpr double kReweightingLevel = 0.975;
/// Rows that are handled together, within the first cache.
constexpr Index kBlock = 96;

/// The mean and covariance of some rows.
struct Ellipsoid {
  Vector centre;
  Matrix covariance;
  Matrix whitening;
  double log_determinant = 0;
  bool singular = false;
};

/// Fills in the rest from the covariance, by Cholesky's method. A pivot that is only rounding error
/// is raised to a floor, so that rows outside the subspace are far away but not infinitely so.
void factorise(Ellipsoid& fit) {
  const Index k = fit.covariance.rows();
  Matrix upper(fit.covariance.view());
  Matrix& inverse = fit.whitening = Matrix(k, k);
  for (Index a = 0; a < k; ++a) {
    inverse[a][a] = 1;
    for (Index b = 0; b < a; ++b) {
      const double factor = upper[b][a];
      for (Index c = a; c < k; ++c) upper[a][c] -= factor * upper[b][c];
      for (Index c = 0; c <= b; ++c) inverse[a][c] -= factor * inverse[b][c];
    }
    const double floor = 1e-13 * fit.covariance[a][a] + 1e-24;
    const bool lost = !(upper[a][a] > floor);
    const double pivot = lost ? floor : upper[a][a];
    fit.singular = fit.singular || lost;
    fit.log_determinant += std::log(pivot);
    const double scale = 1 / std::sqrt(pivot);
    for (Index c = a; c < k; ++c) upper[a][c] *= lost ? 0 : scale;
    for (Index c = 0; c <= a; ++c) inverse[a][c] *= scale;
  }
}

/// The covariance is the sum of squares over `divisor`.
Ellipsoid fit_rows(MatrixView x, std::span<const Index> rows, double divisor) {
  const Index k = x.cols;
  Ellipsoid fit{Vector(k, 0.0), Matrix(k, k)};
  for (const Index row : rows) {
    for (Index a = 0; a < k; ++a) fit.centre[a] += x[row][a];
  }
  for (double& value : fit.centre) value /= static_cast<double>(rows.size());
  Matrix gaps = Matrix::unset(kBlock, k);
  for (Index first = 0; first < std::ssize(rows); first += kBlock) {
    const Index count = std::min(kBlock, std::ssize(rows) - first);
    for (Index i = 0; i < count; ++i) {
      for (Index a = 0; a < k; ++a) gaps[i][a] = x[rows[first + i]][a] - fit.centre[a];
    }
    const MatrixView block = gaps.view().row_range(0, count);
    cpu::gemm(block, Transpose::kYes, block, Transpose::kNo, 1, fit.covariance.data(), k);
  }
  for (Index i = 0; i < k * k; ++i) fit.covariance.data()[i] /= divisor;
  factorise(fit);
  return fit;
}

Ellipsoid fit_rows(MatrixView x, std::span<const Index> rows) {
  return fit_rows(x, rows, static_cast<double>(rows.size()));
}

/// A subset is kept by its rows, which take less room than its fit when there are many columns.
struct Candidate {
  Indices rows;
  double log_determinant = std::numeric_limits<double>::infinity();
};

/// Some of the rows, among which a subset of `size` is sought.
class Pool {
 public:
  Pool(MatrixView x, Indices rows, Index size)
      : x_(x), rows_(std::move(rows)), columns_(transposed(take_rows(x, rows_))), size_(size) {}

  Vector squared_distances(const Ellipsoid& fit) const {
    const Index k = x_.cols;
    Vector offsets(k, 0.0);
    for (Index a = 0; a < k; ++a) {
      for (Index b = 0; b <= a; ++b) offsets[a] += fit.whitening[a][b] * fit.centre[b];
    }
    Vector out(rows_.size(), 0.0);
    Matrix white = Matrix::unset(k, kBlock);
    for (Index first = 0; first < std::ssize(out); first += kBlock) {
      const Index count = std::min(kBlock, std::ssize(out) - first);
      cpu::gemm(fit.whitening, Transpose::kNo, columns_.view().column_range(first, count),
                Transpose::kNo, 0, white.data(), kBlock);
      for (Index a = 0; a < k; ++a) {
        for (Index i = 0; i < count; ++i) {
          const double gap = white[a][i] - offsets[a];
          out[first + i] += gap * gap;
        }
      }
    }
    return out;
  }

  /// From one row more than there are columns, or from more if those lie in a subspace.
  Ellipsoid random_start(Random random) const {
    Indices drawn = rows_;
    Index count = 0;
    for (Index extra = 1;; extra *= 2) {
      for (; count < std::min(x_.cols + extra, size_); ++count) {
        std::swap(drawn[count], drawn[count + random.below(std::ssize(drawn) - count)]);
      }
      Ellipsoid fit = fit_rows(x_, std::span(drawn).first(count));
      if (!fit.singular || count == size_) return fit;
    }
  }

  /// Refits on the nearest rows, at most `steps` times and while that lowers the determinant.
  Candidate concentrate(const Context& context, Ellipsoid fit, Index steps) const {
    Candidate best;
    for (Index step = 0; step < steps; ++step) {
      context.checkpoint();
      Indices rows = nearest(fit);
      if (rows == best.rows) break;
      fit = fit_rows(x_, rows);
      if (!(fit.log_determinant < best.log_determinant)) break;
      best = {std::move(rows), fit.log_determinant};
    }
    return best;
  }

 private:
  /// In the pool's order. Ties go to the first.
  Indices nearest(const Ellipsoid& fit) const {
    const Vector distances = squared_distances(fit);
    Vector ordered = distances;
    const double edge = order_statistic(ordered, size_ - 1);
    Index ties = std::count(ordered.begin(), ordered.begin() + size_, edge);
    Indices rows(rows_.size());
    Index count = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      rows[count] = rows_[i];
      count += distances[i] < edge ? 1 : 0;
      if (distances[i] == edge && ties-- > 0) ++count;
    }
    rows.resize(count);
    return rows;
  }

  MatrixView x_;
  Indices rows_;
  Matrix columns_;
  Index size_;
};

/// Moves the best distinct candidates to the end of `kept`.
void keep_best(std::span<Candidate> found, std::vector<Candidate>& kept) {
  Vector determinants;
  for (const Candidate& one : found) determinants.push_back(one.log_determinant);
  const std::size_t before = kept.size();
  for (const Index i : ascending_order(determinants)) {
    if (kept.size() > before && kept.back().rows == found[i].rows) continue;
    kept.push_back(std::move(found[i]));
    if (kept.size() == before + kFinalists) return;
  }
}

std::vector<Candidate> best_of_starts(const Context& context, const std::vector<Pool>& pools) {
  const Index each = kStarts / std::ssize(pools);
  std::vector<Candidate> found(each * pools.size());
  parallel_for(context, std::ssize(found), [&](Index i) {
    const Pool& pool = pools[i / each];
    // The first step only enlarges the start; two true steps follow.
    found[i] = pool.concentrate(context, pool.random_start(Random(context.seed, i + 1)), 3);
  });
  std::vector<Candidate> kept;
  for (Index first = 0; first < std::ssize(found); first += each) {
    keep_best(std::span(found).subspan(first, each), kept);
  }
  return kept;
}

std::vector<Candidate> refined(const Context& context, MatrixView x, const Pool& pool,
                               std::vector<Candidate> found, Index steps) {
  parallel_for(context, std::ssize(found), [&](Index i) {
    found[i] = pool.concentrate(context, fit_rows(x, found[i].rows), steps);
  });
  std::vector<Candidate> kept;
  keep_best(found, kept);
  return kept;
}

/// A large set is searched in a few disjoint subsets, and then in their union (section 3.3).
std::vector<Candidate> finalists(const Context& context, MatrixView x, const Pool& whole,
                                 Index size) {
  const Index subset = std::max<Index>(300, 5 * x.cols);
  if (x.rows <= 2 * subset) return best_of_starts(context, {whole});
  const Indices order = Random(context.seed, 0).permutation(x.rows);
  const auto pool = [&](Index first, Index last) {
    return Pool(x, {order.begin() + first, order.begin() + last},
                ceil_div((last - first) * size, x.rows));
  };
  const Index merged = std::min(x.rows, kMostSubsets * subset);
  const Index count = merged / subset;
  std::vector<Pool> pools;
  pools.reserve(count);
  for (Index s = 0; s < count; ++s) {
    pools.push_back(pool(s * merged / count, (s + 1) * merged / count));
  }
  return refined(context, x, pool(0, merged), best_of_starts(context, pools), 3);
}

/// What the covariance of the central `share` of normal data falls short by.
double consistency_factor(double share, Index columns) {
  const auto k = static_cast<double>(columns);
  return share < 1 ? share / chi_squared_probability(chi_squared_quantile(share, k), k + 2) : 1;
}

}  // namespace

RobustCovariance min_covariance_determinant(const Context& context, MatrixView x, Span variances,
                                            Index size) {
  const Index k = x.cols;
  Vector deviations(variances.begin(), variances.end());
  for (double& value : deviations) value = std::sqrt(value);
  const Matrix scaled = map_rows(context, x.rows, k, k, [&](Index i, double* out) {
    for (Index a = 0; a < k; ++a) out[a] = x[i][a] / deviations[a];
  });
  const Pool whole(scaled, index_range(0, x.rows), size);
  Indices support = size == x.rows
                        ? index_range(0, size)
                        : refined(context, scaled, whole, finalists(context, scaled, whole, size),
                                  std::numeric_limits<Index>::max())[0]
                              .rows;

  const Ellipsoid raw = fit_rows(scaled, support);
  const double reach =
      consistency_factor(static_cast<double>(size) / static_cast<double>(x.rows), k) *
      chi_squared_quantile(kReweightingLevel, static_cast<double>(k));
  const Vector distances = whole.squared_distances(raw);
  Indices within = index_range(0, x.rows);
  std::erase_if(within, [&](Index i) { return distances[i] > reach; });
  Ellipsoid fit =
      fit_rows(scaled, within,
               static_cast<double>(within.size() - 1) / consistency_factor(kReweightingLevel, k));
  for (Index a = 0; a < k; ++a) {
    fit.centre[a] *= deviations[a];
    for (Index b = 0; b < k; ++b) {
      fit.covariance[a][b] *= deviations[a] * deviations[b];
      fit.whitening[a][b] /= deviations[b];
    }
  }
  return {std::move(fit.centre), std::move(fit.covariance), std::move(fit.whitening),
          std::move(support), raw.singular || fit.singular};
}

}  // namespace overtone
