#include "engine/pending_passes.h"

#include <algorithm>

#include "core/checks.h"
#include "core/real.h"
#include "engine/pending_spectra.h"
#include "offload/residency.h"

namespace overtone {
namespace {

/// from_scan(a GPU's scan), or else on_cpu(context, X).
template <class Result, class FromScan>
Result scanned(const Context& context, const Inputs& inputs, FromScan from_scan,
               Result (*on_cpu)(const Context&, MatrixView)) {
  if (inputs.pending == nullptr) return on_cpu(context, inputs.X());
  const double size = real(inputs.X().size());
  Result result;
  inputs.pending->run(
      context,
      {.kernel = "column_scan", .cpu_operations = 8 * size, .gpu_traffic = 8 * size, .launches = 3},
      [&](RowKernels& kernels, const RowSource& rows) {
        result = from_scan(kernels.scan_columns(context, rows));
      },
      [&] { result = on_cpu(context, inputs.pending->on_cpu(context)); });
  return result;
}

Vector row_of(const Matrix& scan, ColumnScan::Row row) { return {scan[row], scan[row + 1]}; }

Matrix project_blocks(const Context& context, const PendingSpectra& x, Span centre,
                      MatrixView directions, Span offset) {
  Matrix out = Matrix::unset(x.shape().rows, directions.rows);
  const bool usable = x.in_blocks(context, [&](Index first, MatrixView block) {
    const Matrix own = project(context, block, centre, directions, offset);
    std::copy_n(own.data(), own.size(), out[first]);
  });
  if (!usable) x.checked_on_host(context);
  return out;
}

}  // namespace

MatrixView spectra_on_host(const Context& context, const Inputs& inputs) {
  if (inputs.pending != nullptr) return inputs.pending->checked_on_host(context);
  check_finite(context, inputs.X(), "X");
  return inputs.X();
}

ColumnMoments scan_moments(const Context& context, const Inputs& inputs) {
  const auto from_scan = [&](const Matrix& scan) {
    return moments_of(
        {scan.row(ColumnScan::kFirst), scan.row(ColumnScan::kSums), scan.row(ColumnScan::kSquares)},
        inputs.X().rows, [&](Index j) { return scan[ColumnScan::kWide][j] == 0; });
  };
  return scanned<ColumnMoments>(context, inputs, from_scan, scan_moments);
}

ColumnExtremes scan_extremes(const Context& context, const Inputs& inputs) {
  const auto from_scan = [](const Matrix& scan) {
    return ColumnExtremes{row_of(scan, ColumnScan::kLow), row_of(scan, ColumnScan::kHigh)};
  };
  return scanned<ColumnExtremes>(context, inputs, from_scan, scan_extremes);
}

Matrix project(const Context& context, const Inputs& inputs, Span centre, MatrixView directions,
               Span offset) {
  if (inputs.pending == nullptr) return project(context, inputs.X(), centre, directions, offset);
  const PendingSpectra& x = *inputs.pending;
  if (!x.leans_to_gpu(context)) return project_blocks(context, x, centre, directions, offset);
  const Index rows = x.shape().rows;
  const double products = real(rows) * real(directions.size());
  Matrix out;
  const auto on_device = [&](RowKernels& kernels, RowSource source) {
    RowProgram program = *source.program;
    program.project(centre, directions, offset);
    source.program = &program;
    out = Matrix::unset(rows, directions.rows);
    kernels.write_rows(context, source, array_of(out));
  };
  x.run(
      context,
      {.kernel = "predict",
       .cpu_operations = 4 * products,
       .gpu_operations = 8 * products,
       .returned = 8 * real(rows * directions.rows)},
      on_device, [&] { out = project_blocks(context, x, centre, directions, offset); }, false);
  return out;
}

}  // namespace overtone
