#include <algorithm>
#include <cmath>

#include "backend/fit_layout.h"
#include "core/declaration.h"
#include "engine/pending_passes.h"
#include "engine/row_step.h"
#include "methods/shared/idle_options.h"

namespace overtone {
namespace {

/// (x - shifts) * factors + offset()
struct ColumnScaling : RowStep {
  Vector shifts;
  Vector factors;

  virtual double offset() const { return 0; }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    return map_spectra(context, x, x.cols, x.cols, [&, added = offset()](Index i, double* out) {
      ops.scale_columns(x.row(i), shifts, factors, added, out);
    });
  }

  bool add_to(RowProgram& program) const override {
    program.scale_columns(shifts, factors, offset());
    return true;
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    Vector out = factors;
    for (std::size_t j = 0; j < out.size(); ++j) out[j] *= coefficients[j];
    return out;
  }
};

struct MeanCenter final : ColumnScaling {
  void learn(const Context& context, const Inputs& in) override {
    shifts = scan_moments(context, in).means;
    finish_loading();
  }

  void finish_loading() override { factors.assign(shifts.size(), 1.0); }
};

struct Autoscale final : ColumnScaling {
  double power = 1;
  Index ddof = 1;

  void learn(const Context& context, const Inputs& in) override {
    const Index n = in.X().rows;
    auto [means, squares] = scan_moments(context, in);
    require(ddof < n, "ddof must be below the number of samples; got ", ddof, " for ", n,
            " sample(s)");
    shifts = std::move(means);
    factors = std::move(squares);
    for (double& value : factors) {
      if (value > 0) value = std::pow(value / static_cast<double>(n - ddof), -power / 2);
    }
  }
};

struct Normalize : ColumnScaling {
  std::string method = "l2";
  Interval feature_range = {0, 1};

  double offset() const override { return method == "range" ? feature_range.low : 0; }

  void learn(const Context& context, const Inputs& in) override {
    require(feature_range.low < feature_range.high,
            "feature_range must be (low, high) with low below high");
    if (method == "range") {
      learn_ranges(context, in);
    } else {
      warn_if_set(context, *this, {"feature_range"}, "unless method is 'range'");
      learn_norms(context, in);
    }
  }

  void learn_ranges(const Context& context, const Inputs& in) {
    const MatrixView x = in.X();
    auto [low, high] = scan_extremes(context, in);
    factors.assign(x.cols, feature_range.high - feature_range.low);
    for (Index j = 0; j < x.cols; ++j) {
      const bool single = is_single(low[j]) && is_single(high[j]);
      const double share = single ? 2 * kSingleNoise : std::sqrt(kNoiseFloor);
      const double noise = std::max(share * std::abs(low[j]), kSmallestDivisor);
      if (high[j] - low[j] > noise) factors[j] /= high[j] - low[j];
    }
    shifts = std::move(low);
  }

  void learn_norms(const Context& context, const Inputs& in) {
    const MatrixView x = in.X();
    const auto [means, squares] = scan_moments(context, in);
    shifts.assign(x.cols, 0.0);
    factors.assign(x.cols, 1.0);
    for (Index j = 0; j < x.cols; ++j) {
      const double total = squares[j] + static_cast<double>(x.rows) * means[j] * means[j];
      if (total > 0) factors[j] /= std::sqrt(total);
    }
  }
};

struct SimpleScale final : Normalize {
  SimpleScale() { method = "range"; }
};

template <class Method>
void declare_transform(Declaration<Method>& m, const char* help) {
  m.info.scans_spectra = true;
  m.takes_pending({"fit"});
  m.operation("transform", &ColumnScaling::transform, {"samples", "features"}, help).scans_spectra =
      true;
}

void declare_mean_center(Registry& registry) {
  Declaration<MeanCenter> m(registry, "pp_baseline", "MeanCenter", Kind::kTransformer);
  m.describe("Subtracts the mean training spectrum. Despite the name, it estimates no baseline.");
  m.state("mean", &MeanCenter::shifts, {"features"}, "The mean training spectrum.");
  declare_transform(m, "The centred spectra.");
}

void declare_autoscale(Registry& registry) {
  Declaration<Autoscale> m(registry, "pp_autoscale", "Autoscale", Kind::kTransformer);
  m.describe(
      "Centres each channel on its training mean, and divides it by a power of its standard "
      "deviation. A channel that is constant but for rounding (to float32, if all its values fit "
      "that) gets no weight: it gives zeros, for "
      "new spectra too.");
  m.parameter("power", &Autoscale::power, "1 gives unit variance, and 0.5 is Pareto scaling.")
      .above_and_at_most(0, 1);
  m.parameter("ddof", &Autoscale::ddof, "The variance's divisor is the sample count less this.")
      .at_least(0);
  m.state("mean", &Autoscale::shifts, {"features"}, "The mean training spectrum.");
  m.state("channel_factors", &Autoscale::factors, {"features"},
          "What each centred channel is multiplied by.");
  declare_transform(m, "The scaled spectra.");
}

void declare_normalize(Registry& registry) {
  Declaration<Normalize> m(registry, "pp_normalize", "Normalize", Kind::kTransformer);
  m.describe(
      "Scales each channel by its norm or its range over the training set. New spectra are not "
      "clipped, and a divisor of zero counts as one. For the norm of each spectrum, see pp_area.");
  m.parameter("method", &Normalize::method,
              "l2 divides by the Euclidean norm; range maps the least and greatest values to "
              "feature_range.")
      .one_of({"l2", "range"});
  m.parameter("feature_range", &Normalize::feature_range, "(low, high), for the method range.");
  m.state("channel_shifts", &Normalize::shifts, {"features"},
          "What is subtracted from each channel.");
  m.state("channel_factors", &Normalize::factors, {"features"}, "What it is then multiplied by.");
  declare_transform(m, "The scaled spectra.");
}

void declare_simple_scale(Registry& registry) {
  Declaration<SimpleScale> m(registry, "pp_simple_scale", "MinMaxScale", Kind::kTransformer);
  m.describe(
      "Maps each channel's least and greatest training values to 0 and 1. New spectra are not "
      "clipped, and a constant channel is only shifted.");
  m.state("channel_shifts", &SimpleScale::shifts, {"features"},
          "Each channel's least training value.");
  m.state("channel_factors", &SimpleScale::factors, {"features"},
          "The inverse of each channel's range.");
  declare_transform(m, "The scaled spectra.");
}

}  // namespace

void declare_column_scaling(Registry& registry) {
  declare_mean_center(registry);
  declare_autoscale(registry);
  declare_normalize(registry);
  declare_simple_scale(registry);
}

}  // namespace overtone
