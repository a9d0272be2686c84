#pragma once

#include "backend/backend.h"

namespace overtone::scalar {

/// Textbook NIPALS, one fit after another. It shares no arithmetic with the fast forms.
std::unique_ptr<PlsWorkspace> nipals_workspace(const PlsProblem& problem);

}  // namespace overtone::scalar
