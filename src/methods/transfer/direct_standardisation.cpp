#include <algorithm>
#include <cmath>

#include "core/declaration.h"
#include "engine/linalg.h"
#include "engine/rows.h"
#include "methods/shared/thin_map.h"

namespace overtone {
namespace {

struct DirectStandardisation final : Step {
  std::optional<Index> rank;
  double rcond = 1e-10;
  bool fit_intercept = true;
  Index found = 0;
  Vector secondary_mean;
  Vector primary_mean;
  Matrix basis;
  Matrix images;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView secondary = in.X();
    const MatrixView primary = in.get("primary");
    secondary_mean = fit_intercept ? column_means(secondary) : Vector(secondary.cols, 0.0);
    primary_mean = fit_intercept ? column_means(primary) : Vector(primary.cols, 0.0);
    const Svd parts = svd(context, centred(context, secondary, secondary_mean));

    // Centring leaves rounding errors of the size of the mean.
    const double offset = VectorOps(context).dot(secondary_mean, secondary_mean);
    const double cut =
        std::max(rcond * parts.values[0],
                 std::sqrt(kNoiseFloor * offset * static_cast<double>(secondary.rows)));
    found = std::ranges::count_if(parts.values, [&](double value) { return value > cut; });
    require(found > 0, "the ", secondary.rows, " sample(s) do not differ, so they fix no map");
    if (rank && *rank > found)
      warn(context, text("used the standards' rank of ", found, ", not ", *rank));
    found = std::min(found, rank.value_or(found));

    ThinMap map = least_squares_map(context, parts, found, centred(context, primary, primary_mean));
    basis = std::move(map.basis);
    images = std::move(map.images);
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return combine(context, project(context, in.X(), secondary_mean, basis), images, primary_mean);
  }
  std::optional<Vector> fold_back(Span coefficients) const override {
    return fold_through(basis, images, coefficients);
  }
};

}  // namespace

void declare_direct_standardisation(Registry& registry) {
  using Ds = DirectStandardisation;
  Declaration<Ds> m(registry, "ds", "DirectStandardization", Kind::kTransfer);
  m.describe(
      "Direct standardisation: maps a second instrument's spectra, X, to the first's, by least "
      "squares on shared standards.",
      "Wang, Veltkamp and Kowalski (1991); Wang, Dean and Kowalski (1995)");
  m.info.example = {{"rank", 8}};
  m.needs("primary", "The same standards on the first instrument, whose axis may differ.");
  m.parameter("rank", &Ds::rank,
              "Singular values kept in the pseudo-inverse; none means all above rcond.")
      .at_least(1);
  m.parameter("rcond", &Ds::rcond, "Singular values below this share of the largest are dropped.")
      .at_least(0)
      .any_size = true;
  m.parameter("fit_intercept", &Ds::fit_intercept, "Centre both sets, which corrects an offset.");
  m.runs_on_device();
  m.state("rank", &Ds::found, {}, "The rank used.");
  m.state("secondary_mean", &Ds::secondary_mean, {"features"}, "Subtracted first.");
  m.state("basis", &Ds::basis, {"rank", "features"}, "The transfer matrix is basis' times images.");
  m.state("images", &Ds::images, {"rank", "primary_features"},
          "What each row of the basis maps to.");
  m.state("primary_mean", &Ds::primary_mean, {"primary_features"}, "Added last.");
  m.operation("transform", &Ds::transform, {"samples", "primary_features"},
              "The spectra as the first instrument would measure them.");
}

}  // namespace overtone
