#include "core/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace overtone {
namespace {

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

/// The sum of a series whose terms start at one and change by ratio(0), ratio(1), ...
template <class Ratio>
double series(Ratio ratio) {
  double total = 1;
  double term = 1;
  for (double n = 0; term > 1e-17 * total; ++n) {
    term *= ratio(n);
    total += term;
  }
  return total;
}

/// The regularised lower incomplete gamma function, by its power series.
double gamma_probability(double a, double x) {
  if (x > a + 12 * std::sqrt(a) + 60) return 1;
  return std::exp(a * std::log(x) - x - log_gamma(a + 1)) *
         series([&](double n) { return x / (a + 1 + n); });
}

/// The regularised incomplete beta function at x, with y = 1 - x, by its hypergeometric series.
double beta_probability(double a, double b, double x, double y) {
  if (x > (a + 1) / (a + b + 2)) return 1 - beta_probability(b, a, y, x);
  const double front =
      a * std::log(x) + b * std::log(y) + log_gamma(a + b) - log_gamma(a + 1) - log_gamma(b);
  return std::exp(front) * series([&](double n) { return x * (a + b + n) / (a + 1 + n); });
}

/// Solves distribution(x) = probability for x > 0. Bisection of log x comes close, and false
/// position with the Illinois rule (Dowell and Jarratt 1971) finishes.
template <class Distribution>
double invert(Distribution distribution, double probability) {
  std::array<double, 2> ends{-100, 100};
  std::array<double, 2> gaps{-probability, 1 - probability};
  int last_moved = -1;
  for (int step = 0; step < 80 && ends[1] - ends[0] > 1e-15; ++step) {
    double next = std::lerp(ends[0], ends[1], gaps[0] / (gaps[0] - gaps[1]));
    const bool bisect = step < 9 || step >= 24 || !(ends[0] <= next && next <= ends[1]);
    if (bisect) next = std::midpoint(ends[0], ends[1]);
    const double gap = distribution(std::exp(next)) - probability;
    if (std::abs(gap) < 1e-13 * std::min(probability, 1 - probability)) return std::exp(next);
    const int moved = gap < 0 ? 0 : 1;
    if (!bisect && moved == last_moved) gaps.at(1 - moved) /= 2;
    ends.at(moved) = next;
    gaps.at(moved) = gap;
    last_moved = moved;
  }
  return std::exp(ends[1]);
}

/// Returns how many values pass. It has no branch on them, since half would be mispredicted.
template <class Test>
Index move_to_front(std::span<double> values, Test passes) {
  Index front = 0;
  for (double& place : values) {
    const double value = place;
    place = values[front];
    values[front] = value;
    front += passes(value) ? 1 : 0;
  }
  return front;
}

/// One of the values, chosen from a sample so that `rank` most likely falls on its shorter side
/// (Floyd and Rivest 1975).
double pivot_near(std::span<double> values, Index rank) {
  const Index n = std::ssize(values);
  if (n < 256) {
    const auto [low, high] = std::minmax(values.front(), values.back());
    return std::max(low, std::min(high, values[n / 2]));
  }
  const auto size = static_cast<Index>(std::sqrt(n));
  for (Index i = 1; i < size; ++i) std::swap(values[i], values[i * (n / size)]);
  const auto margin = static_cast<Index>(std::sqrt(size) / 2);
  return order_statistic(values.first(size), rank * size / n + (2 * rank < n ? margin : -margin));
}

/// In four chains, so that no comparison waits for the last.
double least(Span values) {
  std::array<double, 4> lows{values[0], values[0], values[0], values[0]};
  for (; values.size() >= lows.size(); values = values.subspan(lows.size())) {
    for (std::size_t c = 0; c < lows.size(); ++c) lows[c] = std::min(lows[c], values[c]);
  }
  for (const double value : values) lows[0] = std::min(lows[0], value);
  return std::ranges::min(lows);
}

}  // namespace

