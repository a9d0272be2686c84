#pragma once

#include "backend/cpu/dispatch.h"
#include "overtone/band_operator.h"

namespace overtone::cpu {

/// How values fall about a pivot.
struct Division {
  /// Of those that are at most the pivot.
  double count;
  double greatest_below;
  double least_above;
};

/// Of differences from a centre.
struct Sums {
  double count;
  double sum;
  double squares;
};

struct ScannedRows {
  const double* x;
  Index count;
  Index width;
  Index stride;
  double limit;
};

/// x becomes (x + offset) * scale, held to [low, high], before a function is applied.
struct Argument {
  double offset;
  double scale;
  double low;
  double high;
};

/// Loops of the steps that pass over the spectra once, compiled for each instruction set. `out` is
/// never x. Those that write a row meanwhile fetch what follows x in memory.
struct StreamKernels {
  /// Whether no value is NaN or greater than `limit` in size.
  bool (*within)(Index count, const double* x, double limit);
  void (*extremes)(Index count, const double* x, double* low, double* high);
  double (*sum_of_sizes)(Index count, const double* x);
  Division (*divide)(Index count, const double* x, double pivot);
  /// Over the values that are at most `limit`.
  Sums (*sums_below)(Index count, const double* x, double limit, double centre);

  // These two say whether all values were within the limit.
  /// Adds each row less the anchor to `sums`, and its square to `squares`.
  bool (*add_to_columns)(const ScannedRows& rows, const double* anchor, double* sums,
                         double* squares);
  bool (*widen_columns)(const ScannedRows& rows, double* lows, double* highs);

  /// Only fetches, for the end of a row that nothing is made from.
  void (*pass_over)(Index count, const double* x);
  void (*apply_bands)(const Band* bands, Index count, const double* taps, const double* x,
                      double* out);
  /// The same where each band is one output with two taps, as in an interpolation.
  void (*apply_pairs)(const Band* bands, Index count, const double* taps, Index inputs,
                      const double* x, double* out);
  /// out = (x - shift - sum over k of weights[k] * row k) * factor, where rows are `count` apart.
  void (*subtract_and_scale)(Index count, const double* x, double shift, Index terms,
                             const double* weights, const double* rows, double factor, double* out);
  /// out = (x - shifts) * factors + offset
  void (*scale_columns)(Index count, const double* x, const double* shifts, const double* factors,
                        double offset, double* out);
  /// The middle of each window of x, less the window's mean, over its standard deviation. That is
  /// zero if the variance is at most `noise` times the middle's square.
  void (*standardize_windows)(Index count, const double* x, Index window, double noise,
                              double* out);
  /// out = factor * ln(argument)
  void (*log)(Index count, const double* x, Argument argument, double factor, double* out);
  /// out = factor * exp(rate * x) + offset
  void (*exp)(Index count, const double* x, double rate, double factor, double offset, double* out);
  /// out = (1 - argument)^2 / (2 argument)
  void (*kubelka_munk)(Index count, const double* x, Argument argument, double* out);

  static const StreamKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
