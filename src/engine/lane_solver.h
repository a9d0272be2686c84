#pragma once

// The loop that the iterative baselines share. A lane takes the next spectrum as soon as its own
// has finished, so none waits for a slower neighbour.

#include <memory>

#include "engine/baselines.h"

namespace overtone {

/// Works on several spectra at once, one in each lane. Lanes must not affect each other.
class LaneSolver {
 public:
  virtual ~LaneSolver() = default;

  /// Returns false if the spectrum is its own baseline.
  virtual bool begin(Index lane, Span x) = 0;
  /// Makes the next fit in every lane, given how many each has had.
  virtual void fit(const Indices& fits) = 0;
  virtual bool settled(Index lane) const = 0;
  /// Writes x - z, and returns whether it is accurate.
  virtual bool finish(Index lane, double* out) = 0;
};

Correction iterate_in_lanes(const Context& context, MatrixView x, Index lanes, Index max_iter,
                            const std::function<std::unique_ptr<LaneSolver>()>& make_solver);

/// Planes of zeros with their margins, as baseline_kernels.h describes them.
class Planes {
 public:
  Planes(Index count, Index channels, Index lanes)
      : values_(count, (channels + Index{2} * cpu::kPlaneMargin) * lanes), lanes_(lanes) {}

  double* operator[](Index plane) { return values_[plane] + cpu::kPlaneMargin * lanes_; }

 private:
  Matrix values_;
  Index lanes_;
};

/// The straight line through a spectrum's ends.
class Chord {
 public:
  explicit Chord(Span x);

  /// A large offset cancels exactly.
  double gap(Index j) const { return (x_[j] - x_[0]) - slope_ * static_cast<double>(j); }
  /// Whether every gap is only rounding error.
  bool fits() const;

 private:
  Span x_;
  double slope_;
};

}  // namespace overtone
