#include "methods/shared/augmenter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/axis.h"
#include "core/checks.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

Index most_for(Index channels) { return std::max<Index>(channels, 100); }

void check_size(std::string_view name, Span values) {
  for (const double value : values) {
    require(std::abs(value) <= kLargestValue, name, " must be at most ", kLargestValue,
            " in size; got ", value);
  }
}

}  // namespace

void Augmenter::learn(const Context& /*context*/, const Inputs& in) {
  const Span given = in.wavelengths();
  check_size("wavelengths", given);
  axis = given.empty() ? std::nullopt : std::optional(Vector(given.begin(), given.end()));
  check(in.X().cols);
}

void Augmenter::finish_loading() {
  if (axis) {
    check_axis(*axis, n_features());
    check_size("wavelengths", *axis);
  }
  check(n_features());
}

Vector Augmenter::positions(Index channels) const {
  if (axis) return *axis;
  Vector numbers(channels);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return numbers;
}

Vector Augmenter::unit_positions(Index channels) const {
  return unit_axis(axis ? Span(*axis) : Span(), channels);
}

Span Augmenter::nanometres() const {
  if (!axis) refuse("needs wavelengths, in nanometres");
  // Below this range lie micrometres and channel numbers, and above it near-infrared wavenumbers.
  const auto [low, high] = std::ranges::minmax(*axis);
  require(low >= 100 && low <= 3000,
          "needs wavelengths in nanometres, the shortest between 100 and 3000; got ", low, " to ",
          high);
  return *axis;
}

DrawPlan Augmenter::draws(const Context& context, const Inputs& in) const {
  const Index n = in.X().rows;
  DrawPlan plan{context.seed, in.draw, stream_named(info().name), index_range(0, n)};
  if (scope == "batch") {
    // The codes as given, unlike those of groups(), do not depend on the order of the rows.
    const bool grouped = !in.groups().empty();
    const MatrixView codes = in.get("groups");
    for (Index i = 0; i < n; ++i) plan.items[i] = grouped ? static_cast<Index>(codes[i][0]) : 0;
  }
  return plan;
}

Record Augmenter::copies(const Context& context, const Inputs& in, const Alteration& alter,
                         Index passes) const {
  return altered_copies(context, in.X(), draws(context, in), in.X().cols * passes, alter);
}

void check_count(std::string_view name, Index count, Index channels) {
  require(count <= most_for(channels), name, " must be at most ", most_for(channels), " for ",
          channels, " feature(s); got ", count);
}

void check_blur(std::string_view name, double sigma, Index channels) {
  require(sigma <= static_cast<double>(most_for(channels)), name,
          " is too large: it blurs with a deviation of ", sigma, " channels, and X has ", channels,
          " feature(s)");
}

void check_table(std::string_view name, const Matrix& table, Index columns,
                 std::string_view meaning) {
  require(table.cols() == columns, name, " must have rows of (", meaning, "); got ", table.cols(),
          " columns");
  check_size(name, Span(table.data(), table.size()));
}

}  // namespace overtone
