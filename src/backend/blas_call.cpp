#include "backend/blas_call.h"

#include <algorithm>

namespace overtone {

bool has_square_a(BlasRoutine routine) {
  return (routine >= BlasRoutine::kSymv && routine <= BlasRoutine::kTrsv) ||
         (routine >= BlasRoutine::kSymm && routine <= BlasRoutine::kTrsm);
}

bool prefers_vendor(const BlasCall& call) {
  if (level_of(call.routine) == 3) return true;
  if (std::max(call.a.rows, call.a.cols) <= kSmallMatrix) return false;
  if (call.routine == BlasRoutine::kSymv)
    return call.type() == ElementType::kFloat32 || call.a.rows < 10000;
  if (call.routine == BlasRoutine::kSyr || call.routine == BlasRoutine::kSyr2) {
    const Index stride = std::max(std::abs(call.a.row_stride), std::abs(call.b.row_stride));
    return call.type() == ElementType::kFloat64 && stride > 8 && call.a.rows <= 2048;
  }
  return call.routine == BlasRoutine::kGemv;
}

// Rows of one value lie two apart, since a unit stride between rows would mean the other layout.
blas::Array packed_like(const blas::Array& a, bool by_columns, void* data, Device device) {
  return {data,
          a.type,
          device,
          a.rows,
          a.cols,
          by_columns ? 1 : std::max<Index>(a.cols, 2),
          by_columns ? a.rows : 1};
}

Index span_of(const blas::Array& a) {
  if (a.rows == 0 || a.cols == 0) return 0;
  return (a.rows - 1) * std::abs(a.row_stride) + (a.cols - 1) * std::abs(a.col_stride) + 1;
}

ColumnMajorCall::ColumnMajorCall(const BlasCall& call) : BlasCall(call) {
  const bool product = routine == BlasRoutine::kGemm || routine == BlasRoutine::kGemmtr;
  if (routine >= BlasRoutine::kGer && !column_major(c)) {
    c = c.transposed();
    part = flipped(part);
    right = has_square_a(routine);
    if (product || routine == BlasRoutine::kGer) std::swap(a, b);
    if (product || right) {
      a = a.transposed();
      b = b.transposed();
    }
  }
  trans_a = !column_major(a);
  trans_b = !column_major(b);
  upper = (has_square_a(routine) && trans_a ? flipped(part) : part) == Part::kUpper;
}

}  // namespace overtone
