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

/// What an axis with these ends holds, if no usual instrument has that range in nanometres.
const char* likelier_unit(double low, double high) {
  if (low < 150) return "micrometres, channel numbers or Raman shifts";
  // Instruments that reach the visible end by 3300 nm.
  if (low < 1000 && high > 3400) return "mid-infrared wavenumbers or Raman shifts";
  // Mid-wave infrared cameras cover 3000 to 5500 nm, and FT-NIR starts at 3600 to 4000 cm-1.
  if (low > 3900 || (low > 3000 && high > 5500)) return "near-infrared wavenumbers";
  return nullptr;
}

}  // namespace

void Augmenter::learn(const Context& context, const Inputs& in) {
  const Span given = in.wavelengths();
  check_size("wavelengths", given);
  axis = given.empty() ? std::nullopt : std::optional(Vector(given.begin(), given.end()));
  check(in.X().cols);
  warn_of_idle(context);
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
  const auto [low, high] = std::ranges::minmax(*axis);
  const char* likelier = likelier_unit(low, high);
  if (likelier != nullptr)
    refuse("needs wavelengths in nanometres, but an axis from ", low, " to ", high, " looks like ",
           likelier);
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
