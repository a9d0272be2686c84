#include "engine/matrix_vector.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/kernels.h"
#include "core/parallel.h"

namespace overtone {
namespace {

/// The sum of the rows, each times factor(i).
template <class Factor>
Vector sum_rows(const Context& context, MatrixView a, Factor factor) {
  const cpu::Kernels& simd = cpu::kernels(context);
  const Index chunk = std::max(row_grain(a.cols), ceil_div(a.rows, 64));
  Matrix parts(ceil_div(a.rows, chunk), a.cols);
  parallel_ranges(context, a.rows, chunk, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) simd.add(a.cols, factor(i), a[i], parts[first / chunk]);
  });
  Vector total(a.cols, 0.0);
  for (Index k = 0; k < parts.rows(); ++k) simd.add(a.cols, 1, parts[k], total.data());
  return total;
}

}  // namespace

Vector times(const Context& context, MatrixView a, Span v) {
  const cpu::Kernels& simd = cpu::kernels(context);
  Vector out(a.rows);
  parallel_ranges(context, a.rows, row_grain(a.cols), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) out[i] = simd.dot(a.cols, a[i], v.data());
  });
  return out;
}

Vector transposed_times(const Context& context, MatrixView a, Span t) {
  return sum_rows(context, a, [&](Index i) { return t[i]; });
}

Vector gram_times(const Context& context, MatrixView a, Span v, Vector& image) {
  const cpu::Kernels& simd = cpu::kernels(context);
  image.resize(a.rows);
  return sum_rows(context, a, [&](Index i) { return image[i] = simd.dot(a.cols, a[i], v.data()); });
}

double length_of(Span v) {
  double largest = 0;
  for (const double value : v) largest = std::max(largest, std::abs(value));
  if (largest == 0) return 0;
  double squares = 0;
  for (const double value : v) squares += (value / largest) * (value / largest);
  return largest * std::sqrt(squares);
}

Vector unit(Vector v) {
  const double length = length_of(v);
  for (double& value : v) value = length > 0 ? value / length : 0;
  return v;
}

double gap_between_directions(Span a, Span b) {
  double same = 0;
  double opposite = 0;
  for (std::size_t j = 0; j < a.size(); ++j) {
    same = std::max(same, std::abs(a[j] - b[j]));
    opposite = std::max(opposite, std::abs(a[j] + b[j]));
  }
  return std::min(same, opposite);
}

Vector copy_of(Span values) { return {values.begin(), values.end()}; }

Matrix stacked(const std::vector<Vector>& rows, Index width) {
  Matrix out = Matrix::unset(std::ssize(rows), width);
  for (Index i = 0; i < out.rows(); ++i) std::copy_n(rows[i].begin(), width, out[i]);
  return out;
}

}  // namespace overtone
