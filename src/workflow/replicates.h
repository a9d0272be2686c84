#pragma once

#include <optional>

#include "core/units.h"
#include "overtone/context.h"

namespace overtone {

/// A warning if rows that look like scans of one sample lie in different units, such as groups or
/// folds. It takes one pass over X, and always runs on the CPU.
std::optional<std::string> find_replicates(const Context& context, const Inputs& inputs,
                                           const Units& units);

/// Joins the `units`, which count from zero, of spectra that lie in a cluster with a wide gap
/// around it, if that leaves at least `fewest`. It is for a few hundred rows.
Indices scan_clusters(const Context& context, MatrixView spectra, Indices units, Index fewest);

}  // namespace overtone
