#include "engine/rows.h"

#include "backend/cpu/kernels.h"
#include "backend/cpu/stream_kernels.h"
#include "core/checks.h"
#include "core/parallel.h"

namespace overtone {
namespace {

/// Reading a value from memory takes about as long as this many products in cache.
constexpr Index kProductsPerRead = 16;

Index cost_of(const BandOperator& map) {
  Index products = 0;
  for (const Band& band : map.bands()) products += Index{band.count} * band.width;
  return std::max(map.inputs(), products / kProductsPerRead);
}

/// What fills row i of the map's result on x.
std::function<void(Index, double*)> row_mapper(const Context& context, const BandOperator& map,
                                               MatrixView x) {
  const auto is_pair = [](const Band& band) { return band.count == 1 && band.width == 2; };
  if (!std::ranges::all_of(map.bands(), is_pair)) {
    return [ops = VectorOps(context), &map, x](Index i, double* out) { ops.apply(map, x[i], out); };
  }
  return [&kernels = cpu::table_for<cpu::StreamKernels>(context), &map, x](Index i, double* out) {
    kernels.apply_pairs(map.bands().data(), map.outputs(), map.taps().data(), x.cols, x[i], out);
  };
}

}  // namespace

VectorOps::VectorOps(const Context& context)
    : simd_(cpu::kernels(context)), streams_(cpu::table_for<cpu::StreamKernels>(context)) {}

double VectorOps::dot(Span a, Span b) const { return simd_.dot(std::ssize(a), a.data(), b.data()); }

double VectorOps::mean(Span x) const {
  return simd_.sum(std::ssize(x), x.data()) / static_cast<double>(x.size());
}

double VectorOps::squares_about(Span x, double centre) const {
  return simd_.squares_about(std::ssize(x), x.data(), centre);
}

void VectorOps::add(double factor, Span x, double* y) const {
  simd_.add(std::ssize(x), factor, x.data(), y);
}

void VectorOps::shift_and_scale(Span x, double shift, double factor, double* out) const {
  simd_.shift_and_scale(std::ssize(x), x.data(), shift, factor, out);
}

void VectorOps::exp(Span x, double* out) const { simd_.exp(std::ssize(x), x.data(), out); }

void VectorOps::log(Span x, double* out) const { simd_.log(std::ssize(x), x.data(), out); }

void VectorOps::apply(const BandOperator& map, const double* x, double* out) const {
  streams_.apply_bands(map.bands().data(), std::ssize(map.bands()), map.taps().data(), x, out);
  if (map.bands().empty()) return;
  const Index end = Index{map.bands().back().input} + map.bands().back().count;
  streams_.pass_over(map.inputs() - end, x + end);
}

void VectorOps::check_row(MatrixView x, Index i) const {
  if (!streams_.within(x.cols, x[i], kLargestValue)) refuse_row(x.row(i), i, "X");
}

Matrix map_rows(const Context& context, Index rows, Index width, Index cost,
                const std::function<void(Index, double*)>& map) {
  Matrix out = Matrix::unset(rows, width);
  parallel_ranges(context, rows, row_grain(cost), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) map(i, out[i]);
  });
  return out;
}

Matrix map_spectra(const Context& context, MatrixView x, Index width, Index cost,
                   const std::function<void(Index, double*)>& map) {
  const VectorOps ops(context);
  return map_rows(context, x.rows, width, cost, [&](Index i, double* out) {
    ops.check_row(x, i);
    map(i, out);
  });
}

Matrix apply_rows(const Context& context, const BandOperator& map, MatrixView x) {
  return map_rows(context, x.rows, map.outputs(), cost_of(map), row_mapper(context, map, x));
}

Matrix apply_to_spectra(const Context& context, const BandOperator& map, MatrixView x) {
  return map_spectra(context, x, map.outputs(), cost_of(map), row_mapper(context, map, x));
}

Matrix project(const Context& context, MatrixView x, Span centre, MatrixView directions,
               Span offset) {
  const VectorOps ops(context);
  Matrix out = Matrix::unset(x.rows, directions.rows);
  parallel_ranges(context, x.rows, row_grain(x.cols + directions.size() / 4),
                  [&](Index first, Index last) {
                    Vector row(x.cols);
                    for (Index i = first; i < last; ++i) {
                      std::copy_n(x[i], x.cols, row.begin());
                      ops.add(-1, centre, row.data());
                      for (Index a = 0; a < directions.rows; ++a)
                        out[i][a] = ops.dot(row, directions.row(a));
                      ops.add(1, offset, out[i]);
                    }
                  });
  return out;
}

Matrix combine(const Context& context, MatrixView weights, MatrixView basis, Span offset) {
  const VectorOps ops(context);
  return map_rows(context, weights.rows, basis.cols, basis.size() / 4, [&](Index i, double* out) {
    std::fill_n(out, basis.cols, 0.0);
    for (Index a = 0; a < basis.rows; ++a) ops.add(weights[i][a], basis.row(a), out);
    ops.add(1, offset, out);
  });
}

Vector weighted_rows(Span weights, MatrixView rows) {
  const Matrix sum = combine({}, MatrixView::one_row(weights), rows);
  return {sum.data(), sum.data() + sum.size()};
}

Matrix take_rows(const Context& context, MatrixView x, std::span<const Index> rows) {
  return map_rows(context, std::ssize(rows), x.cols, x.cols,
                  [&](Index i, double* out) { std::copy_n(x[rows[i]], x.cols, out); });
}

Matrix centred(const Context& context, MatrixView x, Span centre) {
  return map_rows(context, x.rows, x.cols, x.cols, [&](Index i, double* out) {
    for (Index j = 0; j < x.cols; ++j) out[j] = x[i][j] - centre[j];
  });
}

Vector column_means(MatrixView x) {
  Vector means(x.cols, 0.0);
  for (Index i = 1; i < x.rows; ++i) {
    for (Index j = 0; j < x.cols; ++j) means[j] += x[i][j] - x[0][j];
  }
  for (Index j = 0; j < x.cols; ++j) means[j] = x[0][j] + means[j] / static_cast<double>(x.rows);
  return means;
}

}  // namespace overtone
