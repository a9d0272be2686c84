#pragma once

// Passes over the X of some inputs, which may be pending. Each checks X as the common check would.

#include "engine/streams.h"
#include "overtone/inputs.h"

namespace overtone {

MatrixView spectra_on_host(const Context& context, const Inputs& inputs);
ColumnMoments scan_moments(const Context& context, const Inputs& inputs);
ColumnExtremes scan_extremes(const Context& context, const Inputs& inputs);
/// For a few directions. It leaves the check to the caller unless X is pending.
Matrix project(const Context& context, const Inputs& inputs, Span centre, MatrixView directions,
               Span offset);

}  // namespace overtone
