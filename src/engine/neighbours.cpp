#include "engine/neighbours.h"

#include <cmath>

#include "backend/cpu/kernels.h"
#include "core/parallel.h"
#include "overtone/error.h"

namespace overtone {
namespace {

Neighbours search(const Context& context, MatrixView reference, MatrixView queries, Index k,
                  bool skips_own) {
  require(k >= 1 && k <= reference.rows - (skips_own ? 1 : 0), "cannot find ", k,
          " neighbours among ", reference.rows, " rows");
  require(queries.cols == reference.cols, "cannot compare rows of ", queries.cols, " and ",
          reference.cols, " values");
  Neighbours out{Matrix::unset(queries.rows, k), Indices(queries.rows * k)};
  parallel_for(context, queries.rows, [&](Index q) {
    Vector squares(reference.rows);
    cpu::kernels(context).squared_distances(reference.cols, queries[q], reference.data,
                                            reference.stride, reference.rows, squares.data());
    Indices order = index_range(0, reference.rows);
    if (skips_own) order.erase(order.begin() + q);
    std::ranges::partial_sort(order, order.begin() + k, {},
                              [&](Index i) { return std::pair(squares[i], i); });
    for (Index j = 0; j < k; ++j) {
      out.rows[q * k + j] = order[j];
      out.distances[q][j] = std::sqrt(squares[order[j]]);
    }
  });
  return out;
}

}  // namespace

Neighbours nearest_rows(const Context& context, MatrixView reference, MatrixView queries, Index k) {
  return search(context, reference, queries, k, false);
}

Neighbours nearest_other_rows(const Context& context, MatrixView rows, Index k) {
  return search(context, rows, rows, k, true);
}

}  // namespace overtone
