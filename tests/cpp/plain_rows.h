#pragma once

// A GPU's row kernels, on one thread.

#include <algorithm>

#include "backend/backend.h"
#include "backend/row_arithmetic.h"
#include "engine/streams.h"

namespace overtone::testing {

struct TeamOfOne {
  template <class Action>
  void each(int n, Action action) const {
    for (int j = 0; j < n; ++j) action(j);
  }
  template <class Term>
  double sum(int n, Term term) const {
    double total = 0;
    each(n, [&](int j) { total += term(j); });
    return total;
  }
  template <class Term>
  double largest(int n, Term term) const {
    double most = 0;
    each(n, [&](int j) { most = std::max(most, term(j)); });
    return most;
  }
};

inline Matrix plain_rows(const RowSource& rows) {
  const RowProgram& program = *rows.program;
  const RowTables tables{program.stages().data(), static_cast<int>(program.stages().size()),
                         program.numbers().data(), program.places().data()};
  Matrix buffers(2, program.widest(), NAN);
  Matrix out(rows.values.rows, program.outputs());
  RowRun run(TeamOfOne(), buffers[0], buffers[1]);
  for (Index i = 0; i < out.rows(); ++i) {
    std::copy_n(run.run(tables, rows.values[i], static_cast<int>(rows.values.cols)), out.cols(),
                out[i]);
  }
  if (run.met_odd_value()) throw OddValues();
  return out;
}

inline Matrix plain_scan(MatrixView x) {
  Matrix scan(ColumnScan::kRows, x.cols);
  for (Index j = 0; j < x.cols; ++j) {
    const Vector column = column_of(x, j);
    scan[ColumnScan::kFirst][j] = column[0];
    scan[ColumnScan::kLow][j] = std::ranges::min(column);
    scan[ColumnScan::kHigh][j] = std::ranges::max(column);
    for (const double value : column) {
      scan[ColumnScan::kSums][j] += value - column[0];
      scan[ColumnScan::kSquares][j] += (value - column[0]) * (value - column[0]);
      scan[ColumnScan::kWide][j] += is_single(value) ? 0 : 1;
    }
  }
  return scan;
}

}  // namespace overtone::testing
