#include "core/units.h"

#include "overtone/folds.h"

namespace overtone {

Units::Units(const Inputs& inputs)
    : Units(inputs.has("groups") ? inputs.groups() : index_range(0, inputs.X().rows),
            inputs.has("groups") ? "group(s)" : "sample(s)") {}

Units::Units(Indices codes, const char* name)
    : of_row(std::move(codes)), sizes(code_count(of_row), 0), name(name) {
  for (const Index unit : of_row) ++sizes[unit];
}

Matrix Units::means(MatrixView values) const {
  Matrix out(count(), values.cols);
  for (Index i = 0; i < values.rows; ++i) {
    const Index unit = of_row[i];
    for (Index j = 0; j < values.cols; ++j)
      out[unit][j] += values[i][j] / static_cast<double>(sizes[unit]);
  }
  return out;
}

}  // namespace overtone
