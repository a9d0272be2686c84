#pragma once

#include "backend/band_program.h"

namespace overtone {

/// One element at a time.
std::vector<BandTotal> plain_band_math(const Context& context, const BandCall& call);

}  // namespace overtone
