#include "methods/shared/blocks.h"

#include <algorithm>

#include "overtone/error.h"

namespace overtone {

std::vector<Block> parse_blocks(const Value& blocks, Index columns) {
  if (blocks.is_none()) return {{0, columns}};
  if (const Index* count = blocks.get_if<Index>()) {
    require(*count >= 1 && *count <= columns, "blocks is ", *count, ", but X has ", columns,
            " feature(s)");
    std::vector<Block> out;
    for (Index b = 0; b < *count; ++b) {
      const Index first = b * columns / *count;
      out.push_back({first, (b + 1) * columns / *count - first});
    }
    return out;
  }
  const auto* given = blocks.get_if<IntegerArray>();
  const bool pairs = given != nullptr && given->shape.size() == 2 && given->shape[1] == 2;
  require(given != nullptr && !given->values.empty() && (pairs || given->shape.size() == 1),
          "blocks must be whole numbers: a width or a (start, end) pair for each block");
  require(std::ranges::max(given->values) <= columns, "blocks reaches beyond the ", columns,
          " feature(s) of X");

  std::vector<Block> out;
  Index end = 0;
  for (Index b = 0; b < given->shape[0]; ++b) {
    const Index first = pairs ? given->values[2 * b] : end;
    require(first >= end, "blocks must be in order and must not overlap; block ", b, " starts at ",
            first);
    end = pairs ? given->values[2 * b + 1] : first + given->values[b];
    require(end > first, "blocks must not be empty; block ", b, " is");
    out.push_back({first, end - first});
  }
  require(pairs || end == columns, "blocks add up to ", end, " columns, but X has ", columns,
          " feature(s)");
  return out;
}

Indices count_for_each(const Value& given, Index count, const char* parameter, const char* things) {
  const Index* one = given.get_if<Index>();
  Indices counts = one != nullptr ? Indices(count, *one) : given.as<Indices>();
  require(std::ssize(counts) == count, parameter, " has ", counts.size(),
          " entries, but there are ", count, " ", things);
  return counts;
}

}  // namespace overtone
