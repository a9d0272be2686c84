#pragma once

// Squared distances between spectra, which the CPU finds by matrix products.

#include "engine/pending_spectra.h"

namespace overtone {

/// Fills `out` with those between the points.
void write_distances(const Context& context, MatrixView points, Matrix& out);
/// With those of each row of x from the points.
void write_distances(const Context& context, const PendingSpectra& x, MatrixView points,
                     Matrix& out);

}  // namespace overtone
