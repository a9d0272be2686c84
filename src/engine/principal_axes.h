#pragma once

#include "overtone/context.h"

namespace overtone {

struct AxesWanted {
  Index count = 1;
  /// An axis with no larger sum of squares is rounding error, and is left out.
  double noise = 0;
  /// If positive, stop at the fewest axes that leave at most this sum of squares.
  double leftover = 0;
  /// Sums of squares need only be accurate beside this, however small they are themselves.
  double resolution = 0;
};

struct Axes {
  /// One in each row, with its largest entry positive; of several that tie, the first.
  Matrix directions;
  /// The sum of squares along each, in descending order.
  Vector squares;
  /// The same for the other axes. Those that rounding error hides are zero.
  Vector discarded;
};

/// The leading right singular vectors of x - centre; an empty centre is zero. They come from the
/// smaller matrix of cross-products if that gives nine digits of the weakest, and else from an SVD.
Axes principal_axes(const Context& context, MatrixView x, Span centre, const AxesWanted& wanted);

}  // namespace overtone
