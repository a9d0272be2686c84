#pragma once

#include "backend/webgpu/commands.h"

namespace overtone::webgpu {

std::vector<BandTotal> run_band_math(Commands& commands, const BandCall& call);

}  // namespace overtone::webgpu
