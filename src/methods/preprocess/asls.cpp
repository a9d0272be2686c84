// Baselines by reweighted penalised least squares: one loop, and four rules for the weights.

#include "methods/shared/baseline_step.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

struct Reweighted : IterativeBaseline {
  WeightRule rule;
  double lam;
  double lam_1 = 1e-4;
  double p = 0.01;

  Reweighted(WeightRule rule, double lam) : rule(rule), lam(lam) {}

  Correction correct(const Context& context, MatrixView x) const override {
    Matrix start;
    if (rule == WeightRule::kIasls && x.cols > 2) {
      start = orthonormal_polynomials(unit_axis({}, x.cols), 2);
    }
    return remove_reweighted_baselines(context, x, {rule, lam, lam_1, p, start}, {max_iter, tol});
  }

  const char* accuracy_advice() const override {
    return "the baseline meets the spectrum in all but the last few digits, so rounding chose the "
           "weights. The offset is too large or lam too small";
  }
};

struct Asls final : Reweighted {
  Asls() : Reweighted(WeightRule::kAsls, 1e6) {}
};
struct Iasls final : Reweighted {
  Iasls() : Reweighted(WeightRule::kIasls, 1e6) {}
};
struct Airpls final : Reweighted {
  Airpls() : Reweighted(WeightRule::kAirpls, 1e6) {}
};
struct Arpls final : Reweighted {
  Arpls() : Reweighted(WeightRule::kArpls, 1e5) {}
};

constexpr const char* kLamHelp =
    "Smoothness: the weight of the baseline's squared second differences, by channel. Useful from "
    "1e2 to 1e9; twice the channels need 16 times as much.";
constexpr const char* kPHelp = "The weight of channels above the baseline; the rest get 1 - p.";
constexpr const char* kTolHelp = "Stop when the weights change by less than this, relatively.";

void add_asls(Registry& registry) {
  Declaration<Asls> m(registry, "pp_asls", "AsLS", Kind::kTransformer);
  m.describe(
      "Asymmetric least squares: subtracts a smooth baseline, refitted with little weight on the "
      "channels above it. It suits sharp peaks on a smooth background, and removes broad bands "
      "too. A straight line is its own baseline.",
      "Eilers (2003); Eilers and Boelens (2005)");
  m.parameter("lam", &Asls::lam, kLamHelp).above(0);
  m.parameter("p", &Asls::p, kPHelp).strictly_between(0, 1);
  declare_baseline_iteration(m, kTolHelp);
}

void add_iasls(Registry& registry) {
  Declaration<Iasls> m(registry, "pp_iasls", "IAsLS", Kind::kTransformer);
  m.describe(
      "Improved asymmetric least squares: as AsLS, but with the weights squared, a penalty on the "
      "residual's first differences, and first weights from a quadratic fit over the channels. A "
      "straight line is its own baseline.",
      "He et al. (2014)");
  m.parameter("lam", &Iasls::lam, kLamHelp).above(0);
  m.parameter("lam_1", &Iasls::lam_1, "The weight of the residual's squared first differences.")
      .at_least(0);
  m.parameter("p", &Iasls::p, kPHelp).strictly_between(0, 1);
  declare_baseline_iteration(m, kTolHelp);
}

void add_airpls(Registry& registry) {
  Declaration<Airpls> m(registry, "pp_airpls", "AirPLS", Kind::kTransformer);
  m.describe(
      "Adaptive iteratively reweighted penalised least squares: subtracts a smooth baseline, "
      "refitted to the channels below it with weights that grow exponentially with their depth and "
      "are not normalised. It stops if fewer than two lie below. A straight line is its own "
      "baseline.",
      "Zhang, Chen and Liang (2010)");
  m.parameter("lam", &Airpls::lam, kLamHelp).above(0);
  declare_baseline_iteration(
      m,
      "Stop when the summed depth below the baseline is less than this share "
      "of the sum of |x|. A large offset therefore needs a smaller value.");
}

void add_arpls(Registry& registry) {
  Declaration<Arpls> m(registry, "pp_arpls", "ArPLS", Kind::kTransformer);
  m.describe(
      "Asymmetrically reweighted penalised least squares: subtracts a smooth baseline that runs "
      "through the middle of the noise, by logistic weights scaled to the residuals below it. It "
      "stops if fewer than two lie below. On broad bands with little noise the weights may cycle "
      "without converging. A straight line is its own baseline.",
      "Baek, Park, Ahn and Choo (2015)");
  m.parameter("lam", &Arpls::lam, kLamHelp).above(0);
  declare_baseline_iteration(m, kTolHelp);
}

}  // namespace

void declare_asls(Registry& registry) {
  add_asls(registry);
  add_iasls(registry);
  add_airpls(registry);
  add_arpls(registry);
}

}  // namespace overtone
