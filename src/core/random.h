#pragma once

#include <array>

#include "overtone/matrix.h"

namespace overtone {

/// Philox4x64-10 (Salmon et al. 2011), giving the same words as NumPy's Philox with
/// key = (seed, item). Each item has its own stream, so the order of work does not matter.
class Random {
 public:
  /// `draw` starts a further stream of the same item; it is the counter's second word.
  Random(std::uint64_t seed, std::uint64_t item, std::uint64_t draw = 0);

  std::uint64_t word();
  /// In [0, 1).
  double uniform();
  /// In [0, bound), without bias.
  Index below(Index bound);
  double normal();
  double beta(double a, double b);
  Indices permutation(Index count);

 private:
  double log_of_gamma_draw(double shape);

  std::array<std::uint64_t, 2> key_;
  std::array<std::uint64_t, 4> counter_;
  std::array<std::uint64_t, 4> block_{};
  int used_ = 4;
};

}  // namespace overtone
