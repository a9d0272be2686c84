#pragma once

#include <memory>

#include "backend/point_set.h"

namespace overtone::cpu {

std::unique_ptr<PointSet> screened_points(const Context& context, MatrixView x,
                                          const Outline& outline);

}  // namespace overtone::cpu
