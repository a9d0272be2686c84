#pragma once

#include <functional>
#include <optional>

#include "core/units.h"
#include "engine/latent_space.h"

namespace overtone {

inline constexpr const char* kConfidenceHelp =
    "The share of ordinary new samples within the limit.";
inline constexpr const char* kLimitFoldsHelp =
    "Folds for the held-out values that set the limit; none means 10, or fewer for a small set.";

/// Each row's distances from a model that `learn` made of the rows in other folds. A model's own
/// training rows lie closer to it than new ones do, so they would give limits that are too tight.
Distances held_out_distances(const Context& context, MatrixView x, const Units& units,
                             std::optional<Index> folds,
                             const std::function<LatentSpace(const Indices& rows)>& learn);

/// What a new T2 or Q stays below with probability `confidence`.
double distance_limit(Vector held_out, const Units& units, double confidence);

/// The same limit on one distance of a PCA. A large set tests only as many folds as put 50 units
/// beyond the limit, which fixes the rate of false alarms to about a seventh of itself.
double held_out_pca_limit(const Context& context, const Inputs& inputs, Index components,
                          Vector Distances::*distance, std::optional<Index> folds,
                          double confidence);

}  // namespace overtone
