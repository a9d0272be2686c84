#include "overtone/matrix.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "core/memory_budget.h"
#include "core/transpose.h"
#include "overtone/error.h"

namespace overtone {

void* detail::allocate(std::size_t bytes) {
  // Faulting in a large array by 4 KB pages takes longer than computing most of our results.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const bool huge = bytes >= 2 * kHugePage;
  // Otherwise the last part is faulted in by small pages.
  if (huge) bytes = std::max(bytes, (bytes + kHugePage - 1) / kHugePage * kHugePage);
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : 64, bytes) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void detail::release(void* memory) noexcept { std::free(memory); }

Matrix::Matrix(Index rows, Index cols, double fill) : Matrix(unset(rows, cols)) {
  std::ranges::fill(values_, fill);
}

Matrix::Matrix(Index rows, Index cols, Storage values)
    : rows_(rows), cols_(cols), values_(std::move(values)) {
  require(std::ssize(values_) == size(), "a ", rows, " x ", cols, " matrix cannot hold ",
          values_.size(), " values");
}

Matrix::Matrix(MatrixView source) : Matrix(unset(source.rows, source.cols)) {
  for (Index i = 0; i < rows_; ++i) std::copy_n(source[i], cols_, (*this)[i]);
}

Matrix Matrix::unset(Index rows, Index cols) {
  constexpr Index kMostElements = std::numeric_limits<Index>::max() / 16;
  require(rows >= 0 && cols >= 0 && (cols == 0 || rows <= kMostElements / cols),
          "a matrix cannot be ", rows, " x ", cols);
  if (rows * cols > Index{1} << 27) {
    require_memory(static_cast<double>(rows * cols), text("a matrix of ", rows, " x ", cols));
  }
  return {rows, cols, Storage(rows * cols)};
}

void write_transposed(MatrixView a, double* out, Index stride) {
  constexpr Index kTile = 16;
  for (Index top = 0; top < a.rows; top += kTile) {
    const Index bottom = std::min(top + kTile, a.rows);
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = top; i < bottom; ++i) out[j * stride + i] = a[i][j];
    }
  }
}

Matrix transposed(MatrixView a) {
  Matrix out = Matrix::unset(a.cols, a.rows);
  write_transposed(a, out.data(), a.rows);
  return out;
}

Matrix take_rows(MatrixView a, std::span<const Index> rows) {
  Matrix out = Matrix::unset(std::ssize(rows), a.cols);
  for (Index i = 0; i < out.rows(); ++i) std::copy_n(a[rows[i]], a.cols, out[i]);
  return out;
}

Matrix take_columns(MatrixView a, std::span<const Index> columns) {
  Matrix out = Matrix::unset(a.rows, std::ssize(columns));
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < out.cols(); ++j) out[i][j] = a[i][columns[j]];
  }
  return out;
}

Vector column_of(MatrixView a, Index column) {
  Vector out(a.rows);
  for (Index i = 0; i < a.rows; ++i) out[i] = a[i][column];
  return out;
}

Indices index_range(Index first, Index last) {
  Indices out(std::max<Index>(last - first, 0));
  std::iota(out.begin(), out.end(), first);
  return out;
}

}  // namespace overtone
