#pragma once

#include <string_view>

#include "overtone/matrix.h"

namespace overtone {

inline constexpr Index kMostBins = 100000;

/// The rising edges of at most `n_bins` bins, from the least value to the greatest. `strategy` is
/// "uniform", "quantile" or "kmeans". Edges that nearly coincide are merged, so a constant column
/// has one bin; the last bin may have no width, and then holds the greatest values alone.
Vector bin_edges(Span values, Index n_bins, std::string_view strategy);

/// Without the first and the last, as labels need them.
inline Span inner_edges(Span edges) { return edges.subspan(1, edges.size() - 2); }

/// For each value, how many of the rising `edges` are at most that value.
Indices bin_labels(Span values, Span edges);

}  // namespace overtone
