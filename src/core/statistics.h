#pragma once

#include "overtone/matrix.h"

namespace overtone {

// Summaries of short vectors. Sums run in index order.
double sum(Span values);
double mean(Span values);
double root_mean_square(Span values);
/// With the divisor n - 1.
double standard_deviation(Span values);
double correlation(Span a, Span b);
/// The value that sorting would put at `rank`. It is moved there, with none larger before it and
/// none smaller after, in linear time.
double order_statistic(std::span<double> values, Index rank);
/// Interpolates linearly between order statistics.
double quantile(Vector values, double probability);
/// The same without a copy; it reorders the values.
double quantile_in_place(std::span<double> values, double probability);
double median(Vector values);
/// The indices that sort the values; ties keep their order.
Indices ascending_order(Span values);
/// The first of the smallest, and of the largest.
Index argmin(Span values);
Index argmax(Span values);

double normal_quantile(double probability);
double chi_squared_probability(double value, double freedom);
double chi_squared_quantile(double probability, double freedom);
double f_quantile(double probability, double numerator_freedom, double denominator_freedom);
double beta_quantile(double probability, double a, double b);
double student_quantile(double probability, double freedom);
/// The chance of a value at least so large. NaN gives NaN.
double f_tail(double value, double numerator_freedom, double denominator_freedom);
/// The same for the largest size that a Brownian bridge reaches.
double kolmogorov_tail(double value);
/// The same for the successes in so many trials, whose one chance was drawn from Beta(a, b).
double beta_binomial_tail(Index successes, Index trials, double a, double b);

/// Whether a held-out sum of squared errors is below that of the mean by more than chance would put
/// it in one case of a hundred, and by enough to matter. `samples` counts independent ones.
bool beats_chance(double squares, double mean_squares, double samples);

/// The value that a new draw stays below with probability `level`, given held-out magnitudes in
/// ascending order that are worth m `independent` ones: their quantile at level (m + 1) / m, as in
/// conformal prediction. Beyond the largest, it follows the tail of |Student's t| to the `power`.
double held_out_limit(Span sorted, double independent, double level, double power);

}  // namespace overtone
