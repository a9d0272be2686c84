#pragma once

// Dense linear algebra on the pool. Work is cut into tiles by its shape alone, so no result depends
// on the number of threads.

#include "backend/backend.h"
#include "core/parallel.h"

namespace overtone::cpu {

/// Calls tile(top, rows, left, cols) for each tile of a matrix.
template <class Tile>
void for_tiles(const Context& context, Index rows, Index cols, Index height, Index width,
               Tile tile) {
  const Index across = ceil_div(cols, width);
  parallel_for(context, ceil_div(rows, height) * across, [&](Index i) {
    const Index top = i / across * height;
    const Index left = i % across * width;
    tile(top, std::min(height, rows - top), left, std::min(width, cols - left));
  });
}

/// Of a a', or of a'a if transposed, as a triangle: see triangle_row.
Storage triangle_of_products(const Context& context, MatrixView a, Transpose op);
Matrix symmetric_from_triangle(const Context& context, Index order, const Storage& triangle);

/// Replaces the lower half of a matrix by its Cholesky factor, and the rest by zeros. Returns the
/// order of the first leading minor that is not positive, or zero.
Index factor_in_place(const Context& context, Matrix& a);
/// Replaces b by the x of op(lower) x = b.
void solve_in_place(const Context& context, MatrixView lower, Transpose op, Matrix& b);
/// The inverse of lower * lower'.
Matrix invert_factored(const Context& context, MatrixView lower);

}  // namespace overtone::cpu