double sum(Span values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double mean(Span values) { return sum(values) / static_cast<double>(values.size()); }

double root_mean_square(Span values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

double standard_deviation(Span values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double correlation(Span a, Span b) {
  const double centre_a = mean(a);
  const double centre_b = mean(b);
  double products = 0;
  for (std::size_t i = 0; i < a.size(); ++i) products += (a[i] - centre_a) * (b[i] - centre_b);
  return products / static_cast<double>(a.size() - 1) / standard_deviation(a) /
         standard_deviation(b);
}

double order_statistic(std::span<double> values, Index rank) {
  // Poor pivots must not make the work quadratic.
  for (Index budget = 8 * std::ssize(values); values.size() > 4 && budget > 0;) {
    budget -= std::ssize(values);
    const double pivot = pivot_near(values, rank);
    Index front = move_to_front(values, [&](double value) { return value < pivot; });
    if (front == 0) {
      front = move_to_front(values, [&](double value) { return !(value > pivot); });
      if (rank < front) return values[rank];
    }
    values = rank < front ? values.first(front) : values.subspan(front);
    if (rank >= front) rank -= front;
  }
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

double quantile_in_place(std::span<double> values, double probability) {
  const double position = probability * static_cast<double>(values.size() - 1);
  const auto rank = static_cast<Index>(position);
  const double share = position - static_cast<double>(rank);
  const double lower = order_statistic(values, rank);
  return share == 0 ? lower : std::lerp(lower, least(values.subspan(rank + 1)), share);
}

double quantile(Vector values, double probability) {
  return quantile_in_place(values, probability);
}

double median(Vector values) { return quantile_in_place(values, 0.5); }

Indices ascending_order(Span values) {
  Indices order = index_range(0, std::ssize(values));
  std::ranges::stable_sort(order, {}, [&](Index i) { return values[i]; });
  return order;
}

Index argmin(Span values) { return std::ranges::min_element(values) - values.begin(); }
Index argmax(Span values) { return std::ranges::max_element(values) - values.begin(); }

double normal_quantile(double probability) {
  const double size = invert([](double z) { return std::erf(z / std::numbers::sqrt2); },
                             std::abs(2 * probability - 1));
  return std::copysign(size, probability - 0.5);
}

double chi_squared_probability(double value, double freedom) {
  return gamma_probability(freedom / 2, value / 2);
}

double chi_squared_quantile(double probability, double freedom) {
  return invert([&](double x) { return chi_squared_probability(x, freedom); }, probability);
}

double f_quantile(double probability, double numerator_freedom, double denominator_freedom) {
  const auto distribution = [&](double f) {
    const double odds = f * numerator_freedom / denominator_freedom;
    return beta_probability(numerator_freedom / 2, denominator_freedom / 2, odds / (1 + odds),
                            1 / (1 + odds));
  };
  return invert(distribution, probability);
}

double beta_quantile(double probability, double a, double b) {
  const double odds = f_quantile(probability, 2 * a, 2 * b) * a / b;
  return odds / (1 + odds);
}

double student_quantile(double probability, double freedom) {
  return std::copysign(std::sqrt(f_quantile(std::abs(2 * probability - 1), 1, freedom)),
                       probability - 0.5);
}

double f_tail(double value, double numerator_freedom, double denominator_freedom) {
  if (!std::isfinite(value)) return std::isnan(value) ? value : 0;
  const double odds = value * numerator_freedom / denominator_freedom;
  return beta_probability(denominator_freedom / 2, numerator_freedom / 2, 1 / (1 + odds),
                          odds / (1 + odds));
}

double kolmogorov_tail(double value) {
  // Below this the series is slow, and its sum is one to twelve digits.
  if (value < 0.2) return 1;
  double total = 0;
  for (int k = 32; k > 0; --k) total = 2 * std::exp(-2 * std::pow(k * value, 2)) - total;
  return total;
}

double beta_binomial_tail(Index successes, Index trials, double a, double b) {
  const auto log_beta = [](double x, double y) {
    return log_gamma(x) + log_gamma(y) - log_gamma(x + y);
  };
  const auto n = static_cast<double>(trials);
  double total = 0;
  for (Index count = successes; count <= trials; ++count) {
    const auto k = static_cast<double>(count);
    total += std::exp(log_beta(k + a, n - k + b) - log_beta(a, b) - log_beta(k + 1, n - k + 1));
  }
  return std::min(total / (n + 1), 1.0);
}

bool beats_chance(double squares, double mean_squares, double samples) {
  const double freedom = std::max(samples - 2, 1.0);
  const double share = squares / mean_squares;
  return share < 0.95 && beta_probability(freedom / 2, 0.5, share, 1 - share) < 0.01;
}

double held_out_limit(Span sorted, double independent, double level, double power) {
  const auto n = static_cast<double>(sorted.size());
  const double reach = independent / (independent + 1);
  const double rank = std::max(1.0, std::ceil(n * level / reach - 1e-9));
  if (rank <= n) return sorted[static_cast<std::size_t>(rank) - 1];
  const double growth = student_quantile((1 + level) / 2, independent) /
                        student_quantile((1 + reach) / 2, independent);
  return sorted.back() * std::pow(growth, power);
}

}  // namespace overtone
