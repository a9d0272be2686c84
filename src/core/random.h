#pragma once

#include <array>
#include <string_view>

#include "overtone/matrix.h"

namespace overtone {

/// Philox4x64-10 (Salmon et al. 2011), giving the same words as NumPy's Philox with
/// key = (seed, item). Each item has its own stream, so the order of work does not matter.
class Random {
 public:
  /// `draw` and `stream` start further streams of the same item; they are the counter's second and
  /// third words.
  Random(std::uint64_t seed, std::uint64_t item, std::uint64_t draw = 0, std::uint64_t stream = 0);

  std::uint64_t word();
  /// In [0, 1).
  double uniform();
  /// In [0, bound), without bias.
  Index below(Index bound);
  double normal();
  double beta(double a, double b);
  Indices permutation(Index count);
  /// So many different values below `bound`, in the order drawn.
  Indices sample(Index bound, Index count);

 private:
  double log_of_gamma_draw(double shape);

  std::array<std::uint64_t, 2> key_;
  std::array<std::uint64_t, 4> counter_;
  std::array<std::uint64_t, 4> block_{};
  int used_ = 4;
};

/// A stream for each name, so that methods with one seed draw different numbers. It is FNV-1a.
std::uint64_t stream_named(std::string_view name);

}  // namespace overtone
