#pragma once

#include <functional>

#include "core/parallel.h"
#include "core/random.h"

namespace overtone {

/// A binary matrix whose columns have set numbers of ones, in shuffled rows. It takes a bit for
/// each entry, and a row becomes a list only when it is asked for.
class BalancedMasks {
 public:
  /// Column j has ones[j] ones, placed by random(j).
  BalancedMasks(const Context& context, Index rows, const Indices& ones,
                const std::function<Random(Index)>& random)
      : columns_(std::ssize(ones)), words_(ceil_div(rows, 64) * columns_) {
    parallel_ranges(context, columns_, round_up(row_grain(4 * rows), 8),
                    [&](Index first, Index last) {
                      for (Index j = first; j < last; ++j) fill(j, rows, ones[j], random(j));
                    });
  }

  bool has(Index row, Index column) const {
    return (words_[row / 64 * columns_ + column] >> row % 64 & 1) != 0;
  }

  /// The columns that have a one in this row.
  void list(Index row, std::vector<int>& out) const {
    out.resize(columns_);
    Index count = 0;
    for (Index j = 0; j < columns_; ++j) {
      out[count] = static_cast<int>(j);
      count += has(row, j) ? 1 : 0;
    }
    out.resize(count);
  }

 private:
  /// Draws the rows of the rarer value.
  void fill(Index column, Index rows, Index ones, Random random) {
    const bool zeros = 2 * ones > rows;
    std::vector<std::uint64_t> bits(ceil_div(rows, 64), zeros ? ~std::uint64_t{0} : 0);
    for (const Index row : random.sample(rows, zeros ? rows - ones : ones))
      bits[row / 64] ^= std::uint64_t{1} << row % 64;
    for (Index k = 0; k < std::ssize(bits); ++k) words_[k * columns_ + column] = bits[k];
  }

  Index columns_;
  std::vector<std::uint64_t> words_;
};

}  // namespace overtone
