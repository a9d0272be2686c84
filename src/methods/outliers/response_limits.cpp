#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.h"
#include "core/declaration.h"
#include "core/statistics.h"
#include "engine/ranges.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// A spread below this share of the values is rounding error.
constexpr double kLeastSpread = 1e-14;
/// One over the normal distribution's upper quartile.
constexpr double kMadToDeviation = 1.482602218505602;

bool is_present(double value) { return std::abs(value) <= kLargestValue; }

/// Uses `copy` only if the column is not contiguous.
Span column_span(MatrixView y, Index column, Vector& copy) {
  if (y.stride == 1) return {y.data, y.data + y.rows};
  return copy = column_of(y, column);
}

Span present_values(const Context& context, MatrixView y, Index column, Vector& copy) {
  const Span all = column_span(y, column, copy);
  if (count_within(context, all, -kLargestValue, kLargestValue) == y.rows) return all;
  copy = column_of(y, column);
  std::erase_if(copy, [](double value) { return !is_present(value); });
  return copy;
}

/// The middle of a response's values, and the unit in which distances from it are measured.
struct Middle {
  double low;
  double high;
  double unit;
};

/// Keeps the rows whose every response is within `threshold` units of its middle.
struct ResponseFilter : Step {
  double threshold = 0;
  Vector lower_limits;
  Vector upper_limits;
  Vector inner_lows;
  Vector inner_highs;
  Vector units;

  /// A unit of zero means that the values have no spread.
  virtual Middle middle_of(const Context& context, Span present) const = 0;

  void learn(const Context& context, const Inputs& in) override {
    require(in.classes.empty(), "y must hold numbers, not class labels");
    const MatrixView y = in.y();
    lower_limits = upper_limits = inner_lows = inner_highs = units = Vector(y.cols, 0.0);
    Names flat;
    for (Index r = 0; r < y.cols; ++r) {
      Vector copy;
      const Span values = present_values(context, y, r, copy);
      require(!values.empty(), "y has only missing values in column ", r, " (counting from 0)");
      const auto [low, high, unit] = middle_of(context, values);
      const bool varies = unit > 0;
      if (!varies) flat.push_back(text(r));
      inner_lows[r] = low;
      inner_highs[r] = high;
      units[r] = unit;
      lower_limits[r] = varies ? std::max(low - threshold * unit, -kLargestValue) : -kLargestValue;
      upper_limits[r] = varies ? std::min(high + threshold * unit, kLargestValue) : kLargestValue;
    }
    if (!flat.empty()) {
      warn(context, text("the spread of y is zero in column ", joined(flat),
                         " (counting from 0), so only missing values are rejected there"));
    }
  }

  static double beyond_rounding(double spread, double size) {
    return spread > kLeastSpread * std::abs(size) ? spread : 0;
  }

  MatrixView responses(const Inputs& in) const {
    require(in.y().cols == std::ssize(units), "y has ", in.y().cols,
            " columns, but the filter was fitted on ", units.size());
    return in.y();
  }

  Matrix statistic(const Context& /*context*/, const Inputs& in) const {
    const MatrixView y = responses(in);
    Matrix out(y.rows, y.cols, std::numeric_limits<double>::infinity());
    for (Index i = 0; i < y.rows; ++i) {
      for (Index r = 0; r < y.cols; ++r) {
        if (!is_present(y[i][r])) continue;
        const double gap = std::max({inner_lows[r] - y[i][r], y[i][r] - inner_highs[r], 0.0});
        out[i][r] = units[r] > 0 ? gap / units[r] : 0;
      }
    }
    return out;
  }

  Indices mask(const Context& context, const Inputs& in) const {
    const MatrixView y = responses(in);
    Indices keep(y.rows, 1);
    for (Index r = 0; r < y.cols; ++r) {
      Vector copy;
      keep_within(context, column_span(y, r, copy), lower_limits[r], upper_limits[r], keep);
    }
    return keep;
  }

  template <class Method>
  static void declare(Declaration<Method>& m, const char* statistic_help) {
    m.info.several_responses = true;
    m.info.may_be_missing = {"X", "y"};
    m.needs("y",
            "Each column has its own limits, and a sample must pass them all. NaN and infinity "
            "are left out of the fit and rejected; their statistic is infinite. A column without "
            "spread gives a warning and rejects nothing else. The values of X are not read.");
    m.state("lower_limit", &Method::lower_limits, {"responses"}, "The least value that is kept.");
    m.state("upper_limit", &Method::upper_limits, {"responses"}, "The largest that is kept.");
    m.state("lower_origin", &Method::inner_lows, {"responses"},
            "The statistic of a lower value is measured from here.");
    m.state("upper_origin", &Method::inner_highs, {"responses"}, "And that of a higher from here.");
    m.state("scale", &Method::units, {"responses"},
            "The unit of the statistic; zero for a column without spread.");
    m.operation("statistic", &Method::statistic, {"samples", "responses"}, statistic_help)
        .inputs = {"y"};
    m.operation("mask", &Method::mask, {"samples"}, "Whether each sample is kept.").inputs = {"y"};
  }
};

