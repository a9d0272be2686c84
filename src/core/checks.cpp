#include "core/checks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/axis.h"
#include "core/parallel.h"
#include "overtone/error.h"

namespace overtone {

// Compares bit patterns, in which NaN lies above every number, because that vectorises.
bool all_usable(Span values) {
  constexpr Index kMagnitude = std::numeric_limits<Index>::max();
  Index margins = 0;
  for (const double value : values) {
    margins |= std::bit_cast<Index>(kLargestValue) - (std::bit_cast<Index>(value) & kMagnitude);
  }
  return margins >= 0;
}

void refuse_row(Span row, Index sample, std::string_view name) {
  const auto bad = std::ranges::find_if(row, [](double x) { return !all_usable({&x, 1}); });
  const std::string what = std::isnan(*bad) ? "a missing value (NaN)"
                           : std::isinf(*bad)
                               ? "an infinite value"
                               : text(*bad, ", beyond the limit of ", kLargestValue, ",");
  refuse(name, " has ", what, " at sample ", sample, ", column ", bad - row.begin(),
         " (counting from 0)");
}

void check_finite(const Context& context, MatrixView values, std::string_view name) {
  parallel_ranges(context, values.rows, 4 * row_grain(values.cols), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      if (!all_usable(values.row(i))) refuse_row(values.row(i), i, name);
    }
  });
}

void check_sample_weight(Span weights, Index rows) {
  if (weights.empty()) return;
  require(std::ssize(weights) == rows, "sample_weight has ", weights.size(), " values, but X has ",
          rows, " samples");
  for (Index i = 0; i < rows; ++i) {
    require(weights[i] >= 0 && weights[i] <= kLargestValue,
            "sample_weight must be finite and not negative; got ", weights[i], " at sample ", i);
  }
  require(*std::ranges::max_element(weights) > 0, "every sample weight is zero");
}

void check_inputs(const Context& context, const Inputs& inputs, bool scan_spectra,
                  const Names& may_be_missing) {
  const MatrixView x = inputs.X();
  require(x.rows > 0, "X has 0 sample(s), while a minimum of 1 is required");
  require(x.cols > 0, "X has 0 feature(s) (shape=(", x.rows,
          ", 0)) while a minimum of 1 is required.");
  require(std::max(x.rows, x.cols) < std::numeric_limits<int>::max(),
          "X may have at most 2^31 rows or columns");
  for (const std::string& name : inputs.names()) {
    const MatrixView values = inputs.get(name);
    if (name == "wavelengths") {
      check_axis(inputs.wavelengths(), x.cols);
      continue;
    }
    if (has_row_per_sample(name)) {
      require(values.rows == x.rows, name, " has ", values.rows, " samples, but X has ", x.rows);
    } else {
      require(values.cols == x.cols, name, " has ", values.cols, " channels, but X has ", x.cols);
    }
    require(values.cols > 0, name, " has no columns");
    if (std::ranges::count(may_be_missing, name) > 0) continue;
    if (name != "X" || (scan_spectra && inputs.pending == nullptr))
      check_finite(context, values, name);
  }
  check_sample_weight(inputs.sample_weight(), x.rows);
}

}  // namespace overtone
