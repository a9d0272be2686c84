#include "methods/shared/thin_map.h"

#include "engine/linalg.h"
#include "engine/rows.h"

namespace overtone {

ThinMap least_squares_map(const Context& context, const Svd& parts, Index rank,
                          MatrixView targets) {
  ThinMap map{Matrix(parts.right.view().row_range(0, rank)),
              product(context, parts.left.view().column_range(0, rank), targets, Transpose::kYes)};
  const VectorOps ops(context);
  for (Index k = 0; k < rank; ++k) {
    ops.shift_and_scale(map.images.row(k), 0, 1 / parts.values[k], map.images[k]);
  }
  return map;
}

Vector fold_through(MatrixView basis, MatrixView images, Span coefficients) {
  return weighted_rows(project({}, MatrixView::one_row(coefficients), {}, images).row(0), basis);
}

}  // namespace overtone
