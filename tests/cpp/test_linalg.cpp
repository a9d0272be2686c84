#include "backends.h"
#include "engine/linalg.h"
#include "overtone/error.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

using Linalg = OnBackend;
constexpr Transpose kNo = Transpose::kNo;
constexpr Transpose kYes = Transpose::kYes;

Matrix diagonal(const Vector& values) {
  Matrix out(std::ssize(values), std::ssize(values));
  for (Index i = 0; i < out.rows(); ++i) out[i][i] = values[i];
  return out;
}

void expect_orthonormal_rows(MatrixView a) {
  EXPECT_LT(largest_difference(product(kPlain, a, a, kNo, kYes), diagonal(Vector(a.rows, 1.0))),
            1e-12);
}

TEST_P(Linalg, ProductsInEveryOrientation) {
  for (const auto [m, k, n] :
       {std::array<Index, 3>{1, 1, 1}, {3, 1500, 5}, {259, 17, 515}, {65, 63, 129}}) {
    const Matrix wide = random_matrix(m, k + 3, 1);
    const MatrixView a = wide.view().column_range(1, k);
    const Matrix b = random_matrix(k, n, 2);
    Matrix expected(m, n);
    for (Index i = 0; i < m * n; ++i) {
      for (Index j = 0; j < k; ++j) expected[i / n][i % n] += a[i / n][j] * b[j][i % n];
    }
    EXPECT_LT(largest_difference(product(context, a, b), expected), 1e-11);
    EXPECT_LT(largest_difference(product(context, transposed(a), b, kYes), expected), 1e-11);
    EXPECT_LT(largest_difference(product(context, a, transposed(b), kNo, kYes), expected), 1e-11);
    EXPECT_LT(
        largest_difference(product(context, transposed(a), transposed(b), kYes, kYes), expected),
        1e-11);
  }
  EXPECT_THROW(product(context, Matrix(2, 3), Matrix(2, 3)), InvalidInput);
}

TEST_P(Linalg, DistancesAreZeroBetweenEqualRows) {
  const MatrixView x = tecator().x.view().column_range(0, 99);
  const Matrix distances = squared_distances(context, x.row_range(0, 70), x);
  EXPECT_LT(largest_difference(distances, squared_distances(kPlain, x.row_range(0, 70), x)), 1e-11);
  for (Index i = 0; i < 70; ++i) EXPECT_EQ(distances[i][i], 0);
  EXPECT_EQ(squared_distances(context, Matrix(1, 5, 1), Matrix(1, 5, 3))[0][0], 20);
}

TEST_P(Linalg, SvdRebuildsTallAndWideMatrices) {
  for (const Matrix& a : {random_matrix(31, 9, 3), random_matrix(9, 31, 4)}) {
    const Svd parts = svd(context, a);
    EXPECT_TRUE(std::ranges::is_sorted(parts.values, std::greater()));
    expect_orthonormal_rows(parts.right);
    expect_orthonormal_rows(transposed(parts.left));
    const Matrix rebuilt =
        product(kPlain, product(kPlain, parts.left, diagonal(parts.values)), parts.right);
    EXPECT_LT(largest_difference(rebuilt, a), 1e-12);
  }
}

TEST_P(Linalg, QrRebuildsTheMatrix) {
  const Matrix a = random_matrix(31, 9, 5);
  const Qr parts = qr(context, a);
  expect_orthonormal_rows(transposed(parts.q));
  EXPECT_EQ(parts.r[8][7], 0);
  EXPECT_LT(largest_difference(product(kPlain, parts.q, parts.r), a), 1e-12);
}

TEST_P(Linalg, EigenCholeskyAndSolve) {
  const Matrix a = random_matrix(31, 9, 6);
  const Matrix square = product(kPlain, a, a, kYes);
  const EigenPairs pairs = symmetric_eigen(context, square);
  EXPECT_TRUE(std::ranges::is_sorted(pairs.values, std::greater()));
  expect_orthonormal_rows(pairs.vectors);
  EXPECT_LT(largest_difference(product(kPlain, pairs.vectors, square),
                               product(kPlain, diagonal(pairs.values), pairs.vectors)),
            1e-11);

  const Matrix lower = cholesky(context, square);
  EXPECT_LT(largest_difference(product(kPlain, lower, lower, kNo, kYes), square), 1e-12);
  const Matrix b = random_matrix(9, 4, 7);
  for (const Transpose op : {kNo, kYes}) {
    EXPECT_LT(
        largest_difference(product(kPlain, lower, solve_triangular(context, lower, op, b), op), b),
        1e-12);
  }
  EXPECT_THROW(cholesky(context, diagonal({1, -1})), InvalidInput);
}

TEST_P(Linalg, CrossProductsAreSymmetricProducts) {
  for (const auto [m, k] : {std::array<Index, 2>{1, 1}, {3, 1500}, {301, 17}}) {
    const Matrix wide = random_matrix(m, k + 3, 8);
    const MatrixView a = wide.view().column_range(1, k);
    const Matrix expected = product(kPlain, a, a, kNo, kYes);
    for (const Matrix& got :
         {cross_products(context, a), cross_products(context, transposed(a), kYes)}) {
      EXPECT_LT(largest_difference(got, expected), 1e-10);
      EXPECT_EQ(largest_difference(got, transposed(got)), 0);
    }
  }
}

TEST_P(Linalg, FactorsOfSeveralBlocks) {
  constexpr Context kFast{.device = Device::kCpu};
  for (const Index n : {1, 40, 531}) {
    Matrix square = cross_products(kFast, random_matrix(n, 20, 9));
    for (Index i = 0; i < n; ++i) square[i][i] += 1;
    const Matrix lower = cholesky(context, square);
    EXPECT_LT(largest_difference(cross_products(kFast, lower), square), 1e-11);
    const Matrix b = random_matrix(n, 131, 10);
    for (const Transpose op : {kNo, kYes}) {
      const Matrix x = solve_triangular(context, lower, op, b);
      EXPECT_LT(largest_difference(product(kFast, lower, x, op), b), 1e-11);
    }
    const Matrix inverse = inverse_from_cholesky(context, lower);
    EXPECT_LT(largest_difference(product(kFast, inverse, square), diagonal(Vector(n, 1.0))), 1e-11);
    square[n - 1][n - 1] = -1;
    EXPECT_THROW(cholesky(context, square), InvalidInput);
  }
}

TEST(Factors, DoNotDependOnTheThreads) {
  const auto inverse = [](int threads) {
    const Context context{.device = Device::kCpu, .threads = threads};
    Matrix square = cross_products(context, random_matrix(800, 20, 9));
    for (Index i = 0; i < square.rows(); ++i) square[i][i] += 1;
    const Matrix lower = cholesky(context, square);
    return solve_triangular(context, lower, kYes, inverse_from_cholesky(context, lower));
  };
  EXPECT_EQ(largest_difference(inverse(1), inverse(3)), 0);
}

INSTANTIATE_TEST_SUITE_P(Backends, Linalg, ::testing::ValuesIn(every_backend()), target_name);

}  // namespace
}  // namespace overtone::testing
