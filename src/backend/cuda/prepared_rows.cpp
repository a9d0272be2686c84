#include "backend/cuda/prepared_rows.h"

#include <algorithm>

#include "backend/cuda/column_scan.h"
#include "backend/cuda/distances.h"
#include "backend/cuda/row_steps.h"
#include "backend/cuda/transfer.h"

namespace overtone::cuda {
namespace {

constexpr Index kRowPieceBytes = Index{256} << 20;
constexpr Index kRowValueBytes = sizeof(double);

/// Calls visit(steps, first row, its values on the GPU) for each piece. `width` is the most values
/// that the visit makes of a row.
template <class Visit>
void each_piece(Queue& queue, const RowSource& rows, Index width, Visit visit) {
  RowSteps steps(queue, *rows.program);
  const MatrixView all = rows.values;
  const Index bytes = std::min(kRowPieceBytes, memory_limit() / 16);
  const Index height = std::max<Index>(bytes / (std::max(width, all.cols) * kRowValueBytes), 1);
  for (Index first = 0; first < all.rows; first += height) {
    const MatrixView piece = all.row_range(first, std::min(height, all.rows - first));
    const Buffer<double> copy =
        rows.resident ? Buffer<double>() : upload_matrix(queue, piece, piece.cols);
    visit(steps, first, rows.resident ? piece : MatrixView(copy.data(), piece.rows, piece.cols));
  }
  steps.finish();
}

/// The same, where visit(first row, results) gets what the program makes of the piece.
template <class Visit>
void each_result(Queue& queue, const RowSource& rows, Index width, Visit visit) {
  const Index outputs = rows.program->outputs();
  each_piece(queue, rows, std::max(width, outputs),
             [&](RowSteps& steps, Index first, MatrixView piece) {
               const Buffer<double> results(queue, piece.rows * outputs);
               steps.run(piece, results.data(), outputs);
               visit(first, MatrixView(results.data(), piece.rows, outputs));
             });
}

void write_array(Queue& queue, const RowSource& rows, const DeviceArray& array) {
  auto* out = static_cast<double*>(array.data.get());
  if (array.device != Device::kCpu) return prepare_rows(queue, rows, out, rows.program->outputs());
  each_result(queue, rows, 0, [&](Index first, MatrixView results) {
    copy_from_gpu(queue, out + first * results.cols, results.data, results.size() * kRowValueBytes);
  });
}

Matrix scan_results(Queue& queue, const RowSource& rows) {
  const Index width = rows.program->outputs();
  const Buffer<double> scan(queue, ColumnScan::kRows * width);
  each_result(queue, rows, 0, [&](Index first, MatrixView results) {
    add_to_scan(queue, results, first == 0, scan.data());
  });
  return download_matrix(queue, scan, ColumnScan::kRows, width);
}

void compare_results(Queue& queue, const RowSource& rows, MatrixView points, double* out) {
  const Buffer<double> known = upload_matrix(queue, points, points.cols);
  each_result(queue, rows, points.rows, [&](Index first, MatrixView results) {
    const Buffer<double> squares(queue, results.rows * points.rows);
    squared_distances(queue, results, {known.data(), points.rows, points.cols}, squares.data());
    copy_from_gpu(queue, out + first * points.rows, squares.data(), squares.bytes());
  });
}

class CudaRowKernels final : public RowKernels {
 public:
  void write_rows(const Context& context, const RowSource& rows, const DeviceArray& out) override {
    on_gpu(context, write_array, rows, out);
  }
  Matrix scan_columns(const Context& context, const RowSource& rows) override {
    return on_gpu(context, scan_results, rows);
  }
  void write_distances(const Context& context, const RowSource& rows, MatrixView points,
                       double* out) override {
    on_gpu(context, compare_results, rows, points, out);
  }
};

}  // namespace

void prepare_rows(Queue& queue, const RowSource& rows, double* out, Index stride) {
  each_piece(queue, rows, 0, [&](RowSteps& steps, Index first, MatrixView piece) {
    steps.run(piece, out + first * stride, stride);
  });
}

RowKernels& row_kernels() {
  static CudaRowKernels kernels;
  return kernels;
}

}  // namespace overtone::cuda
