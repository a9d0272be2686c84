#pragma once

// Products of many spectra with a few directions, at the speed of a matrix product. Unlike BLAS,
// they give a row the same bits alone and in any batch.

#include <functional>

#include "overtone/context.h"

namespace overtone {
namespace cpu {
struct ProjectionKernels;
}

/// Directions, packed once for the processor that a context names. An empty centre is zero.
class Projection {
 public:
  Projection(const Context& context, Span centre, MatrixView directions);

  bool suits(const Context& context) const;
  /// As the function for_scores.
  void for_scores(const Context& context, MatrixView x,
                  const std::function<void(Index, MatrixView)>& use) const;

 private:
  const cpu::ProjectionKernels* simd_;
  Index count_;
  Storage panel_;
  Storage origin_;
};

/// Calls use(first, scores) for consecutive blocks of rows, on several threads, with the block's
/// part of (x - centre) * directions'. Its rows of x are then in cache. An empty centre is zero.
void for_scores(const Context& context, MatrixView x, Span centre, MatrixView directions,
                const std::function<void(Index, MatrixView)>& use);

/// Whether an operation checks each row of X as it goes; see map_spectra.
enum class Scan { kNo, kYes };

Matrix scores_of(const Context& context, MatrixView x, Span centre, MatrixView directions,
                 Scan scan = Scan::kNo);
/// x - (x - centre) * directions' * loadings
Matrix remove_components(const Context& context, MatrixView x, Span centre, MatrixView directions,
                         MatrixView loadings, Scan scan = Scan::kNo);
/// The same for one vector, without a centre.
Vector without_components(Span x, MatrixView directions, MatrixView loadings);

/// What is left of rows beyond their scores: x - centre - scores * loadings. It works on the
/// calling thread.
class Residuals {
 public:
  /// An empty centre is zero, and an empty scale is one.
  Residuals(const Context& context, Span centre, MatrixView loadings, Span scale = {});

  void write(MatrixView x, MatrixView scores, double* out) const;
  /// Of each row times the scale, for a block of for_scores.
  void squares(MatrixView x, MatrixView scores, double* out) const;
  /// Writes some columns, from the start of a strip, into a panel whose depth runs over the rows.
  void pack(MatrixView x, MatrixView scores, Index first, Index width, double* panel) const;

 private:
  const cpu::ProjectionKernels* simd_;
  Index strip_;
  Index count_;
  Storage panel_;
  Storage centre_;
  Storage scale_;
};

}  // namespace overtone
