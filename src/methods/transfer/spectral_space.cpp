#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "engine/linalg.h"
#include "engine/principal_axes.h"
#include "engine/rows.h"
#include "methods/shared/grid_transfer.h"
#include "methods/shared/thin_map.h"

namespace overtone {
namespace {

/// The joint loadings are orthonormal, so a direction of their secondary half that is shorter than
/// this is one that the secondary instrument does not see.
constexpr double kUnseen = 1e-10;

struct SpectralSpace final : GridTransfer {
  Index n_components = 2;
  bool fit_intercept = false;
  Index found = 0;
  Vector secondary_mean;
  Vector primary_mean;
  Matrix basis;
  Matrix images;
  /// To the primary grid; none if the grids are the same.
  std::optional<BandOperator> regrid;

  void build(Index channels) {
    const Indices same = index_range(0, std::ssize(positions()));
    regrid.reset();
    if (std::ssize(same) == channels && std::ranges::equal(positions(), same, {}, {}, real)) return;
    regrid.emplace(channels);
    for (const double position : positions()) {
      const double share = position - std::floor(position);
      regrid->append(1, static_cast<Index>(position),
                     share == 0 ? Vector{1} : Vector{1 - share, share});
    }
  }
  void finish_loading() override {
    GridTransfer::finish_loading();
    build(n_features());
  }

  /// The loadings of [primary secondary], a row for each component.
  Matrix joint_loadings(const Context& context, MatrixView primary, MatrixView secondary) const {
    const Index width = primary.cols;
    require_memory(4 * real(primary.size()), "the standards side by side", "use fewer standards");
    const VectorOps ops(context);
    Matrix joined = Matrix::unset(primary.rows, 2 * width);
    double squares = 0;
    for (Index i = 0; i < joined.rows(); ++i) {
      std::ranges::copy(primary.row(i), joined[i]);
      std::ranges::copy(secondary.row(i), joined[i] + width);
      squares += ops.dot(joined.row(i), joined.row(i));
      ops.add(-1, primary_mean, joined[i]);
      ops.add(-1, secondary_mean, joined[i] + width);
    }
    const Index count = std::min({n_components, joined.rows(), width});
    return principal_axes(context, joined, {}, {.count = count, .noise = kNoiseFloor * squares})
        .directions;
  }

  void learn(const Context& context, const Inputs& in) override {
    match_grids(context, in);
    build(in.X().cols);
    const Matrix moved = regrid ? apply_rows(context, *regrid, in.X()) : Matrix();
    const MatrixView secondary = regrid ? moved.view() : in.X();
    const MatrixView primary = in.get("primary");
    const Index width = primary.cols;
    secondary_mean = fit_intercept ? column_means(secondary) : Vector(width, 0.0);
    primary_mean = fit_intercept ? column_means(primary) : Vector(width, 0.0);

    const Matrix loadings = joint_loadings(context, primary, secondary);
    require(!loadings.empty(), "the ", primary.rows,
            " sample(s) do not differ, so they fix no map");
    const MatrixView own = loadings.view().column_range(width, width);
    Matrix differences(loadings.view().column_range(0, width));
    for (Index a = 0; a < own.rows; ++a) VectorOps(context).add(-1, own.row(a), differences[a]);
    const Svd parts = svd(context, own);
    found = std::ranges::count_if(parts.values, [](double value) { return value > kUnseen; });
    require(found > 0, "X shows nothing of what the ", primary.rows, " sample(s) of primary do");
    if (found < n_components) {
      warn(context, text("used ", found, " of the ", n_components, " components asked for, since ",
                         "these ", primary.rows, " standards support no more"));
    }
    ThinMap map = least_squares_map(context, parts, found, differences);
    basis = std::move(map.basis);
    images = std::move(map.images);
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const Matrix moved = regrid ? apply_rows(context, *regrid, in.X()) : Matrix();
    const MatrixView x = regrid ? moved.view() : in.X();
    const VectorOps ops(context);
    Vector offset = primary_mean;
    ops.add(-1, secondary_mean, offset.data());
    Matrix out = combine(context, project(context, x, secondary_mean, basis), images, offset);
    for (Index i = 0; i < x.rows; ++i) ops.add(1, x.row(i), out[i]);
    return out;
  }
  std::optional<Vector> fold_back(Span coefficients) const override {
    Vector folded = fold_through(basis, images, coefficients);
    VectorOps({}).add(1, coefficients, folded.data());
    return regrid ? regrid->apply_transposed(folded) : folded;
  }
};

}  // namespace

void declare_spectral_space(Registry& registry) {
  using Sst = SpectralSpace;
  Declaration<Sst> m(registry, "sst", "SpectralSpaceTransformation", Kind::kTransfer);
  m.describe(
      "Spectral space transformation: corrects a second instrument's spectra, X, within the space "
      "that the standards span on both, and leaves the rest as it is. On another grid, X is first "
      "interpolated linearly to the primary one.",
      "Du, Chen, Zhong, Wang, Yu, Nordon, Littlejohn and Holden (2011)");
  m.info.example = {{"n_components", 4}};
  m.parameter("n_components", &Sst::n_components,
              "Terms kept of the SVD of both sets side by side. Fitting stops, with a warning, at "
              "its rank.")
      .at_least(1);
  m.parameter("fit_intercept", &Sst::fit_intercept,
              "Centre both sets first, which corrects an offset. The published method does not.");
  GridTransfer::declare(m);
  m.runs_on_device();
  m.state("n_components", &Sst::found, {}, "The number of components used.");
  m.state("secondary_mean", &Sst::secondary_mean, {"primary_features"}, "Subtracted first.");
  m.state("basis", &Sst::basis, {"components", "primary_features"},
          "The transfer matrix is the identity plus basis' times images.");
  m.state("images", &Sst::images, {"components", "primary_features"},
          "The correction for each row of the basis.");
  m.state("primary_mean", &Sst::primary_mean, {"primary_features"}, "Added last.");
}

}  // namespace overtone
