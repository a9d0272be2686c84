#pragma once

// What a careful analyst would check before trusting a calibration.

#include "workflow/domain.h"
#include "workflow/search.h"

namespace overtone {

/// Whether the outer loop beats the mean, as beats_chance judges it.
bool beats_the_mean(double rmse, double mean_rmse, Span y, const Units& units);

/// A record of row and reason for each sample that deserves a second look, the worst first.
List find_suspects(Span errors, Span y, const Domain& domain, const Distances& held_out);

/// The best recipe's RMSECV with folds that are runs of neighbouring rows, over that with random
/// folds.
double blocking_penalty(const Context& context, const Inputs& inputs, const Search& search);

/// A warning if rows that look like scans of one sample lie in different units. `space` is a model
/// of the spectra, in whose whitened scores they are compared.
std::optional<std::string> find_replicates(const Context& context, const Inputs& inputs,
                                           const LatentSpace& space, const Units& units);

}  // namespace overtone
