#pragma once

#include "overtone/device_array.h"

namespace overtone {

class RowProgram;

/// What a program makes of each row of a matrix.
struct RowSource {
  MatrixView values;
  /// Whether the values lie on the GPU.
  bool resident = false;
  const RowProgram* program = nullptr;

  RowSource row_range(Index first, Index count) const {
    return {values.row_range(first, count), resident, program};
  }
  /// The first row, and each that lies a multiple of `step` after it.
  RowSource every(Index step) const {
    const Index count = (values.rows + step - 1) / step;
    return {{values.data, count, values.cols, values.stride * step}, resident, program};
  }
};

/// The rows of what RowKernels::scan_columns gives. Sums are of differences from the first value.
/// kWide counts the values that float32 does not hold.
struct ColumnScan {
  enum Row : std::uint8_t { kFirst, kSums, kSquares, kLow, kHigh, kWide, kRows };
};

/// Of a device that runs row programs. Each throws OddValues rather than say what is wrong.
class RowKernels {
 public:
  virtual ~RowKernels() = default;
  /// `out` is on the host or on the device.
  virtual void write_rows(const Context& context, const RowSource& rows,
                          const DeviceArray& out) = 0;
  virtual Matrix scan_columns(const Context& context, const RowSource& rows) = 0;
  /// Fills `out`, on the host, with each row's squared distances from the points.
  virtual void write_distances(const Context& context, const RowSource& rows, MatrixView points,
                               double* out) = 0;
};

}  // namespace overtone
