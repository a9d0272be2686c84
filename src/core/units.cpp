#include "core/units.h"

#include <algorithm>

#include "core/statistics.h"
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

Matrix Units::medians(MatrixView values) const {
  Matrix out = Matrix::unset(count(), values.cols);
  Vector own;
  Index unit = 0;
  for (const Indices& rows : members()) {
    own.resize(rows.size());
    for (Index j = 0; j < values.cols; ++j) {
      for (std::size_t i = 0; i < rows.size(); ++i) own[i] = values[rows[i]][j];
      out[unit][j] = quantile_in_place(own, 0.5);
    }
    ++unit;
  }
  return out;
}

Indices Units::modes(std::span<const Index> codes) const {
  Indices out;
  Indices counts(code_count(codes), 0);
  for (const Indices& rows : members()) {
    Index best = codes[rows[0]];
    for (const Index row : rows) {
      const Index code = codes[row];
      ++counts[code];
      if (std::pair(-counts[code], code) < std::pair(-counts[best], best)) best = code;
    }
    for (const Index row : rows) counts[codes[row]] = 0;
    out.push_back(best);
  }
  return out;
}

std::vector<Indices> Units::members() const {
  std::vector<Indices> rows(count());
  for (Index unit = 0; unit < count(); ++unit) rows[unit].reserve(sizes[unit]);
  for (Index row = 0; row < std::ssize(of_row); ++row) rows[of_row[row]].push_back(row);
  return rows;
}

double Units::independent_count(Span values) const {
  const auto n = static_cast<double>(values.size());
  const auto units = static_cast<double>(count());
  if (units == n || units < 2) return units;
  const Matrix centres = means(MatrixView::column(values));
  const double centre = mean(values);
  double between = 0;
  double within = 0;
  double usual_size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double own = centres[of_row[i]][0];
    between += (own - centre) * (own - centre) / (units - 1);
    within += (values[i] - own) * (values[i] - own) / (n - units);
    usual_size += static_cast<double>(sizes[of_row[i]]) / n;
  }
  if (!(between > within)) return n;
  // The intraclass correlation, from a one-way analysis of variance.
  const double likeness =
      (between - within) / (between + ((n - usual_size) / (units - 1) - 1) * within);
  return std::clamp(n / (1 + (usual_size - 1) * likeness), units, n);
}

}  // namespace overtone