struct Iqr final : ResponseFilter {
  Iqr() { threshold = 1.5; }

  Middle middle_of(const Context& /*context*/, Span present) const override {
    Vector values(present.begin(), present.end());
    const double low = quantile_in_place(values, 0.25);
    const double high = quantile_in_place(values, 0.75);
    return {low, high, beyond_rounding(high - low, high)};
  }
};

struct ZScore final : ResponseFilter {
  ZScore() { threshold = 3; }

  Middle middle_of(const Context& context, Span present) const override {
    const VectorOps ops(context);
    const double centre = ops.mean(present);
    const double variance =
        ops.squares_about(present, centre) / static_cast<double>(present.size());
    // The mean of a long constant column is not exact enough for the variance to tell.
    const bool varies = std::ranges::any_of(present, [&](double value) {
      return beyond_rounding(std::abs(value - present[0]), value) > 0;
    });
    return {centre, centre, varies ? std::sqrt(variance) : 0};
  }
};

struct Mad final : ResponseFilter {
  Mad() { threshold = 3.5; }

  Middle middle_of(const Context& /*context*/, Span present) const override {
    Vector values(present.begin(), present.end());
    const double centre = quantile_in_place(values, 0.5);
    for (double& value : values) value = std::abs(value - centre);
    const double deviation = kMadToDeviation * quantile_in_place(values, 0.5);
    return {centre, centre, beyond_rounding(deviation, centre)};
  }
};

struct Percentile final : ResponseFilter {
  double lower = 1;
  double upper = 99;

  Middle middle_of(const Context& /*context*/, Span present) const override {
    Vector values(present.begin(), present.end());
    require(lower < upper, "lower must be below upper; got ", lower, " and ", upper);
    const double low = quantile_in_place(values, lower / 100);
    const double high = quantile_in_place(values, upper / 100);
    return {low, high, beyond_rounding(high - low, high) > 0 ? 1.0 : 0.0};
  }
};

void declare_iqr(Declaration<Iqr> m) {
  m.describe("Rejects samples whose response is outside Tukey's fences.", "Tukey (1977)");
  m.parameter("threshold", &Iqr::threshold,
              "How far beyond the quartiles the fences are, in interquartile ranges.")
      .at_least(0);
  ResponseFilter::declare(m, "How far y is beyond the quartiles, in interquartile ranges.");
}

void declare_zscore(Declaration<ZScore> m) {
  m.describe(
      "Rejects samples whose response is far from the mean, in standard deviations (divisor n). "
      "No training z-score exceeds the root of n - 1, so a threshold of 3 rejects none of 10 "
      "samples.");
  m.parameter("threshold", &ZScore::threshold, "The largest z-score that is kept.").above(0);
  ResponseFilter::declare(m, "The absolute z-score.");
}

void declare_mad(Declaration<Mad> m) {
  m.describe(
      "Rejects samples whose response is far from the median, in units of 1.4826 median absolute "
      "deviations. Outliers do not widen these limits.",
      "Iglewicz and Hoaglin (1993)");
  m.parameter("threshold", &Mad::threshold, "The largest modified z-score that is kept.").above(0);
  ResponseFilter::declare(m, "The absolute modified z-score.");
}

void declare_percentile(Declaration<Percentile> m) {
  m.describe(
      "Keeps samples whose response is between two training percentiles, interpolated linearly. "
      "It trims a fixed share, whether or not there are outliers.");
  m.parameter("lower", &Percentile::lower, "The lower percentile.").between(0, 100);
  m.parameter("upper", &Percentile::upper, "The upper percentile.").between(0, 100);
  ResponseFilter::declare(m, "How far y is beyond the limits, in its own units.");
}

}  // namespace

void declare_response_limits(Registry& registry) {
  declare_iqr({registry, "filter_y_outlier_iqr", "IQRFilter", Kind::kFilter});
  declare_zscore({registry, "filter_y_outlier_zscore", "ZScoreFilter", Kind::kFilter});
  declare_mad({registry, "filter_y_outlier_mad", "MADFilter", Kind::kFilter});
  declare_percentile({registry, "filter_y_outlier_percentile", "PercentileFilter", Kind::kFilter});
}

}  // namespace overtone
