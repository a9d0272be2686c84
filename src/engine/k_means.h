#pragma once

#include "overtone/context.h"

namespace overtone {

struct Clusters {
  /// No cluster is empty.
  Indices of_row;
  /// Each row's squared distance from its cluster's centre.
  Vector squares;
  bool converged = true;
};

/// k different rows, each drawn with a chance in proportion to its squared distance from the
/// nearest one before it (k-means++; Arthur and Vassilvitskii 2007). It makes `starts` such lists,
/// end to end, each from a stream of the context's seed.
Indices k_means_seeds(const Context& context, MatrixView x, Index k, Index starts);

/// Lloyd's iterations from centres at these rows, until no row changes cluster. An empty cluster
/// takes the row that is farthest from its centre, of those that are not alone.
Clusters k_means(const Context& context, MatrixView x, std::span<const Index> seeds,
                 Index most_iterations);

}  // namespace overtone
