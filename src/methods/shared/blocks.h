#pragma once

#include "core/declaration.h"

namespace overtone {

/// Neighbouring columns of X that came from one source.
struct Block {
  Index first;
  Index width;
};

/// For a method with the member blocks.
template <class Method>
void declare_blocks(Declaration<Method>& m) {
  m.parameter(
       "blocks", &Method::blocks,
       "The width of each block, its (start, end) columns, or a number of equal blocks; none "
       "means one block. In Python, X may instead be a list of blocks.")
      .of_type("integer|integers|matrix")
      .at_least(0);
}

std::vector<Block> parse_blocks(const Value& blocks, Index columns);

/// From a parameter that is one whole number for all, or one for each of `count` things.
Indices count_for_each(const Value& given, Index count, const char* parameter, const char* things);

}  // namespace overtone
