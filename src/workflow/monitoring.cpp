#include "workflow/monitoring.h"

#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "core/units.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr Index kFewestChecked = 5;
/// Enough samples make any flaw significant. One matters if it makes this share of the squared
/// error, so that removing it would lower the RMSEP by 5%.
constexpr double kMaterialShare = 0.1;
constexpr double kMaterialRise = 1.2;
constexpr double kTrendWeight = 0.2;
constexpr double kChartSigmas = 3;

double two_sided(double t, double freedom) { return f_tail(t * t, 1, freedom); }

/// The least-squares line of the errors on the predictions.
struct ErrorLine {
  ErrorLine(Span predicted, Span errors) : residuals(errors.begin(), errors.end()) {
    const double centre = mean(predicted);
    const double bias = mean(errors);
    double products = 0;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      squares += std::pow(predicted[i] - centre, 2);
      products += (predicted[i] - centre) * (errors[i] - bias);
    }
    if (std::ranges::min(predicted) == std::ranges::max(predicted)) squares = 0;
    slope = squares > 0 ? products / squares : 0;
    for (std::size_t i = 0; i < errors.size(); ++i)
      residuals[i] -= bias + slope * (predicted[i] - centre);
    const auto n = real(std::ssize(errors));
    spread = root_mean_square(residuals) * std::sqrt(n / (n - 2));
  }

  Vector residuals;
  double squares = 0;
  double slope = 0;
  double spread = 0;
};

/// The largest cumulative sum of the residuals, which without drift follows a Brownian bridge
/// (Ploberger and Krämer 1992).
struct Shift {
  explicit Shift(const ErrorLine& line) {
    const Index n = std::ssize(line.residuals);
    double total = 0;
    double largest = 0;
    for (Index i = 1; i < n; ++i) {
      total += line.residuals[i - 1];
      if (std::abs(total) <= std::abs(largest)) continue;
      largest = total;
      place = i;
    }
    const double spans = real(place) * real(n - place) / real(n);
    size = -largest / spans;
    squares = largest * largest / spans;
    p_value = kolmogorov_tail(std::abs(largest) / (line.spread * std::sqrt(real(n))));
  }

  Index place = 1;
  double size;
  double squares;
  double p_value;
};

ControlCharts charts_of(const Units& units, std::span<const Index> order, Vector errors,
                        Vector remoteness, double sigma) {
  ControlCharts charts{.error = std::move(errors),
                       .error_limit = kChartSigmas * sigma,
                       .remoteness = std::move(remoteness)};
  for (const Indices& members : units.members()) charts.rows.push_back(order[members[0]]);
  double trend = 0;
  double variance = 0;
  for (const double error : charts.error) {
    trend = std::lerp(trend, error, kTrendWeight);
    variance = std::pow(1 - kTrendWeight, 2) * variance + kTrendWeight * kTrendWeight;
    charts.trend.push_back(trend);
    charts.trend_limit.push_back(charts.error_limit * std::sqrt(variance));
  }
  return charts;
}

/// The chance of so many beyond a limit, which was itself set from a sample (Vovk 2012).
double exceedance_chance(const Units& units, Span beyond, const Expectation& expected) {
  const double trials = std::round(units.independent_count(beyond));
  const double ranks = expected.samples + 1;
  return beta_binomial_tail(static_cast<Index>(std::round(trials * mean(beyond))),
                            static_cast<Index>(trials), ranks * (1 - expected.level),
                            ranks * expected.level);
}

}  // namespace

Monitoring monitor(Span reference, const Assessment& found, std::span<const Index> order,
                   std::span<const Index> groups, const Expectation& expected) {
  require(expected.alpha > 0 && expected.alpha < 1, "alpha must be between 0 and 1; got ",
          expected.alpha);
  Monitoring out{prediction_statistics(reference, found.value)};
  const Index n = std::ssize(reference);
  require(std::ssize(order) == n && (groups.empty() || std::ssize(groups) == n),
          "time and groups need an entry for each of the ", n, " samples");
  Indices codes;
  Vector predicted;
  Vector errors;
  Vector squares;
  Vector missed;
  Vector flagged;
  Vector remoteness;
  for (const Index row : order) {
    codes.push_back(groups.empty() ? row : groups[row]);
    predicted.push_back(found.value.at(row));
    errors.push_back(found.value[row] - reference[row]);
    squares.push_back(errors.back() * errors.back());
    missed.push_back(reference[row] < found.lower[row] || reference[row] > found.upper[row] ? 1
                                                                                            : 0);
    flagged.push_back(found.in_domain[row] != 0 ? 0 : 1);
    remoteness.push_back(std::max(found.t2[row] / found.t2_limit, found.q[row] / found.q_limit));
  }
  const Units units(codes_by_appearance(codes), groups.empty() ? "samples" : "groups");
  require(units.count() >= kFewestChecked, "validation needs at least ", kFewestChecked, " ",
          units.name, "; got ", units.count());
  const auto by_unit = [&](Span values) {
    return column_of(units.means(MatrixView::column(values)), 0);
  };
  out.charts = charts_of(units, order, by_unit(errors), by_unit(remoteness), expected.rmse);

  const Span means = out.charts.error;
  const double m = real(units.count());
  // Errors that are only rounding show no flaw.
  const double material =
      m * std::max(kMaterialShare * mean(squares), std::pow(1e-9 * root_mean_square(reference), 2));
  const auto check = [&](const char* name, double value, double wanted, double p, bool large) {
    out.checks.push_back({name, value, wanted, p, !(p < expected.alpha && large)});
  };
  const double rise = out.statistics.rmsep / expected.rmse;
  check("rmsep", out.statistics.rmsep, expected.rmse,
        f_tail(rise * rise, units.independent_count(squares), expected.samples),
        rise > kMaterialRise && sum(squares) > material);
  const double scatter = out.statistics.sep / expected.rmse;
  check("sep", out.statistics.sep, expected.rmse,
        f_tail(scatter * scatter, std::max(units.independent_count(squares) - 1, 1.0),
               expected.samples),
        scatter > kMaterialRise && sum(squares) > material);
  const double bias = mean(means);
  check("bias", bias, 0, two_sided(bias * std::sqrt(m) / standard_deviation(means), m - 1),
        m * bias * bias > material);
  const ErrorLine line(by_unit(predicted), means);
  const double slope = line.squares > 0 ? line.slope : NAN;
  check("slope", 1 - slope, 1, two_sided(slope * std::sqrt(line.squares) / line.spread, m - 2),
        slope * slope * line.squares > material);
  const double misses = 1 - expected.level;
  check("coverage", 1 - mean(missed), expected.level, exceedance_chance(units, missed, expected),
        mean(missed) > kMaterialRise * misses);
  check("flagged", mean(flagged), misses, exceedance_chance(units, flagged, expected),
        mean(flagged) > kMaterialRise * misses);
  const Shift shift(line);
  out.charts.change = shift.place;
  check("drift", shift.size, 0, shift.p_value, shift.squares > material);
  return out;
}

}  // namespace overtone
