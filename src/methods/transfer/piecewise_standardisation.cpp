#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "engine/column_spread.h"
#include "engine/pls_batch.h"
#include "engine/rows.h"
#include "methods/shared/grid_transfer.h"

namespace overtone {
namespace {

/// Primary channels in one batch. A batch multiplies all its channels with all its responses, so a
/// longer run wastes products and a shorter one repeats the overlap of the windows.
constexpr Index kRun = 32;

struct PiecewiseStandardisation final : GridTransfer {
  Index half_window = 5;
  Index n_components = 2;
  Index found = 0;
  Matrix coef;
  Vector intercept;
  BandOperator map;

  /// The secondary channels from `first` up to, but not including, `last`.
  struct Window {
    Index first;
    Index last;
  };

  Index reach(Index channels) const { return std::min(half_window, channels - 1); }
  Index widest(Index channels) const { return std::min(2 * reach(channels) + 1, channels); }
  Window window(Index j, Index channels) const {
    const Index centre = std::llround(positions()[j]);
    return {std::max<Index>(0, centre - reach(channels)),
            std::min(channels, centre + reach(channels) + 1)};
  }

  /// Fits `count` primary channels from `top` on, and returns the most components that any used.
  Index fit_run(const Context& context, const Inputs& in, Index top, Index count) {
    const MatrixView x = in.X();
    Window span{x.cols, 0};
    for (Index j = top; j < top + count; ++j) {
      const Window own = window(j, x.cols);
      span = {std::min(span.first, own.first), std::max(span.last, own.last)};
    }
    PlsBatch batch(context, {.x = x.column_range(span.first, span.last - span.first),
                             .y = in.get("primary").column_range(top, count),
                             .plan = FoldPlan::all_rows(x.rows),
                             .components = std::min({n_components, x.rows - 1, widest(x.cols)}),
                             .expected_variants = count});
    Indices used(count);
    const auto describe = [&](Index i, Variant& variant) {
      const Window own = window(top + i, x.cols);
      variant.use_columns(own.first - span.first, own.last - span.first);
      variant.first_response = i;
    };
    batch.run(count, {.models = true}, describe, [&](Index i, const Job& job) {
      const PlsFit& fit = job.fits[0];
      check_not_tiny(fit.x_mean, fit.x_squares);
      const Matrix own = fit.coefficients(fit.components);
      std::ranges::copy(own.row(0), coef[top + i]);
      intercept[top + i] = fit.intercepts(own)[0];
      used[i] = fit.components;
    });
    return std::ranges::max(used);
  }

  void learn(const Context& context, const Inputs& in) override {
    match_grids(context, in);
    const MatrixView x = in.X();
    const Index outputs = std::ssize(positions());
    require_memory(2 * real(outputs) * real(widest(x.cols)), "the banded map", "lower half_window");
    coef = Matrix(outputs, widest(x.cols));
    intercept = Vector(outputs);
    found = 0;
    for (Index top = 0; top < outputs; top += kRun) {
      context.checkpoint();
      found = std::max(found, fit_run(context, in, top, std::min(kRun, outputs - top)));
    }
    require(found > 0, "the ", x.rows, " sample(s) do not differ, so they fix no map");
    if (found < n_components) {
      warn(context,
           text("used ", found, " of the ", n_components, " components asked for, since ", x.rows,
                " standards in windows of ", coef.cols(), " channels support no more"));
    }
    build(x.cols);
  }

  void build(Index channels) {
    map = BandOperator(channels);
    for (Index j = 0; j < coef.rows(); ++j) {
      const Window own = window(j, channels);
      map.append(1, own.first, coef.row(j).first(own.last - own.first));
    }
  }
  void finish_loading() override {
    GridTransfer::finish_loading();
    require(coef.cols() == widest(n_features()), "coef must have ", widest(n_features()),
            " columns; it has ", coef.cols());
    build(n_features());
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    return map_rows(context, x.rows, coef.rows(), coef.size(), [&](Index i, double* out) {
      for (const Band& band : map.bands()) {
        const double* taps = &map.taps()[band.tap];
        double value = intercept[band.output];
        for (int t = 0; t < band.width; ++t) value += taps[t] * x[i][band.input + t];
        out[band.output] = value;
      }
    });
  }
  std::optional<Vector> fold_back(Span coefficients) const override {
    return map.apply_transposed(coefficients);
  }
};

}  // namespace

void declare_piecewise_standardisation(Registry& registry) {
  using Pds = PiecewiseStandardisation;
  Declaration<Pds> m(registry, "pds", "PiecewiseDirectStandardization", Kind::kTransfer);
  m.describe(
      "Piecewise direct standardisation: maps a second instrument's spectra, X, to the first's, "
      "each channel by PLS on a window around it. It suits shifts and differences in resolution.",
      "Wang, Veltkamp and Kowalski (1991); Wang, Dean and Kowalski (1995)");
  m.info.minimum_samples = 2;
  m.parameter("half_window", &Pds::half_window,
              "Channels of X on each side of the nearest one. Windows are clipped at the ends.")
      .at_least(0);
  m.parameter("n_components", &Pds::n_components,
              "Of each window's PLS. As many as the window has channels give least squares.")
      .at_least(1);
  GridTransfer::declare(m);
  m.state("n_components", &Pds::found, {}, "The most components that any window used.");
  m.state("coef", &Pds::coef, {"primary_features", "window"},
          "Each window's coefficients from its first channel on; a clipped one ends in zeros.");
  m.state("intercept", &Pds::intercept, {"primary_features"}, "Added to each channel.");
}

}  // namespace overtone
