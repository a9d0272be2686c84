#pragma once

#include "backend/band_program.h"

namespace overtone::cuda {

/// Arrays on the host pass through in chunks, so they may be larger than the GPU's memory.
std::vector<BandTotal> chunked_band_math(const Context& context, const BandCall& call);

}  // namespace overtone::cuda
