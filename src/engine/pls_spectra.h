#pragma once

// Makes a problem's spectra and origins ready for a back end.

#include "backend/backend.h"

namespace overtone {

/// For any back end. Pending spectra are made on the host.
void pose_on_host(const Context& context, PlsProblem& problem);
/// For this one, which makes pending spectra itself if it can.
void pose_on(const Context& context, Backend& backend, PlsProblem& problem);

}  // namespace overtone
