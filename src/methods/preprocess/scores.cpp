// Scores on principal axes, centred or not, of whole spectra or of each wavelet band.

#include <cmath>
#include <numeric>

#include "core/statistics.h"
#include "engine/column_spread.h"
#include "engine/principal_axes.h"
#include "engine/projector.h"
#include "engine/rows.h"
#include "methods/shared/wavelet_step.h"

namespace overtone {
namespace {

/// Axes, with the sum of squares of each one's scores about their mean.
struct Found {
  Matrix directions;
  Vector squares;
};

/// The count that n_components gives, or nothing if it is a share of the variance.
std::optional<Index> count_in(const Value& n_components) {
  if (const auto* count = n_components.get_if<Index>()) return *count;
  require(n_components.as<double>() < 1,
          "n_components must be an integer, or a share of the variance below 1; got the number ",
          n_components.as<double>());
  return std::nullopt;
}

/// Scores that are not centred have a mean, whose square is no part of their variance.
double squares_about_mean(const Context& context, MatrixView x, Span mean, Span axis,
                          double squares) {
  const VectorOps ops(context);
  const double centre = ops.dot(mean, axis);
  const double rest = squares - static_cast<double>(x.rows) * centre * centre;
  if (rest > 1e-4 * squares) return rest;
  const Matrix scores = scores_of(context, x, mean, MatrixView::one_row(axis));
  return ops.squares_about({scores.data(), scores.data() + scores.size()}, 0);
}

Found find_axes(const Context& context, MatrixView x, const ColumnSpread& spread, bool centres,
                const Value& n_components) {
  const std::optional<Index> count = count_in(n_components);
  const double total = sum(spread.squares);
  if (centres && total <= spread.noise) return {Matrix(0, x.cols)};
  const Index rank = std::min(x.rows - (centres ? 1 : 0), x.cols);
  // Without centring, what is left bounds the variance that is missed, so there may be too many.
  const double leftover =
      count ? 0 : std::max((1 - n_components.as<double>()) * total, spread.noise);
  Axes axes = principal_axes(context, x, centres ? spread.mean : Span(),
                             {std::min(count.value_or(rank), rank), spread.noise, leftover});
  if (centres) return {std::move(axes.directions), std::move(axes.squares)};
  Vector squares;
  for (Index a = 0; a < axes.directions.rows(); ++a) {
    squares.push_back(
        squares_about_mean(context, x, spread.mean, axes.directions.row(a), axes.squares[a]));
    if (!count && sum(squares) >= total - leftover) break;
  }
  return {Matrix(axes.directions.view().row_range(0, std::ssize(squares))), squares};
}

/// What all four methods keep. `Base` is Step or WaveletStep.
template <class Base>
struct Scores : Base {
  using Base::Base;

  Value n_components;
  bool whiten = false;
  Index found = 0;
  Vector mean;
  Matrix components;
  Vector variances;
  Vector variance_ratios;

  void keep(const Found& axes, double total, Index samples) {
    for (const double squares : axes.squares) {
      variances.push_back(squares / static_cast<double>(samples - 1));
      variance_ratios.push_back(total > 0 ? squares / total : 0);
    }
    found = std::ssize(variances);
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    Matrix out = scores_of(context, in.X(), mean, components, Scan::kYes);
    for (Index i = 0; whiten && i < out.rows(); ++i) {
      for (Index a = 0; a < out.cols(); ++a) out[i][a] /= std::sqrt(variances[a]);
    }
    return out;
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    Vector weights(coefficients.begin(), coefficients.end());
    for (std::size_t a = 0; whiten && a < weights.size(); ++a)
      weights[a] /= std::sqrt(variances[a]);
    return weighted_rows(weights, components);
  }

  void finish_loading() override {
    for (const double variance : variances) {
      require(!whiten || variance > 0, "explained_variance must be positive");
    }
    Base::finish_loading();
  }
};

template <bool kCentres>
struct Flexible final : Scores<Step> {
  Flexible() { n_components = 0.95; }

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const ColumnSpread spread = column_spread(context, x);
    Found axes = find_axes(context, x, spread, kCentres, n_components);
    variances = variance_ratios = {};
    keep(axes, sum(spread.squares), x.rows);
    require(found > 0, "all the spectra are ", kCentres ? "the same" : "zero");
    if (kCentres) mean = spread.mean;
    components = std::move(axes.directions);
    if (const Index asked = count_in(n_components).value_or(0); found < asked) {
      warn(context, text("used ", found, " of the ", asked, " components asked for, since these ",
                         x.rows, " samples of ", x.cols, " channels support no more"));
    }
  }
};

/// Each band's axes are carried back to the channels, so that new spectra need no decomposition.
template <bool kCentres>
struct ByBand final : Scores<WaveletStep> {
  ByBand() : Scores("db4", 4) { n_components = 3; }

  bool scale = false;
  Indices bands;

