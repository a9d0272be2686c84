#include "methods/shared/operator_bank.h"

#include <algorithm>

#include "core/memory_budget.h"
#include "core/real.h"
#include "methods/shared/polynomials.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr Index kMostOperators = 1000;

Names usual_bank() {
  const auto filter = [](Index window, Index degree, Index deriv) {
    return text("savgol(", window, ", polyorder=", degree, ", deriv=", deriv, ", mode=constant)");
  };
  return {"none",           filter(11, 2, 0), filter(21, 3, 0), filter(11, 2, 1), filter(21, 3, 1),
          filter(11, 2, 2), "detrend(1)",     "detrend(2)",     filter(3, 1, 1)};
}

BandOperator identity(Index channels) {
  BandOperator map(channels);
  map.append(channels, 0, Vector{1});
  return map;
}

/// Any operator, a row at a time and without the zeros at either end.
BandOperator row_by_row(const Pipeline& steps, Index channels) {
  BandOperator map(channels);
  const auto used = [](double value) { return value != 0; };
  for (Index j = 0; j < channels; ++j) {
    LinearModel row{Vector(channels, 0.0)};
    row.coefficients[j] = 1;
    steps.fold_into(row);
    const Vector& taps = row.coefficients;
    const auto first = std::min(std::ranges::find_if(taps, used), taps.end() - 1);
    const auto last = std::max(std::find_if(taps.rbegin(), taps.rend(), used).base(), first + 1);
    if (j == 0) require_memory(4 * real(channels) * real(last - first), "so wide an operator");
    map.append(1, first - taps.begin(), {first, last});
  }
  return map;
}

}  // namespace

Names operator_lines(const std::optional<Names>& given) {
  Names lines = given.value_or(usual_bank());
  require(!lines.empty() && std::ssize(lines) <= kMostOperators, "operators must have 1 to ",
          kMostOperators, " entries; got ", lines.size());
  return lines;
}

Pipeline fitted_operator(const std::string& line, Index channels) {
  try {
    Pipeline steps = Pipeline::parse(line);
    require(!steps.learns(), "it learns from the samples");
    const Matrix blank(1, channels, 1.0);
    const Index width = steps.fit_transform({}, {Inputs(blank), Indices{0}}).view().X().cols;
    require(width == channels, "it turns ", channels, " channels into ", width);
    LinearModel probe{Vector(channels, 1.0)};
    require(steps.fold_into(probe) == 0 && probe.intercept == 0, "it is not linear");
    return steps;
  } catch (const InvalidInput& error) {
    refuse("operators cannot have '", line, "': ", error.what());
  }
}

std::optional<BandOperator> single_band(const Pipeline& steps, Index channels) {
  if (steps.size() == 0) return identity(channels);
  return steps.size() == 1 ? steps.steps()[0]->linear_operator() : std::nullopt;
}

ViewBank bank_of(const Names& lines, Index channels) {
  ViewBank bank(channels);
  for (const std::string& line : lines) {
    const Pipeline steps = fitted_operator(line, channels);
    if (std::optional<BandOperator> band = single_band(steps, channels)) {
      bank.add(std::move(*band));
    } else if (const Step& step = *steps.steps()[0];
               steps.size() == 1 && step.info().name == "pp_detrend") {
      bank.add(identity(channels),
               orthonormal_polynomials(step.state().at("positions").as<Vector>(),
                                       step.parameters().at("degree").as<Index>()));
    } else {
      bank.add(row_by_row(steps, channels));
    }
  }
  return bank;
}

}  // namespace overtone
