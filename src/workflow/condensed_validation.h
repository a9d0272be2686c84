#pragma once

#include "overtone/validation.h"

namespace overtone {

/// `cross_validate` of weighted rows that stand for `independent` samples.
CrossValidation cross_validate_condensed(const Context& context, const Inputs& inputs,
                                         std::span<const Index> fold_ids, Index max_components,
                                         bool scale, double independent);

}  // namespace overtone
