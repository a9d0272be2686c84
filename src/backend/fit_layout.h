#pragma once

// Plain descriptions of one fit, shared by host code, the SIMD objects and CUDA kernels.

#include "core/inline.h"
#include "overtone/band_operator.h"

namespace overtone {

inline constexpr double kRoundoff = 0x1p-53;
/// A sum of squares below this share of the uncentred one is rounding error.
inline constexpr double kNoiseFloor = (256 * kRoundoff) * (256 * kRoundoff);

/// What is done to each weight vector before it is normalised.
enum class Rule {
  kNone,
  kSoftThreshold,
  kHardThreshold,
  /// Drops the columns of least weighted variable contribution (Lin et al. 2018), counting the
  /// components so far and this one uncut. It takes one response, and two products a component.
  kContribution
};

/// The weighted moments of one split's training rows, in one block of memory.
template <class Real>
struct MomentsAt {
  Real* block;
  Index p;
  Index responses;

  OVERTONE_INLINE Real& weight() const { return block[0]; }
  OVERTONE_INLINE Real& freedom() const { return block[1]; }
  /// How many rows have weight.
  OVERTONE_INLINE Real& rows() const { return block[2]; }
  OVERTONE_INLINE Real* mean() const { return block + 3; }
  /// The mean less the problem's origin.
  OVERTONE_INLINE Real* offset() const { return mean() + p; }
  OVERTONE_INLINE Real* squares() const { return offset() + p; }
  /// The largest sum of squares from which this split's Gram matrix is derived.
  OVERTONE_INLINE Real* spread() const { return squares() + p; }
  OVERTONE_INLINE Real* y_mean() const { return spread() + p; }
  OVERTONE_INLINE Real* y_squares() const { return y_mean() + responses; }
  /// Centred X'y.
  OVERTONE_INLINE Real* cross(Index response) const {
    return y_squares() + responses + response * p;
  }
  OVERTONE_INLINE Index length() const { return 3 + 4 * p + responses * (2 + p); }
};
using Moments = MomentsAt<const double>;

/// The settings of a group of fits, and where each array starts in a fit's memory.
struct FitLayout {
  int responses;
  int components;
  bool autoscale_x;
  bool autoscale_y;
  bool simpls;
  bool keep_weights;
  /// Whether products come from the rows, as opposed to a Gram matrix.
  bool from_rows;
  double tolerance;

  int stride;
  int view_stride;
  Index spread, magnitude, scale, spare;  // stride
  Index cross;                            // q x stride
  Index rotations, loadings;              // A x stride
  Index view_cross;                       // q x view_stride
  Index weights;                          // A, or 1, x view_stride
  Index basis;                            // A x view_stride, for SIMPLS
  Index y_scale;                          // q
  Index y_loadings;                       // A x q
  Index score_squares, overlaps;          // A
  Index eigen;                            // (2q + 1) x q
  Index size;
};

/// One operator of a ViewBank: its run of bands, and where among the taps the directions lie that
/// it projects out first.
struct ViewStage {
  int number;
  int first_band;
  int band_count;
  int first_removed;
  int removed_stride;
  int removed_count;
};

/// What is particular to one fit. Vectors are zero from their width up to their length.
struct FitTask {
  const int* columns;
  const double* scale;
  const Band* bands;
  const double* taps;
  /// One for each component. If null, all the bands serve every component.
  const ViewStage* stages;
  int stage_count;
  int band_count;
  int width;
  int length;
  int view_length;
  int first_response;
  Rule rule;
  double threshold;
};

struct FitStatus {
  /// The squared size of X'Y when it was last made orthogonal to the rotations.
  double cross_reference;
  /// The size of the current direction before it was orthogonalised.
  double direction_size;
  int components;
  int limit;
  bool running;
  bool lost;
  /// Whether kContribution has cut the current weights.
  bool cut;
};

}  // namespace overtone
