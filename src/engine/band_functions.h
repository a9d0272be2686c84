#pragma once

#include "engine/band_terms.h"

namespace overtone {

/// The reduction that a function of one argument is, if any.
std::optional<BandOp> band_reduction(std::string_view name);

/// Refuses a name that is no element-wise function, or the wrong number of arguments.
BandTerm band_function(BandTerms& terms, std::string_view name,
                       std::span<const BandTerm> arguments);

}  // namespace overtone
