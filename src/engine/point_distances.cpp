#include "engine/point_distances.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/real.h"
#include "engine/linalg.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr Index kComparedRows = 4096;

/// Points about their mean, where products lose the least to cancellation.
struct CentredPoints {
  CentredPoints(const Context& context, MatrixView points)
      : middle(column_means(points)), values(centred(context, points, middle)) {
    const VectorOps ops(context);
    for (Index j = 0; j < points.rows; ++j) sizes.push_back(ops.dot(values.row(j), values.row(j)));
  }

  /// For rows about the same mean, whose products with the points are known.
  void compare(const Context& context, MatrixView rows, MatrixView products, double* out) const {
    const VectorOps ops(context);
    const Index count = values.rows();
    parallel_ranges(context, rows.rows, row_grain(count), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        const double size = ops.dot(rows.row(i), rows.row(i));
        for (Index j = 0; j < count; ++j)
          out[i * count + j] = std::max(size + sizes[j] - 2 * products[i][j], 0.0);
      }
    });
  }

  Vector middle;
  Matrix values;
  Vector sizes;
};

void compare_in_blocks(const Context& context, const PendingSpectra& x, MatrixView points,
                       Matrix& out) {
  const CentredPoints known(context, points);
  for (Index top = 0; top < out.rows(); top += kComparedRows) {
    const Index count = std::min(kComparedRows, out.rows() - top);
    const Matrix block = centred(context, x.rows_on_host(context, top, count), known.middle);
    known.compare(context, block,
                  product(context, block, known.values, Transpose::kNo, Transpose::kYes), out[top]);
  }
}

void give_shape(Matrix& out, Index rows, Index cols) {
  if (out.rows() != rows || out.cols() != cols) out = Matrix::unset(rows, cols);
}

}  // namespace

void write_distances(const Context& context, MatrixView points, Matrix& out) {
  give_shape(out, points.rows, points.rows);
  const CentredPoints known(context, points);
  known.compare(context, known.values, cross_products(context, known.values), out.data());
}

void write_distances(const Context& context, const PendingSpectra& x, MatrixView points,
                     Matrix& out) {
  give_shape(out, x.shape().rows, points.rows);
  const double terms = real(x.shape().size()) * real(points.rows);
  const Work work{.kernel = "squared_distances",
                  .cpu_operations = terms,
                  .gpu_operations = 6 * terms,
                  .sent = 8 * real(points.size()),
                  .returned = 8 * real(out.size())};
  Work whole = work;
  x.count_in(whole, 1, true);
  // The products then choose their own device.
  if (place(context, whole).backend->row_kernels() == nullptr)
    return compare_in_blocks(context, x, points, out);
  x.run(
      context, work,
      [&](RowKernels& kernels, const RowSource& rows) {
        kernels.write_distances(context, rows, points, out.data());
      },
      [&] { compare_in_blocks(context, x, points, out); });
}

}  // namespace overtone
