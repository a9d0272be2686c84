#pragma once

// Arithmetic for steps so cheap that memory sets their speed.

#include <limits>

#include "backend/noise.h"
#include "core/interval.h"
#include "engine/rows.h"

namespace overtone {

/// The most that rounding to float32 changes a value, relatively.
inline constexpr double kSingleRoundoff = 0x1p-24;
/// A relative deviation up to this, a unit or two in the last place, is float32's rounding error.
inline constexpr double kSingleNoise = 4 * kSingleRoundoff;
/// Whether float32 holds the value exactly. Values that all pass have most likely been through it.
bool is_single(double value);

struct Spread {
  double mean;
  /// The sum of squares about the mean; zero if that is only rounding error.
  double squares;
  double count;
};

/// Whatever writes `out` meanwhile fetches the next spectrum, and `out` may not be x.
class StreamOps : public VectorOps {
 public:
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  explicit StreamOps(const Context& context);

  Interval extremes(Span x) const;
  double sum_of_sizes(Span x) const;
  Spread spread(Span x) const;
  /// Of the values that are at most `limit`, of which there must be one.
  Spread spread_below(Span x, double limit) const;
  /// Interpolates linearly between order statistics.
  double quantile(Span x, double probability) const;

  /// out = (x - shift) * factor
  void scale(Span x, double shift, double factor, double* out) const;
  /// out = (x - shift - weights * rows) * factor. The rows are dense.
  void subtract_and_scale(Span x, double shift, const double* weights, MatrixView rows,
                          double factor, double* out) const;
  /// out = (x - shifts) * factors + offset
  void scale_columns(Span x, Span shifts, Span factors, double offset, double* out) const;
  /// The z-score of the middle of each whole window; zero where the window is flat.
  void standardize_windows(Span x, Index window, double* out) const;
  /// out = factor * ln(max((x + offset) * scale, floor)), with a positive floor.
  void scaled_log(Span x, double offset, double scale, double floor, double factor,
                  double* out) const;
  /// out = factor * exp(rate * x) + offset
  void scaled_exp(Span x, double rate, double factor, double offset, double* out) const;
  /// out = (1 - r)^2 / 2r, where r is x * scale held to the range.
  void kubelka_munk(Span x, double scale, Interval range, double* out) const;

 private:
  const cpu::StreamKernels& kernels_;
};

struct ColumnMoments {
  Vector means;
  /// Sums of squares about the means; zero for a column that is constant but for rounding,
  /// which is that of float32 if the column has been through it.
  Vector squares;
};

/// Of each column's differences from its first value.
struct ColumnSums {
  Span first;
  Span gaps;
  Span squares;
};
/// It asks whether float32 holds all of a column only if its spread is small enough.
ColumnMoments moments_of(const ColumnSums& sums, Index rows,
                         const std::function<bool(Index)>& is_all_single);

// These read the spectra once, and check them as map_spectra does.

/// A constant column's mean is exact.
ColumnMoments scan_moments(const Context& context, MatrixView x);

struct ColumnExtremes {
  Vector low;
  Vector high;
};
ColumnExtremes scan_extremes(const Context& context, MatrixView x);

}  // namespace overtone
