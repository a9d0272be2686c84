#pragma once

// Dense linear algebra on the context's device.

#include "backend/backend.h"

namespace overtone {

Matrix product(const Context& context, MatrixView a, MatrixView b, Transpose a_op = Transpose::kNo,
               Transpose b_op = Transpose::kNo);
/// a a', or a'a if transposed: the whole symmetric matrix, at half the cost of a product.
Matrix cross_products(const Context& context, MatrixView a, Transpose op = Transpose::kNo);
/// Between each row of a and each row of b. Equal rows give exactly zero.
Matrix squared_distances(const Context& context, MatrixView a, MatrixView b);
EigenPairs symmetric_eigen(const Context& context, MatrixView a);
Svd svd(const Context& context, MatrixView a);
Qr qr(const Context& context, MatrixView a);
/// The lower factor. Refuses a matrix that is not positive definite.
Matrix cholesky(const Context& context, MatrixView a);
/// Solves op(lower) * x = b.
Matrix solve_triangular(const Context& context, MatrixView lower, Transpose op, MatrixView b);
/// The whole symmetric inverse of the matrix that has this Cholesky factor.
Matrix inverse_from_cholesky(const Context& context, MatrixView lower);

}  // namespace overtone
