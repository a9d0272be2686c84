#include "backend/cuda/dense.h"

#include <algorithm>

#include "backend/cuda/distances.h"
#include "backend/cuda/gemm.h"
#include "backend/cuda/transfer.h"

namespace overtone::cuda {
namespace {

constexpr Index kShortestHalved = 64;

/// A matrix as vectors that are to be paired with another's: its rows, or else its columns.
struct Side {
  MatrixView values;
  bool by_columns = false;

  Index count() const { return by_columns ? values.cols : values.rows; }
  Index depth() const { return by_columns ? values.rows : values.cols; }
  Side half(bool second, bool of_depth) const {
    const Index size = of_depth ? depth() : count();
    const Index first = second ? size / 2 : 0;
    const Index length = second ? size - first : size / 2;
    return {of_depth == by_columns ? values.row_range(first, length)
                                   : values.column_range(first, length),
            by_columns};
  }
  bool operator==(const Side& other) const {
    return values.data == other.values.data && values.rows == other.values.rows &&
           values.cols == other.values.cols && values.stride == other.values.stride;
  }
};

/// kernel(a, b) must give, for each pair of vectors, a sum of terms over their depth.
template <class Kernel>
Matrix in_halves(Side a, Side b, Kernel kernel) {
  const Index longest = std::max({a.count(), b.count(), a.depth()});
  try {
    return kernel(a, b);
  } catch (const OutOfMemory&) {
    if (longest < kShortestHalved) throw;
  }
  const bool of_depth = longest == a.depth();
  const bool of_a = of_depth || longest == a.count();
  const bool of_b = of_depth || !of_a;
  Matrix out(a.count(), b.count());
  for (const bool second : {false, true}) {
    const Matrix part =
        in_halves(of_a ? a.half(second, of_depth) : a, of_b ? b.half(second, of_depth) : b, kernel);
    const Index top = second ? out.rows() - part.rows() : 0;
    const Index left = second ? out.cols() - part.cols() : 0;
    for (Index i = 0; i < part.rows(); ++i) {
      for (Index j = 0; j < part.cols(); ++j) out[top + i][left + j] += part[i][j];
    }
  }
  return out;
}

Matrix whole_product(Queue& queue, Side a, Side b) {
  const Index a_stride = padded_stride(a.values.cols);
  const Index b_stride = padded_stride(b.values.cols);
  const Buffer<double> left = upload_matrix(queue, a.values, a_stride);
  const Buffer<double> right = a == b ? Buffer<double>() : upload_matrix(queue, b.values, b_stride);
  const Buffer<double> out(queue, a.count() * b.count());
  SlicedGemm(queue, {left.data(), a_stride, a.by_columns},
             {(a == b ? left : right).data(), b_stride, b.by_columns}, out.data(), a.count(),
             b.count(), a.depth(), SlicedGemm::slices_for(a.count(), b.count(), a.depth()))
      .run(queue);
  return download_matrix(queue, out, a.count(), b.count());
}

}  // namespace

Matrix multiply(Queue& queue, MatrixView a, Transpose a_op, MatrixView b, Transpose b_op) {
  return in_halves({a, a_op == Transpose::kYes}, {b, b_op == Transpose::kNo},
                   [&](Side left, Side right) { return whole_product(queue, left, right); });
}

Matrix multiply_by_itself(Queue& queue, MatrixView a, Transpose op) {
  const Side side{a, op == Transpose::kYes};
  return in_halves(side, side, [&](Side left, Side right) {
    if (left != right) return whole_product(queue, left, right);
    const Index stride = padded_stride(left.values.cols);
    const Buffer<double> values = upload_matrix(queue, left.values, stride);
    const Factor factor{values.data(), stride, left.by_columns};
    return download_matrix(queue, cross_products(queue, factor, left.count(), left.depth()),
                           left.count(), left.count());
  });
}

Matrix compare_rows(Queue& queue, MatrixView a, MatrixView b) {
  return in_halves({a}, {b}, [&](Side first, Side second) {
    const Index depth = first.depth();
    const Buffer<double> left = upload_matrix(queue, first.values, depth);
    const Buffer<double> right = upload_matrix(queue, second.values, depth);
    const Buffer<double> out(queue, first.count() * second.count());
    squared_distances(queue, {left.data(), first.count(), depth},
                      {right.data(), second.count(), depth}, out.data());
    return download_matrix(queue, out, first.count(), second.count());
  });
}

}  // namespace overtone::cuda
