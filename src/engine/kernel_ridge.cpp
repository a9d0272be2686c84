#include "engine/kernel_ridge.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/blas.h"
#include "core/parallel.h"
#include "core/statistics.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "overtone/error.h"

namespace overtone {
namespace {

// The systems here have at most about a thousand rows and are solved side by side, one to a core.

constexpr Index kBlockRows = 256;
/// Directions of the landmarks' kernel matrix below this share of the first are rounding error.
constexpr double kWeakestDirection = 1e-13;

Matrix kernel_rows(const Context& context, MatrixView squares, std::span<const Index> rows,
                   double gamma) {
  const VectorOps ops(context);
  Matrix kernel = Matrix::unset(std::ssize(rows), squares.cols);
  for (Index i = 0; i < kernel.rows(); ++i) {
    ops.shift_and_scale(squares.row(rows[i]), 0, -gamma, kernel[i]);
    ops.exp(kernel.row(i), kernel[i]);
  }
  return kernel;
}

Matrix factor_of(Matrix positive_definite) {
  std::optional<Matrix> lower = small_cholesky(std::move(positive_definite));
  if (!lower) refuse("a kernel matrix is lost in rounding errors; ask for linear models only");
  return std::move(*lower);
}

std::vector<KernelRidgePath> empty_paths(const FoldPlan& plan, std::span<const KernelGrid> grids,
                                         Index centres) {
  std::vector<KernelRidgePath> paths;
  for (const KernelGrid& grid : grids) {
    const Index count = std::ssize(grid.penalties);
    KernelRidgePath& path = paths.emplace_back();
    path.coefficients = Matrix(count, centres);
    path.intercepts.resize(count);
    for (Index s = 0; s < plan.size(); ++s)
      path.predictions.emplace_back(plan.test_count(s), count);
  }
  return paths;
}

/// With G the inverse of K + penalty I once the intercept is eliminated, the coefficients are G y,
/// and leaving out the rows S gives them the errors inv(G_SS) (G y)_S (An, Liu and Venkatesh 2007).
void fit_exactly(const Context& context, MatrixView squares, Span y, const FoldPlan& plan,
                 const KernelGrid& grid, Index place, KernelRidgePath& path) {
  const VectorOps ops(context);
  const Index n = squares.rows;
  Matrix g = kernel_rows(context, squares, index_range(0, n), grid.gamma);
  for (Index i = 0; i < n; ++i) g[i][i] += grid.penalties[place];
  g = factor_of(std::move(g));
  cpu::potri(n, g.data(), n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) g[j][i] = g[i][j];
  }

  const double level = mean(y);
  Vector gaps(n);
  ops.shift_and_scale(y, level, 1, gaps.data());
  Vector totals(n, 0.0);
  for (Index i = 0; i < n; ++i) ops.add(1, g.row(i), totals.data());
  const double total = sum(totals);
  path.intercepts[place] = level + ops.dot(totals, gaps) / total;
  double* coefficients = path.coefficients[place];
  for (Index i = 0; i < n; ++i) {
    ops.add(-totals[i] / total, totals, g[i]);
    coefficients[i] = ops.dot(g.row(i), gaps);
  }

  for (Index s = 0; s < plan.size(); ++s) {
    const Indices rows = plan.test_rows(s);
    if (rows.empty()) continue;
    context.checkpoint();
    Matrix block = Matrix::unset(std::ssize(rows), std::ssize(rows));
    Vector own;
    for (Index i = 0; i < block.rows(); ++i) {
      for (Index j = 0; j <= i; ++j) block[i][j] = g[rows[i]][rows[j]];
      own.push_back(coefficients[rows[i]]);
    }
    const Vector errors = solve_factored(context, factor_of(std::move(block)), std::move(own));
    for (Index i = 0; i < std::ssize(rows); ++i)
      path.predictions[s][i][place] = y[rows[i]] - errors[i];
  }
}

/// Rows that turn kernel values at the landmarks into features whose products are the kernel.
Matrix whitening(MatrixView kernel) {
  EigenPairs pairs = cpu::lapack_eigen(kernel);
  const Index rank = std::ranges::count_if(
      pairs.values, [&](double value) { return value > kWeakestDirection * pairs.values[0]; });
  Matrix rows(pairs.vectors.view().row_range(0, rank));
  for (Index i = 0; i < rows.size(); ++i)
    rows.data()[i] /= std::sqrt(pairs.values[i / rows.cols()]);
  return rows;
}

/// The models of one grid on landmarks.
class LandmarkPath {
 public:
  LandmarkPath(const Context& context, MatrixView squares, Span y, const FoldPlan& plan,
               const KernelGrid& grid, Matrix features)
      : context_(context),
        squares_(squares),
        y_(y),
        plan_(plan),
        grid_(grid),
        features_(std::move(features)),
        level_(mean(y)) {}

  void fill(KernelRidgePath& path) {
    const Index folds = std::ssize(plan_.folds());
    moments_.resize(folds);
    parallel_for(context_, folds, [&](Index fold) { moments_[fold] = moments_of(fold); });
    parallel_for(context_, plan_.size() + 1, [&](Index s) {
      if (s == plan_.size()) {
        solve({}, path);
      } else if (!plan_[s].held_out.empty()) {
        solve(plan_[s].held_out, models_[s]);
      }
    });
    parallel_for(context_, folds, [&](Index fold) { predict(fold, path); });
  }

