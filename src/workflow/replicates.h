#pragma once

#include <optional>

#include "core/units.h"
#include "overtone/context.h"

namespace overtone {

/// A warning if rows that look like scans of one sample lie in different units, such as groups or
/// folds. It takes one pass over X, and always runs on the CPU.
std::optional<std::string> find_replicates(const Context& context, const Inputs& inputs,
                                           const Units& units);

}  // namespace overtone
