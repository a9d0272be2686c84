#pragma once

#include <functional>

#include "backend/backend.h"

namespace overtone::cpu {

/// A matrix that is handed over a panel at a time, so that no centred copy of the whole is needed.
struct PanelSource {
  /// The length of the dimension that the product sums over.
  Index depth;
  /// fill(first of depth, count of depth, first of the other dimension, its count, panel)
  std::function<void(Index, Index, Index, Index, double*)> fill;
};

/// For each source A, of shape depth x order, A'A as a triangle: see triangle_row. The order of
/// sums depends on the shapes alone.
std::vector<Storage> cross_products(const Context& context, Index order,
                                    const std::vector<PanelSource>& sources);

}  // namespace overtone::cpu
