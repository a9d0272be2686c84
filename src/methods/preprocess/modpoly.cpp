#include "methods/shared/baseline_step.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

struct ModPoly : IterativeBaseline {
  Index degree = 2;
  Vector positions;
  Matrix basis;
  bool improved = false;

  ModPoly() { max_iter = 250; }

  void learn(const Context& context, const Inputs& in) override {
    IterativeBaseline::learn(context, in);
    positions = unit_axis(in.wavelengths(), in.X().cols);
    finish_loading();
  }

  void finish_loading() override {
    require(!positions.empty(), "positions is empty");
    basis = orthonormal_polynomials(unit_axis(positions, std::ssize(positions)), degree);
  }

  Correction correct(const Context& context, MatrixView x) const override {
    return remove_clipped_polynomials(context, x, basis, improved, {max_iter, tol});
  }
};

struct IModPoly final : ModPoly {
  IModPoly() { improved = true; }
};

template <class Method>
void declare_fields(Declaration<Method>& m, const char* tol_help) {
  m.info.narrow_example = {{"degree", 0}};
  m.parameter("degree", &ModPoly::degree,
              "Of the polynomial in the wavelengths, or in the channel numbers without them. "
              "Fluorescence under Raman spectra usually needs 4 to 6.")
      .between(0, kHighestDegree);
  declare_baseline_iteration(m, tol_help);
  m.uses_axis();
  m.state("positions", &ModPoly::positions, {"features"}, "The axis, mapped to [-1, 1].");
}

}  // namespace

void declare_modpoly(Registry& registry) {
  Declaration<ModPoly> plain(registry, "pp_modpoly", "ModPoly", Kind::kTransformer);
  plain.describe(
      "Modified polynomial fit: subtracts a polynomial that is refitted again and again to the "
      "spectrum cut down to it. A polynomial of that degree is its own baseline.",
      "Lieber and Mahadevan-Jansen (2003)");
  declare_fields(plain,
                 "Stop when the baseline changes by less than this share of its length. A large "
                 "offset therefore needs a smaller value.");

  Declaration<IModPoly> improved(registry, "pp_imodpoly", "IModPoly", Kind::kTransformer);
  improved.describe(
      "Improved modified polynomial fit, the Vancouver algorithm: as ModPoly, but it cuts one "
      "standard deviation of the residual above the fit, which allows for noise, and leaves out "
      "the channels that exceed the first fit by more. If too few remain, the degree is lowered.",
      "Zhao, Lui, McLean and Zeng (2007)");
  declare_fields(
      improved,
      "Stop when the residual's standard deviation changes by less than this, relatively.");
}

}  // namespace overtone
