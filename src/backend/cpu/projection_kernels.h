#pragma once

#include "backend/cpu/kernels.h"

namespace overtone::cpu {

/// Rows are centred this many channels at a time. It is no multiple of a page, in bytes.
inline constexpr Index kCentredWidth = 776;
/// A multiple of every instruction set's lanes.
inline constexpr Index kMostBlockRows = 48;

/// A block of `count` rows of x. `following` more lie after it, and are fetched meanwhile.
struct RowBlock {
  const double* x;
  Index stride;
  Index count;
  Index following;
};

/// `count` directions as a panel whose depth runs over the `width` channels. Its last strip has
/// only as many vectors as it needs.
struct PackedDirections {
  const double* panel;
  const double* centre;
  Index width;
  Index count;
};

/// `count` loadings, negated, as a panel whose depth runs over them. `centre` and `scale` are
/// padded with zeros to whole strips.
struct PackedLoadings {
  const double* panel;
  const double* centre;
  const double* scale;
  Index width;
  Index count;
};

/// Products of rows with a few directions. Every row goes through the same register tile, so its
/// result does not depend on its place in a block.
struct ProjectionKernels {
  /// out = (x - centre) * directions', with its rows and columns padded to whole vectors.
  /// `scratch` has as many rows, of kCentredWidth values.
  void (*scores)(RowBlock rows, PackedDirections directions, double* scratch, double* out);
  /// out = x - centre - scores * loadings. Its strips start `strip_stride` apart, so it may be a
  /// matrix or a panel.
  void (*residuals)(RowBlock rows, const double* scores, Index score_stride,
                    PackedLoadings loadings, double* out, Index stride, Index strip_stride);
  /// The sum of squares of each such row times the scale, for at most kMostBlockRows.
  void (*residual_squares)(RowBlock rows, const double* scores, Index score_stride,
                           PackedLoadings loadings, double* out);

  static const ProjectionKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
