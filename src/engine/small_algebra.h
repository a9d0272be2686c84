#pragma once

// Linear algebra on matrices of about as many rows as a model has components. It runs on the
// calling thread, whatever the device, and leaves no entry in a trace.

#include <optional>

#include "backend/backend.h"

namespace overtone {

Matrix small_product(MatrixView a, MatrixView b, Transpose a_op = Transpose::kNo,
                     Transpose b_op = Transpose::kNo);
EigenPairs small_eigen(MatrixView a);
Svd small_svd(MatrixView a);
/// Singular values below `cut` times the largest count as zero.
Matrix pseudo_inverse(MatrixView a, double cut = 1e-12);
/// The unit v that makes a v longest; zero if a is.
Vector leading_right_vector(MatrixView a);

/// From the lower half. Nothing if the matrix is not positive definite.
std::optional<Matrix> small_cholesky(Matrix a);
/// The x of lower x = b.
Vector solve_lower(const Context& context, MatrixView lower, Vector b);
/// The x of lower lower' x = b.
Vector solve_factored(const Context& context, MatrixView lower, Vector b);

}  // namespace overtone
