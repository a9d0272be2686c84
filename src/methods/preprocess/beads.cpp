#include "methods/shared/baseline_step.h"

namespace overtone {
namespace {

struct Beads final : IterativeBaseline {
  double freq_cutoff = 0.005;
  double lam_0 = 1;
  double lam_1 = 1;
  double lam_2 = 1;
  double asymmetry = 6;
  double eps = 1e-6;

  Beads() { tol = 1e-2; }

  Correction separate(const Context& context, MatrixView x, bool denoise) const {
    return remove_beads_baselines(
        context, x, {freq_cutoff, {lam_0, lam_1, lam_2}, asymmetry, eps, denoise}, {max_iter, tol});
  }

  Correction correct(const Context& context, MatrixView x) const override {
    return separate(context, x, false);
  }

  Matrix peaks(const Context& context, const Inputs& in) const {
    return reported(context, separate(context, in.X(), true));
  }

  const char* accuracy_advice() const override {
    return "its system is nearly singular. Raise eps or freq_cutoff, or lower lam_1 and lam_2";
  }
};

}  // namespace

void declare_beads(Registry& registry) {
  Declaration<Beads> m(registry, "pp_beads", "BEADS", Kind::kTransformer);
  m.describe(
      "Baseline estimation and denoising with sparsity: splits each spectrum into a low-pass "
      "baseline, sparse peaks and noise, and subtracts the baseline. It uses the first-order "
      "filter and the logarithmic penalty, after taking out a parabola through the ends and the "
      "minimum. The three lam and eps are in the spectra's units and must scale with them. A "
      "straight line is its own baseline.",
      "Ning, Selesnick and Duval (2014)");
  m.parameter("freq_cutoff", &Beads::freq_cutoff,
              "The baseline's highest frequency, in cycles per channel.")
      .strictly_between(0, 0.5);
  m.parameter("lam_0", &Beads::lam_0, "The penalty on the size of the peaks.").at_least(0);
  m.parameter("lam_1", &Beads::lam_1, "The penalty on their first differences.").at_least(0);
  m.parameter("lam_2", &Beads::lam_2, "The penalty on their second differences.").at_least(0);
  m.parameter("asymmetry", &Beads::asymmetry,
              "How many times more a negative peak costs than a positive one.")
      .above(0);
  m.parameter("eps", &Beads::eps, "The width over which the penalties are rounded off at zero.")
      .at_least(1e-50);
  declare_baseline_iteration(m, "Stop when the cost changes by less than this, relatively.");
  m.operation("peaks", &Beads::peaks, {"samples", "features"},
              "The spectra less both their baselines and their noise.")
      .scans_spectra = true;
}

}  // namespace overtone
