#pragma once

namespace overtone {

/// The release, such as "0.1.0".
const char* version();

}  // namespace overtone
