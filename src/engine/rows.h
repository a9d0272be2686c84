#pragma once

// Work on each spectrum by itself. A row's result is the same alone and in any batch. All of it
// runs on the CPU: copying a row to a GPU takes longer than these do.

#include <functional>

#include "overtone/band_operator.h"
#include "overtone/context.h"

namespace overtone {

namespace cpu {
struct Kernels;
struct StreamKernels;
}  // namespace cpu

/// Vector arithmetic in the context's instruction set.
class VectorOps {
 public:
  explicit VectorOps(const Context& context);

  double dot(Span a, Span b) const;
  double mean(Span x) const;
  double squares_about(Span x, double centre) const;
  /// y += factor * x
  void add(double factor, Span x, double* y) const;
  /// out = (x - shift) * factor
  void shift_and_scale(Span x, double shift, double factor, double* out) const;
  /// `out` may be x.
  void exp(Span x, double* out) const;
  /// Of positive, finite numbers. `out` may be x.
  void log(Span x, double* out) const;
  void apply(const BandOperator& map, const double* x, double* out) const;
  /// Refuses row i of the spectra as the common check of X would. It leaves the row in cache.
  void check_row(MatrixView x, Index i) const;

 private:
  const cpu::Kernels& simd_;
  const cpu::StreamKernels& streams_;
};

/// Calls map(i, out) to fill row i of a `rows` x `width` result, on several threads. `cost` is
/// about how many values each call reads.
Matrix map_rows(const Context& context, Index rows, Index width, Index cost,
                const std::function<void(Index, double*)>& map);
/// The same for each row of x, which is checked just before its call. An operation that uses this
/// sets `scans_spectra` in its declaration, and so reads X from memory only once.
Matrix map_spectra(const Context& context, MatrixView x, Index width, Index cost,
                   const std::function<void(Index, double*)>& map);

Matrix apply_rows(const Context& context, const BandOperator& map, MatrixView x);
/// Checks each row, as map_spectra does.
Matrix apply_to_spectra(const Context& context, const BandOperator& map, MatrixView x);
/// (x - centre) * directions' + offset. An empty centre or offset is zero.
Matrix project(const Context& context, MatrixView x, Span centre, MatrixView directions,
               Span offset = {});
/// weights * basis + offset
Matrix combine(const Context& context, MatrixView weights, MatrixView basis, Span offset = {});
/// The sum of the rows, each times its weight.
Vector weighted_rows(Span weights, MatrixView rows);
/// On several threads, for the folds of a large set.
Matrix take_rows(const Context& context, MatrixView x, std::span<const Index> rows);
Matrix centred(const Context& context, MatrixView x, Span centre);
/// A constant column's mean is exact.
Vector column_means(MatrixView x);

}  // namespace overtone
