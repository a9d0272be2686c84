#pragma once

#include "backend/band_program.h"
#include "offload/work.h"

namespace overtone {

/// For each element, without the steps that only move or convert it.
Index operation_count(const BandProgram& program);

Work band_work(const BandCall& call);

}  // namespace overtone
