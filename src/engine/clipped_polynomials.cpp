#include <cmath>

#include "backend/cpu/kernels.h"
#include "backend/fit_layout.h"
#include "core/parallel.h"
#include "engine/lane_solver.h"

namespace overtone {
namespace {

/// Keeps the residual v - z in place of v. Clipping v to z + s caps the residual at s, and
/// refitting moves the fit of what is left from the residual into z. Rows are padded with zeros to
/// whole vectors, and there is one lane, since the work on a spectrum fills the vectors by itself.
class PolynomialSolver final : public LaneSolver {
 public:
  PolynomialSolver(const Context& context, MatrixView basis, bool improved, double tol)
      : simd_(cpu::kernels(context)),
        cap_(cpu::table_for<cpu::BaselineKernels>(context).cap),
        channels_(basis.cols),
        width_(static_cast<int>(round_up(basis.cols, cpu::kMostLanes))),
        terms_(static_cast<int>(basis.rows)),
        improved_(improved),
        tol_(tol),
        basis_(terms_, width_),
        own_basis_(improved ? terms_ : 0, width_),
        masked_basis_(own_basis_),
        residual_(width_, 0.0),
        first_residual_(residual_),
        mask_(residual_),
        step_(terms_ + cpu::kMostLanes),
        first_fit_(step_),
        moved_(terms_) {
    for (Index k = 0; k < terms_; ++k) std::copy_n(basis[k], channels_, basis_[k]);
  }

  bool begin(Index /*lane*/, Span x) override {
    // Without the offset, which the constant term gets back, rounding errors stay small.
    simd_.shift_and_scale(channels_, x.data(), x[0], 1, residual_.data());
    take_fit(basis_, basis_, terms_, residual_.data());
    first_fit_ = step_;
    first_fit_[0] += x[0] / basis_[0][0];
    first_residual_ = residual_;
    std::ranges::fill(moved_, 0.0);
    const double squares = simd_.dot(width_, residual_.data(), residual_.data());
    if (squares <= kNoiseFloor * simd_.dot(terms_, first_fit_.data(), first_fit_.data())) {
      return false;
    }
    if (improved_) {
      spread_ = std::sqrt(squares / static_cast<double>(channels_));
      least_spread_ = std::sqrt(kNoiseFloor) * spread_;
      leave_out_peaks();
    }
    return true;
  }

  void fit(const Indices& fits) override {
    settled_ = false;
    if (fits[0] == 0) return;
    cap_(width_, spread_, residual_.data());
    take_fit(refit_basis(), improved_ ? masked_basis_ : basis_, terms_, residual_.data());
    double change = 0, size = 0;
    if (improved_) {
      const auto p = static_cast<double>(channels_);
      const double mean = simd_.sum(width_, residual_.data()) / p;
      size = std::sqrt(simd_.squares_about(channels_, residual_.data(), mean) / p);
      change = std::abs(size - std::exchange(spread_, size));
    } else {
      for (Index k = 0; k < terms_; ++k) {
        change += step_[k] * step_[k];
        size += (first_fit_[k] + moved_[k]) * (first_fit_[k] + moved_[k]);
      }
      change = std::sqrt(change);
      size = std::sqrt(size);
    }
    for (Index k = 0; k < terms_; ++k) moved_[k] += step_[k];
    settled_ = change < tol_ * size || change <= least_spread_;
  }

  bool settled(Index /*lane*/) const override { return settled_; }

  bool finish(Index /*lane*/, double* out) override {
    simd_.take_out(width_, terms_, refit_basis().data(), width_, moved_.data(),
                   first_residual_.data());
    std::copy_n(first_residual_.begin(), channels_, out);
    return true;
  }

 private:
  const Matrix& refit_basis() const { return improved_ ? own_basis_ : basis_; }

  /// Subtracts the fit of the first `terms` rows of `basis`, whose coefficients go to step_.
  void take_fit(const Matrix& basis, const Matrix& masked, int terms, double* values) {
    simd_.dots(width_, terms, masked.data(), width_, values, step_.data());
    simd_.take_out(width_, terms, basis.data(), width_, step_.data(), values);
  }

  /// Makes polynomials that are orthonormal on the retained channels, by Arnoldi's process. Degrees
  /// for which too few channels are left get zeros.
  void leave_out_peaks() {
    const double spread = spread_;
    for (Index j = 0; j < width_; ++j) mask_[j] = residual_[j] > spread ? 0.0 : 1.0;
    std::copy_n(basis_[0], width_, own_basis_[0]);
    for (int k = 0; k < terms_; ++k) {
      double* const own = own_basis_[k];
      if (k > 0) simd_.multiply(width_, 1 / basis_[0][0], basis_[1], own_basis_[k - 1], own);
      for (int pass = 0; pass < 2; ++pass) take_fit(own_basis_, masked_basis_, k, own);
      simd_.multiply(width_, 1, mask_.data(), own, masked_basis_[k]);
      const double length = std::sqrt(simd_.dot(width_, masked_basis_[k], own));
      for (double* row : {own, masked_basis_[k]}) {
        simd_.shift_and_scale(width_, row, 0, length > 1e-10 ? 1 / length : 0, row);
      }
    }
  }

  const cpu::Kernels& simd_;
  decltype(cpu::BaselineKernels::cap) cap_;
  Index channels_;
  int width_;
  int terms_;
  bool improved_;
  double tol_;
  Matrix basis_;
  Matrix own_basis_;
  Matrix masked_basis_;
  Storage residual_;
  Storage first_residual_;
  Storage mask_;
  /// Coefficients: of the last refit's change, of the first fit, and of all changes since.
  Vector step_;
  Vector first_fit_;
  Vector moved_;
  /// The residual's standard deviation; zero for ModPoly.
  double spread_ = 0;
  /// Where the retained channels fit exactly, the spread falls by a constant factor for ever.
  double least_spread_ = 0;
  bool settled_ = false;
};

}  // namespace

Correction remove_clipped_polynomials(const Context& context, MatrixView x, MatrixView basis,
                                      bool improved, StopRule stop) {
  return iterate_in_lanes(context, x, 1, stop.max_iter, [&] {
    return std::make_unique<PolynomialSolver>(context, basis, improved, stop.tol);
  });
}

}  // namespace overtone
