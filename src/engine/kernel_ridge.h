#pragma once

// Ridge regression in the space of the kernel exp(-gamma d^2), with a free intercept, on every
// split of a partition at once.

#include "overtone/context.h"
#include "overtone/folds.h"

namespace overtone {

struct KernelGrid {
  double gamma;
  Vector penalties;
};

/// The models of one grid. They predict the intercept plus coefficients times kernel values.
struct KernelRidgePath {
  /// For each split: a row for each test row, and a column for each penalty.
  std::vector<Matrix> predictions;
  /// Fitted to all the rows: penalties x centres.
  Matrix coefficients;
  Vector intercepts;
};

/// Every row is a centre. `squares` holds the squared distances between the rows.
std::vector<KernelRidgePath> exact_kernel_ridge(const Context& context, MatrixView squares, Span y,
                                                const FoldPlan& plan,
                                                std::span<const KernelGrid> grids);

/// Only the rows `landmarks` are centres (Williams and Seeger 2001), and the cost is linear in the
/// rows. `squares` holds each row's squared distances from them.
std::vector<KernelRidgePath> landmark_kernel_ridge(const Context& context, MatrixView squares,
                                                   std::span<const Index> landmarks, Span y,
                                                   const FoldPlan& plan,
                                                   std::span<const KernelGrid> grids);

}  // namespace overtone