  void learn(const Context& context, const Inputs& in) override {
    WaveletStep::learn(context, in);
    const MatrixView x = in.X();
    const ColumnSpread whole = column_spread(context, x);
    if (kCentres) mean = whole.mean;
    const Indices sizes = dwt.band_sizes();
    const Index width = std::reduce(sizes.begin(), sizes.end());
    Matrix coefficients = map_bands(context, dwt, x, mean, width,
                                    [](auto& own, double* out) { own.write(0, own.count(), out); });

    variances = variance_ratios = {};
    bands.clear();
    Storage rows;
    for (Index b = 0, first = 0; b < std::ssize(sizes); first += sizes[b++]) {
      const MatrixView band = coefficients.view().column_range(first, sizes[b]);
      ColumnSpread spread = column_spread(context, band);
      // A coefficient has the rounding error of the spectra, however small it is itself.
      spread.floors.assign(band.cols, whole.noise / static_cast<double>(width));
      spread.noise = sum(spread.floors);
      const Vector factors = scale ? spread.autoscale() : Vector(band.cols, 1.0);
      for (Index i = 0; scale && i < x.rows; ++i) {
        for (Index j = 0; j < band.cols; ++j) coefficients[i][first + j] *= factors[j];
      }
      const Found axes = find_axes(context, band, spread, kCentres, n_components);
      keep(axes, sum(spread.squares), x.rows);
      bands.resize(found, b);
      Vector weights(width, 0.0);
      for (Index a = 0; a < axes.directions.rows(); ++a) {
        context.checkpoint();
        for (Index j = 0; j < band.cols; ++j)
          weights[first + j] = axes.directions[a][j] * factors[j];
        const Vector row = dwt.apply_transposed(weights);
        rows.insert(rows.end(), row.begin(), row.end());
      }
    }
    require(found > 0, "all the spectra are ", kCentres ? "the same" : "zero");
    components = Matrix(found, x.cols, std::move(rows));
    if (const Index asked = count_in(n_components).value_or(0); found / std::ssize(sizes) < asked) {
      warn(context, text("used ", found, " components in all, since some of the ", sizes.size(),
                         " bands support fewer than the ", asked, " asked for"));
    }
  }
};

template <class Method>
void declare_common(Declaration<Method>& m, bool centres, const char* components_help,
                    const char* ratio_help) {
  m.info.minimum_samples = 2;
  m.info.scans_spectra = true;
  m.parameter("n_components", &Method::n_components,
              "An integer count, which stops with a warning at the rank, or the share of the "
              "variance, below 1, that the fewest components must reach.")
      .of_type("integer|number")
      .above(0);
  m.state("n_components", &Method::found, {}, "The number of scores.");
  if (centres) {
    m.parameter("whiten", &Method::whiten, "Give the training scores a variance of one.");
    m.state("mean", &Method::mean, {"features"}, "The mean spectrum.");
  }
  m.runs_on_device();
  m.state("components", &Method::components, {"components", "features"}, components_help);
  m.state("explained_variance", &Method::variances, {"components"},
          "Of the training scores, with the divisor n - 1.");
  m.state("explained_variance_ratio", &Method::variance_ratios, {"components"}, ratio_help);
  m.operation("transform", &Method::transform, {"samples", "components"}, "The scores.")
      .scans_spectra = true;
}

template <bool kCentres>
void declare_flexible(Declaration<Flexible<kCentres>>& m) {
  m.info.example = {{"n_components", 0.999}};
  declare_common(m, kCentres, "The loadings.", "As a share of the channels' summed variances.");
}

template <bool kCentres>
void declare_by_band(Declaration<ByBand<kCentres>>& m) {
  m.info.example = {{"n_components", 2}, {"level", 3}};
  m.info.narrow_example = {{"wavelet", "haar"}};
  declare_common(m, kCentres, "Each score's weights on the channels.", "As a share of its band's.");
  WaveletStep::declare(m);
  m.state("bands", &ByBand<kCentres>::bands, {"components"},
          "The band of each score: 0 for the approximation, and the level used for the finest.");
}

}  // namespace

void declare_scores(Registry& registry) {
  {
    Declaration<Flexible<true>> m(registry, "pp_flex_pca", "FlexiblePCA", Kind::kTransformer);
    m.describe(
        "Principal component scores, as many as a count or a share of the variance asks for. Each "
        "loading's largest entry is positive.",
        "Pearson (1901); Hotelling (1933)");
    declare_flexible(m);
  }
  {
    Declaration<Flexible<false>> m(registry, "pp_flex_svd", "FlexibleSVD", Kind::kTransformer);
    m.describe(
        "Scores on the leading right singular vectors, without centring. A component's share is "
        "the variance of its scores over that of the channels, so the mean does not count.",
        "Eckart and Young (1936)");
    declare_flexible(m);
  }
  {
    Declaration<ByBand<true>> m(registry, "pp_wavelet_pca", "WaveletPCA", Kind::kTransformer);
    m.describe(
        "Principal component scores of each wavelet band by itself, from the coarsest to the "
        "finest. n_components applies to each band, and one that does not vary gives no scores.",
        "Bakshi (1998)");
    declare_by_band(m);
    m.parameter("scale", &ByBand<true>::scale,
                "Divide each coefficient by its standard deviation (divisor n) first. A constant "
                "one gets no weight.");
  }
  {
    Declaration<ByBand<false>> m(registry, "pp_wavelet_svd", "WaveletSVD", Kind::kTransformer);
    m.describe(
        "Singular vector scores of each wavelet band by itself, without centring, from the "
        "coarsest to the finest. n_components applies to each band, and one of zeros gives no "
        "scores.",
        "Bakshi (1998)");
    declare_by_band(m);
  }
}

}  // namespace overtone
