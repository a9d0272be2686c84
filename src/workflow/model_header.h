#pragma once

#include <cstdint>
#include <string_view>

namespace overtone {

/// As in PNG, these bytes show up a transfer in text mode.
inline constexpr std::string_view kModelMagic = "\x89OVT\r\n\x1a\n";
/// The magic bytes, the format version and the size of the file.
inline constexpr std::size_t kModelHeaderSize = 20;

/// Checks the first bytes of a file, so that a wrong one is refused before it is all read.
void check_model_header(std::string_view start, std::uint64_t file_size);

}  // namespace overtone
