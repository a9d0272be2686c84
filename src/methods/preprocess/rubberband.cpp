// Corrections by a spectrum's convex hull.

#include <algorithm>

#include "engine/streams.h"
#include "methods/shared/baseline_step.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

/// The bounds keep the slopes between channels finite.
void check_positions(Span positions) {
  const auto stalls = [](double a, double b) { return !(b - a > kSmallestDivisor && b - a <= 4); };
  require(!positions.empty() && std::ranges::adjacent_find(positions, stalls) == positions.end(),
          "wavelengths must rise or fall throughout");
}

/// Mirroring a falling axis leaves the hull's values as they are.
Vector rising_positions(const Inputs& in) {
  Vector positions = unit_axis(in.wavelengths(), in.X().cols);
  if (positions.front() > positions.back()) {
    for (double& position : positions) position = -position;
  }
  check_positions(positions);
  return positions;
}

struct Rubberband final : BaselineStep {
  Vector positions;

  void learn(const Context& /*context*/, const Inputs& in) override {
    positions = rising_positions(in);
  }
  void finish_loading() override { check_positions(positions); }

  Matrix transform(const Context& context, const Inputs& in) const override {
    const MatrixView x = in.X();
    return map_hulls(context, x, positions, HullSide::kLower, [&](Index i, double* out) {
      for (Index j = 0; j < x.cols; ++j) out[j] = x[i][j] - out[j];
    });
  }
};

struct ContinuumRemoval final : Step {
  Vector positions;

  void learn(const Context& /*context*/, const Inputs& in) override {
    positions = rising_positions(in);
  }
  void finish_loading() override { check_positions(positions); }

  Matrix continuum(const Context& context, const Inputs& in) const {
    return map_hulls(context, in.X(), positions, HullSide::kUpper, [](Index, double*) {});
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    Indices dark(x.rows, 0);
    Matrix ratios = map_hulls(context, x, positions, HullSide::kUpper, [&](Index i, double* out) {
      // An upper hull is lowest at one of its ends.
      dark[i] = std::min(out[0], out[x.cols - 1]) > kSmallestDivisor ? 0 : 1;
      for (Index j = 0; dark[i] != 0 && j < x.cols; ++j) {
        if (out[j] <= kSmallestDivisor) out[j] = 1;
      }
      for (Index j = 0; j < x.cols; ++j) out[j] = x[i][j] / out[j];
    });
    if (const auto count = std::ranges::count(dark, 1); count > 0) {
      warn(context, text("the continuum is not positive throughout for ", count, " of ", x.rows,
                         " spectra, first at sample ", std::ranges::find(dark, 1) - dark.begin(),
                         " (counting from 0); those channels are left undivided"));
    }
    return ratios;
  }
};

constexpr const char* kPositionsHelp = "The axis, mapped so that it rises from -1 to 1.";

void add_rubberband(Registry& registry) {
  Declaration<Rubberband> m(registry, "pp_rubberband", "Rubberband", Kind::kTransformer);
  m.describe(
      "Rubber-band baseline: subtracts the lower convex hull of the spectrum over the wavelengths, "
      "or over the channel numbers without them. The result is never negative, and is zero at both "
      "ends. It cannot follow a background that bulges upwards.");
  m.uses_axis();
  m.state("positions", &Rubberband::positions, {"features"}, kPositionsHelp);
  declare_baseline_operations(m);
}

void add_continuum_removal(Registry& registry) {
  Declaration<ContinuumRemoval> m(registry, "pp_continuum_removal", "ContinuumRemoval",
                                  Kind::kTransformer);
  m.describe(
      "Continuum removal: divides a reflectance spectrum by its upper convex hull over the "
      "wavelengths, or over the channel numbers without them, so that absorption bands dip from 1. "
      "Channels where the hull is not positive are left undivided, with a warning.",
      "Clark and Roush (1984)");
  m.info.learns = false;
  m.uses_axis();
  m.state("positions", &ContinuumRemoval::positions, {"features"}, kPositionsHelp);
  m.operation("transform", &ContinuumRemoval::transform, {"samples", "features"},
              "The spectra divided by their continua.")
      .scans_spectra = true;
  m.operation("continuum", &ContinuumRemoval::continuum, {"samples", "features"},
              "Each spectrum's upper convex hull.")
      .scans_spectra = true;
}

}  // namespace

void declare_rubberband(Registry& registry) {
  add_rubberband(registry);
  add_continuum_removal(registry);
}

}  // namespace overtone
