#pragma once

#include "overtone/value.h"

namespace overtone {

/// Neighbouring columns of X that came from one source.
struct Block {
  Index first;
  Index width;
};

inline constexpr const char* kBlocksHelp =
    "The width of each block, or its (start, end) columns; none means one block. In Python, X may "
    "instead be a list of blocks.";

std::vector<Block> parse_blocks(const Value& blocks, Index columns);

}  // namespace overtone
