#pragma once

#include "backend/cpu/split_moments.h"
#include "backend/webgpu/commands.h"

namespace overtone::webgpu {

inline constexpr ElementType kReal = ElementType::kFloat64;

/// Whether pairs can take a weight or a scale of this size, whose fourth power may arise.
inline bool is_moderate(double factor) { return factor > 1e-5 && factor < 1e5; }

/// What the fits of a problem share. The host finds the moments. X and y reach the device less
/// their origins, and divided by powers of two that bring them near one, since pairs have little
/// range.
class ResidentProblem {
 public:
  ResidentProblem(const Context& context, const PlsProblem& problem);

  const PlsProblem& host() const { return problem_; }
  Moments moments(Index split) const { return moments_[split]; }
  double x_unit() const { return x_unit_; }
  double y_unit() const { return y_unit_; }
  /// Of any split.
  Index most_tested() const { return most_tested_; }

  struct Slab {
    Index first_row;
    Scratch x;
  };
  /// Each fits in a binding.
  const std::vector<Slab>& slabs(Commands& commands);
  /// For each split, X'X and then its tested rows: p + most_tested() rows. Null if there is no
  /// room.
  const Scratch* grams(Commands& commands);

 private:
  void upload_rows(Commands& commands, std::span<const Index> rows, const blas::Array& to) const;
  void make_gram(Commands& commands, Index split, const blas::Array& gram);

  const PlsProblem& problem_;
  cpu::SplitMoments moments_;
  double x_unit_;
  double y_unit_;
  Index most_tested_ = 0;
  std::vector<Slab> slabs_;
  Scratch grams_;
};

}  // namespace overtone::webgpu
