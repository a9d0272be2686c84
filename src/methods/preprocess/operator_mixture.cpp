#include <algorithm>

#include "core/declaration.h"
#include "core/parallel.h"
#include "engine/rows.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/operator_bank.h"

namespace overtone {
namespace {

/// share * (the sum of square maps), as one band.
BandOperator summed(const std::vector<BandOperator>& maps, Index channels, double share) {
  Indices first = index_range(0, channels);
  Indices last = index_range(1, channels + 1);
  const auto each_output = [&](auto visit) {
    for (const BandOperator& map : maps) {
      for (const Band& band : map.bands()) {
        const Span taps = Span(map.taps()).subspan(band.tap, band.width);
        for (Index i = 0; i < band.count; ++i) visit(band.output + i, band.input + i, taps);
      }
    }
  };
  each_output([&](Index j, Index input, Span taps) {
    first[j] = std::min(first[j], input);
    last[j] = std::max(last[j], input + std::ssize(taps));
  });
  std::vector<Vector> rows;
  for (Index j = 0; j < channels; ++j) rows.emplace_back(last[j] - first[j], 0.0);
  each_output([&](Index j, Index input, Span taps) {
    for (Index t = 0; t < std::ssize(taps); ++t) rows[j][input - first[j] + t] += share * taps[t];
  });

  BandOperator sum(channels);
  for (Index j = 0, run = 1; j < channels; j += run) {
    for (run = 1; j + run < channels; ++run) {
      if (first[j + run] != first[j] + run || rows[j + run] != rows[j]) break;
    }
    sum.append(run, first[j], rows[j]);
  }
  return sum;
}

struct OperatorMixture final : Step {
  std::optional<Names> operators;
  std::string gating = "soft";
  Index selected = 0;
  /// The operators that are bands, added up, and the others.
  BandOperator banded;
  std::vector<Pipeline> others;
  double share = 1;

  void learn(const Context& context, const Inputs& in) override {
    build(in.X().cols);
    if (gating != "hard") warn_if_set(context, *this, {"selected"}, "unless gating is 'hard'");
  }

  void finish_loading() override { build(n_features()); }

  void build(Index p) {
    Names lines = operator_lines(operators);
    require(selected < std::ssize(lines), "selected must be below the ", lines.size(),
            " operators; got ", selected);
    require(p > 0 && p <= Index{1} << 24, "X may have at most 2^24 channels; got ", p);
    if (gating == "hard") lines = {lines[selected]};
    share = 1 / static_cast<double>(lines.size());

    std::vector<BandOperator> bands;
    others.clear();
    for (const std::string& line : lines) {
      Pipeline steps = fitted_operator(line, p);
      if (std::optional<BandOperator> band = single_band(steps, p)) {
        bands.push_back(std::move(*band));
      } else {
        others.push_back(std::move(steps));
      }
    }
    banded = summed(bands, p, share);
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const VectorOps ops(context);
    Matrix out = Matrix::unset(x.rows, x.cols);
    parallel_ranges(context, x.rows, ceil_div(row_grain(x.cols), 8), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        ops.check_row(x, i);
        ops.apply(banded, x[i], out[i]);
      }
      for (const Pipeline& other : others) {
        const Matrix view = other.transform(context, x.row_range(first, last - first));
        ops.add(share, {view.data(), view.data() + view.size()}, out[first]);
      }
    });
    return out;
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    Vector out = banded.apply_transposed(coefficients);
    for (const Pipeline& other : others) {
      LinearModel model{{coefficients.begin(), coefficients.end()}};
      other.fold_into(model);
      VectorOps({}).add(share, model.coefficients, out.data());
    }
    return out;
  }
};

}  // namespace

void declare_operator_mixture(Registry& registry) {
  using Mixture = OperatorMixture;
  Declaration<Mixture> m(registry, "aom_preprocess", "OperatorMixture", Kind::kTransformer);
  m.describe(
      "The mean of a bank of fixed linear operators, or one of them. The usual bank has nine: the "
      "identity; Savitzky-Golay smoothing and first derivative at (window, degree) of (11, 2) and "
      "(21, 3); the second derivative at (11, 2); detrending of degree 1 and 2; and the central "
      "difference. Its filters take zeros beyond the ends, and derivatives are per channel.",
      "Beurier et al. (2026)");
  m.info.learns = false;
  m.info.narrow_example = {{"operators", Names{"none", "detrend(0)"}}};
  m.parameter("operators", &Mixture::operators, kOperatorsHelp);
  m.parameter("gating", &Mixture::gating, "Soft weighs the operators equally, and hard takes one.")
      .one_of({"soft", "hard"});
  m.parameter("selected", &Mixture::selected, "The operator that hard gating takes.").at_least(0);
  m.operation("transform", &Mixture::transform, {"samples", "features"}, "The mixed spectra.")
      .scans_spectra = true;
}

}  // namespace overtone
