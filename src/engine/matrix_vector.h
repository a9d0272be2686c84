#pragma once

// Products with one vector, on the CPU: they read each value once, which no copy to a GPU repays.
// Their sums have an order that the shape alone fixes.

#include "overtone/context.h"

namespace overtone {

/// a v
Vector times(const Context& context, MatrixView a, Span v);
/// a' t
Vector transposed_times(const Context& context, MatrixView a, Span t);
/// a'a v, in one pass. It leaves a v in `image`.
Vector gram_times(const Context& context, MatrixView a, Span v, Vector& image);

double length_of(Span v);
/// Of unit length, or zero if v is.
Vector unit(Vector v);
/// The largest difference between two entries, with the sign of either vector left open.
double gap_between_directions(Span a, Span b);

Vector copy_of(Span values);
/// One row for each vector, all of this width.
Matrix stacked(const std::vector<Vector>& rows, Index width);

}  // namespace overtone
