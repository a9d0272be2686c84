#pragma once

// LAPACK and cuSOLVER are column-major, so they see a row-major matrix as its transpose. These
// turn what they leave behind into our results.

#include <algorithm>

#include "backend/backend.h"
#include "overtone/error.h"

namespace overtone {

inline void check_converged(int status, const char* routine) {
  require(status == 0, routine, " did not converge (status ", status, ")");
}

/// From ascending eigenvalues, with an eigenvector in each row.
inline EigenPairs descending(Vector values, MatrixView vectors) {
  Indices order = index_range(0, vectors.rows);
  std::ranges::reverse(order);
  std::ranges::reverse(values);
  return {std::move(values), take_rows(vectors, order)};
}

inline Matrix lower_triangle(MatrixView square) {
  Matrix out(square.rows, square.rows);
  for (Index i = 0; i < square.rows; ++i) std::copy_n(square[i], i + 1, out[i]);
  return out;
}

/// `status` is the order of the first leading minor that is not positive, or zero.
inline void check_positive_definite(Index status) {
  require(status == 0, "the matrix is not positive definite: pivot ", status, " is not positive");
}

}  // namespace overtone
