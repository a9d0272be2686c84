#pragma once

#include <memory>

#include "backend/point_set.h"

namespace overtone::cuda {

/// Copies x to the GPU. After that, only lists of rows and their distances travel.
std::unique_ptr<PointSet> resident_points(const Context& context, MatrixView x);

}  // namespace overtone::cuda
