#include "core/axis.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "overtone/error.h"

namespace overtone {
namespace {

double mean_step(Span axis) {
  return axis.size() < 2 ? 1 : (axis.back() - axis.front()) / static_cast<double>(axis.size() - 1);
}

/// The coarsest power of ten, at most one, of which every position is a multiple; else zero.
double printed_resolution(Span axis) {
  for (int decimals = 0; decimals <= 6; ++decimals) {
    const double factor = std::pow(10.0, decimals);
    const auto whole = [&](double x) {
      return std::abs(x * factor - std::round(x * factor)) < 1e-6;
    };
    if (std::ranges::all_of(axis, whole)) return 1 / factor;
  }
  return 0;
}

template <class Position>
bool agrees(Span axis, Position position, double tolerance) {
  for (std::size_t j = 0; j < axis.size(); ++j) {
    if (!(std::abs(axis[j] - position(j)) <= tolerance)) return false;
  }
  return true;
}

/// A fiftieth of a step, which moves no spectrum visibly.
double match_tolerance(Span axis) { return 0.02 * std::abs(mean_step(axis)); }

std::string outline(Span axis) {
  return text(axis.size(), " channels from ", axis.front(), " to ", axis.back());
}

}  // namespace

void check_axis(Span axis, Index channels) {
  require(std::ssize(axis) == channels, "wavelengths has ", axis.size(), " values, but X has ",
          channels, " channels");
  for (Index j = 0; j < channels; ++j) {
    require(std::isfinite(axis[j]), "wavelengths must be finite; got ", axis[j], " at index ", j);
  }
}

bool is_monotonic(Span axis) {
  const double direction = mean_step(axis);
  const auto turns = [&](double a, double b) { return (b - a) * direction <= 0; };
  return std::ranges::adjacent_find(axis, turns) == axis.end();
}

std::optional<double> even_step(Span axis) {
  const double step = mean_step(axis);
  // Rounding moves a position and the line through the end points by half a digit each. An axis
  // of whole numbers with a channel missing is not rounded, hence the cap.
  const double tolerance =
      std::clamp(printed_resolution(axis), 0.01 * std::abs(step), 0.3 * std::abs(step));
  const auto on_line = [&](std::size_t j) { return axis.front() + step * static_cast<double>(j); };
  if (step == 0 || !agrees(axis, on_line, tolerance)) return std::nullopt;
  return step;
}

double derivative_step(std::optional<double> delta, Span axis) {
  if (delta || axis.size() < 2) return delta.value_or(1);
  const std::optional<double> step = even_step(axis);
  require(step.has_value(),
          "wavelengths are unevenly spaced; resample the spectra first with pp_resampler "
          "(Resampler), or give delta");
  return *step;
}

Vector evened(Span axis) {
  Vector out(axis.size());
  for (std::size_t j = 0; j < out.size(); ++j) {
    out[j] = std::lerp(axis.front(), axis.back(),
                       static_cast<double>(j) / static_cast<double>(out.size() - 1));
  }
  return out;
}

Bracket bracket(Span axis, double position) {
  const double direction = mean_step(axis) > 0 ? 1 : -1;
  const auto after =
      std::ranges::upper_bound(axis.begin() + 1, axis.end() - 1, position * direction, {},
                               [&](double x) { return x * direction; });
  return {after - axis.begin() - 1, (position - after[-1]) / (after[0] - after[-1])};
}

BandOperator interpolation(Span from, Span to) {
  require(from.size() >= 2 && is_monotonic(from),
          "resampling needs wavelengths that rise or fall throughout");
  const auto [low, high] = std::minmax(from.front(), from.back());
  const double slack = match_tolerance(from);
  BandOperator map(std::ssize(from));
  for (const double position : to) {
    if (position < low - slack || position > high + slack) {
      refuse("cannot resample: spectra of ", outline(from), " do not reach ", position);
    }
    const auto [left, share] = bracket(from, position);
    map.append(1, left, std::array{1 - share, share});
  }
  return map;
}

std::optional<std::string> axis_difference(Span stored, Span given) {
  const std::string both =
      text("the model has ", outline(stored), ", the spectra ", outline(given));
  if (stored.size() != given.size()) return both;
  const auto matches = [&](auto position) {
    return agrees(stored, position, match_tolerance(stored));
  };
  if (matches([&](std::size_t j) { return given[j]; })) return std::nullopt;

  const std::size_t last = given.size() - 1;
  const double shift = given[0] - stored[0];
  if (matches([&](std::size_t j) { return given[last - j]; })) return "it is reversed: " + both;
  if (matches([&](std::size_t j) { return given[j] - shift; })) {
    return text("it is shifted by ", shift, ": ", both);
  }
  // Nanometres against micrometres, or wavelength against wavenumber.
  if (matches([&](std::size_t j) { return given[j] * stored[0] / given[0]; }) ||
      matches([&](std::size_t j) { return given[0] * stored[0] / given[j]; }) ||
      matches([&](std::size_t j) { return given[last] * stored[0] / given[last - j]; })) {
    return "it seems to be in other units: " + both;
  }
  return "the channels lie at other positions: " + both;
}

}  // namespace overtone
