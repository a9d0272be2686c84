#include "backend/cpu/dense.h"

#include <numeric>

#include "backend/cpu/blas.h"
#include "backend/cpu/cross_products.h"
#include "backend/cpu/kernels.h"

namespace overtone::cpu {
namespace {

constexpr Transpose kAsIs = Transpose::kNo;
constexpr Transpose kFlipped = Transpose::kYes;
/// The depth of each update, and the sides of its tiles.
constexpr Index kBlock = 256;
constexpr Index kTile = 512;
/// Up to this order, one call of LAPACK is about as fast as many threads.
constexpr Index kSmallOrder = 512;

MatrixView block(MatrixView a, Index top, Index rows, Index left, Index cols) {
  return a.row_range(top, rows).column_range(left, cols);
}

/// The same as for_tiles, for the square tiles on and below the diagonal, from the top down.
template <class Tile>
void for_lower_tiles(const Context& context, Index order, Index side, Tile tile) {
  for_tiles(context, order, order, side, side, [&](Index top, Index rows, Index left, Index cols) {
    if (left <= top) tile(top, rows, left, cols);
  });
}

/// Copies a tile's values below the diagonal to their places above it.
void mirror(Matrix& a, Index top, Index rows, Index left, Index cols) {
  constexpr Index kStep = 16;
  for (Index first = top; first < top + rows; first += kStep) {
    const Index last = std::min(first + kStep, top + rows);
    for (Index j = left; j < left + cols; ++j) {
      for (Index i = std::max(first, j + 1); i < last; ++i) a[j][i] = a[i][j];
    }
  }
}

/// Right-looking. The task that updates the next diagonal block also factors it, beside the others.
Index factor_by_blocks(const Context& context, Matrix& a) {
  const Index n = a.rows();
  const Index side = n < 8 * kTile ? kBlock : kTile;
  Index failed = potrf(kBlock, a.data(), n);
  for (Index done = kBlock; failed == 0 && done < n; done += kBlock) {
    const Index first = done - kBlock;
    parallel_ranges(context, n - done, kBlock / 2, [&](Index top, Index bottom) {
      trsm_rows(block(a, first, kBlock, first, kBlock), bottom - top, a[done + top] + first, n);
    });
    const MatrixView panel = block(a, done, n - done, first, kBlock);
    for_lower_tiles(context, n - done, side, [&](Index top, Index rows, Index left, Index cols) {
      double* corner = a[done + top] + done + left;
      if (top == left) {
        syrk(panel.row_range(top, rows), -1, 1, corner, n);
      } else {
        gemm(panel.row_range(top, rows), kAsIs, panel.row_range(left, cols), kFlipped, 1, corner, n,
             -1);
      }
      if (top > 0) return;
      if (const Index minor = potrf(std::min(kBlock, rows), corner, n)) failed = done + minor;
    });
  }
  return failed;
}

/// The transpose of the inverse. Below its diagonal, only the tiles that touch it are set.
Matrix inverse_transposed(const Context& context, MatrixView lower) {
  const Index n = lower.rows;
  Matrix upper = Matrix::unset(n, n);
  parallel_ranges(context, n, kBlock / 2, [&](Index top, Index bottom) {
    for (Index i = top; i < bottom; ++i) {
      std::fill(upper[i] + top / kBlock * kBlock, upper[i] + n, 0.0);
      upper[i][i] = 1;
    }
    trsm_rows(block(lower, top, n - top, top, n - top), bottom - top, upper[top] + top, n);
  });
  return upper;
}

}  // namespace

Storage triangle_of_products(const Context& context, MatrixView a, Transpose op) {
  const Kernels& simd = kernels(context);
  std::vector<const double*> rows(a.rows);
  for (Index i = 0; i < a.rows; ++i) rows[i] = a[i];
  const Vector zeros(a.cols, 0.0);
  if (op == kFlipped) {
    const Vector ones(a.rows, 1.0);
    const auto fill = [&](Index top, Index count, Index first, Index width, double* panel) {
      simd.pack_along_rows({&rows[top], ones.data(), count}, first, width, zeros.data(), panel);
    };
    return std::move(cross_products(context, a.cols, {{a.rows, fill}})[0]);
  }
  std::vector<int> columns(a.cols);
  std::iota(columns.begin(), columns.end(), 0);
  const auto fill = [&](Index first, Index width, Index top, Index count, double* panel) {
    simd.pack_across_rows(&rows[top], count, {&columns[first], width, zeros.data(), nullptr},
                          panel);
  };
  return std::move(cross_products(context, a.rows, {{a.cols, fill}})[0]);
}

Matrix symmetric_from_triangle(const Context& context, Index order, const Storage& triangle) {
  const Index lanes = kernels(context).lanes;
  Matrix out = Matrix::unset(order, order);
  for_lower_tiles(context, order, kBlock, [&](Index top, Index rows, Index left, Index cols) {
    for (Index i = top; i < top + rows; ++i) {
      std::copy_n(&triangle[triangle_row(i, lanes) + left], std::min(cols, i + 1 - left),
                  out[i] + left);
    }
    mirror(out, top, rows, left, cols);
  });
  return out;
}

Index factor_in_place(const Context& context, Matrix& a) {
  const Index n = a.rows();
  parallel_ranges(context, n, 4 * row_grain(n), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) std::fill(a[i] + i + 1, a[i] + n, 0.0);
  });
  return n <= kSmallOrder ? potrf(n, a.data(), n) : factor_by_blocks(context, a);
}

void solve_in_place(const Context& context, MatrixView lower, Transpose op, Matrix& b) {
  const Index n = lower.rows;
  const Index step = n <= kSmallOrder ? n : kBlock;
  const Index steps = ceil_div(n, step);
  for (Index s = 0; s < steps; ++s) {
    const Index first = (op == kAsIs ? s : steps - 1 - s) * step;
    const Index size = std::min(step, n - first);
    parallel_ranges(context, b.cols(), kBlock / 2, [&](Index left, Index right) {
      trsm(block(lower, first, size, first, size), op, right - left, b[first] + left, b.cols());
    });
    const Index start = op == kAsIs ? first + size : 0;
    for_tiles(context, op == kAsIs ? n - start : first, b.cols(), kBlock, kTile,
              [&](Index top, Index rows, Index left, Index cols) {
                gemm(op == kAsIs ? block(lower, start + top, rows, first, size)
                                 : block(lower, first, size, top, rows),
                     op, block(b, first, size, left, cols), kAsIs, 1, b[start + top] + left,
                     b.cols(), -1);
              });
  }
}

Matrix invert_factored(const Context& context, MatrixView lower) {
  const Index n = lower.rows;
  if (n <= kSmallOrder) {
    Matrix inverse(lower);
    potri(n, inverse.data(), n);
    mirror(inverse, 0, n, 0, n);
    return inverse;
  }
  const Matrix upper = inverse_transposed(context, lower);
  Matrix inverse = Matrix::unset(n, n);
  for_lower_tiles(context, n, kBlock, [&](Index top, Index rows, Index left, Index cols) {
    const MatrixView own = block(upper, top, rows, top, n - top);
    if (top == left) {
      syrk(own, 1, 0, inverse[top] + left, n);
    } else {
      gemm(own, kAsIs, block(upper, left, cols, top, n - top), kFlipped, 0, inverse[top] + left, n);
    }
    mirror(inverse, top, rows, left, cols);
  });
  return inverse;
}

}  // namespace overtone::cpu