 private:
  template <class Work>
  void each_block(Index fold, Work work) const {
    const std::span<const Index> rows = plan_.folds()[fold];
    for (Index first = 0; first < std::ssize(rows); first += kBlockRows) {
      context_.checkpoint();
      const auto block = rows.subspan(first, std::min(kBlockRows, std::ssize(rows) - first));
      work(first, block, kernel_rows(context_, squares_, block, grid_.gamma));
    }
  }

  /// The lower half of the cross-products of a fold's features, a one and y.
  Matrix moments_of(Index fold) const {
    const Index rank = features_.rows();
    Matrix moments(rank + 2, rank + 2);
    each_block(fold, [&](Index /*first*/, std::span<const Index> rows, const Matrix& kernel) {
      Matrix seen = Matrix::unset(kernel.rows(), rank + 2);
      cpu::gemm(kernel, Transpose::kNo, features_, Transpose::kYes, 0, seen.data(), rank + 2);
      for (Index i = 0; i < seen.rows(); ++i) {
        seen[i][rank] = 1;
        seen[i][rank + 1] = y_[rows[i]] - level_;
      }
      cpu::syrk(transposed(seen), 1, 1, moments.data(), rank + 2);
    });
    return moments;
  }

  void solve(const Indices& held_out, KernelRidgePath& out) const {
    const VectorOps ops(context_);
    const Index rank = features_.rows();
    Matrix moments(rank + 2, rank + 2);
    for (Index fold = 0; fold < std::ssize(moments_); ++fold) {
      if (std::ranges::count(held_out, fold) > 0) continue;
      ops.add(1, Span(moments_[fold].data(), moments.size()), moments.data());
    }
    const Span cross = moments.row(rank + 1).first(rank + 1);
    out.coefficients = Matrix(std::ssize(grid_.penalties), features_.cols());
    out.intercepts.clear();
    double added = 0;
    for (Index place = 0; const double penalty : grid_.penalties) {
      for (Index j = 0; j < rank; ++j) moments[j][j] += penalty - added;
      added = penalty;
      const Vector weights = solve_factored(
          context_, factor_of(Matrix(MatrixView(moments.data(), rank + 1, rank + 1, rank + 2))),
          {cross.begin(), cross.end()});
      for (Index j = 0; j < rank; ++j)
        ops.add(weights[j], features_.row(j), out.coefficients[place]);
      out.intercepts.push_back(level_ + weights[rank]);
      ++place;
    }
  }

  void predict(Index fold, KernelRidgePath& path) const {
    each_block(fold, [&](Index first, std::span<const Index> /*rows*/, const Matrix& kernel) {
      for (Index s = 0; s < plan_.size(); ++s) {
        Index top = first;
        for (const Index part : plan_[s].held_out) {
          if (part != fold) {
            top += std::ssize(plan_.folds()[part]);
            continue;
          }
          const Matrix values =
              small_product(kernel, models_[s].coefficients, Transpose::kNo, Transpose::kYes);
          for (Index i = 0; i < values.size(); ++i) {
            path.predictions[s][top][i] =
                values.data()[i] + models_[s].intercepts[i % values.cols()];
          }
        }
      }
    });
  }

  const Context& context_;
  MatrixView squares_;
  Span y_;
  const FoldPlan& plan_;
  const KernelGrid& grid_;
  Matrix features_;
  double level_;
  std::vector<Matrix> moments_;
  std::vector<KernelRidgePath> models_ = std::vector<KernelRidgePath>(plan_.size());
};

}  // namespace

std::vector<KernelRidgePath> exact_kernel_ridge(const Context& context, MatrixView squares, Span y,
                                                const FoldPlan& plan,
                                                std::span<const KernelGrid> grids) {
  std::vector<KernelRidgePath> paths = empty_paths(plan, grids, squares.rows);
  std::vector<std::pair<Index, Index>> tasks;
  for (Index g = 0; g < std::ssize(grids); ++g) {
    for (Index place = 0; place < std::ssize(grids[g].penalties); ++place)
      tasks.emplace_back(g, place);
  }
  parallel_for(context, std::ssize(tasks), [&](Index i) {
    const auto [g, place] = tasks[i];
    fit_exactly(context, squares, y, plan, grids[g], place, paths[g]);
  });
  return paths;
}

std::vector<KernelRidgePath> landmark_kernel_ridge(const Context& context, MatrixView squares,
                                                   std::span<const Index> landmarks, Span y,
                                                   const FoldPlan& plan,
                                                   std::span<const KernelGrid> grids) {
  std::vector<KernelRidgePath> paths = empty_paths(plan, grids, squares.cols);
  std::vector<Matrix> features(grids.size());
  parallel_for(context, std::ssize(grids), [&](Index g) {
    features[g] = whitening(kernel_rows(context, squares, landmarks, grids[g].gamma));
  });
  for (std::size_t g = 0; g < grids.size(); ++g) {
    LandmarkPath(context, squares, y, plan, grids[g], std::move(features[g])).fill(paths[g]);
  }
  return paths;
}

}  // namespace overtone
