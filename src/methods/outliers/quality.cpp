#include <algorithm>
#include <array>
#include <cmath>

#include "core/declaration.h"
#include "engine/ranges.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr std::array kRules{"check_inf",    "max_nan_ratio", "max_zero_ratio",
                            "min_variance", "min_value",     "max_value"};
constexpr Index kRuleCount = kRules.size();

struct Quality final : Step {
  double max_nan_ratio = 0.1;
  double max_zero_ratio = 0.5;
  double min_variance = 1e-8;
  std::optional<double> min_value;
  std::optional<double> max_value;
  bool check_inf = true;
  Names rules;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {
    if (min_value && max_value) {
      require(*min_value <= *max_value, "min_value must be at most max_value; got ", *min_value,
              " and ", *max_value);
    }
    rules.assign(kRules.begin(), kRules.end());
  }

  std::array<bool, kRuleCount> failed_rules(const Context& context, Span row) const {
    const VectorOps ops(context);
    const auto width = static_cast<double>(row.size());
    double centre = ops.mean(row);
    bool infinite = false;
    Vector present;
    // A finite mean shows that every value is finite.
    if (!std::isfinite(centre)) {
      present.assign(row.begin(), row.end());
      std::erase_if(present, [](double value) { return std::isnan(value); });
      infinite = std::ranges::any_of(present, [](double value) { return std::isinf(value); });
      row = present;
      centre = ops.mean(row);
    }
    const auto count = static_cast<double>(row.size());
    const double variance = row.empty() ? 0 : ops.squares_about(row, centre) / count;
    const auto within = [&](double low, double high) {
      return static_cast<double>(count_within(context, row, low, high));
    };
    return {check_inf && infinite,
            (width - count) / width > max_nan_ratio,
            within(0, 0) / width > max_zero_ratio,
            variance < min_variance,
            min_value && within(*min_value, INFINITY) < count,
            max_value && within(-INFINITY, *max_value) < count};
  }

  Matrix verdicts(const Context& context, MatrixView x) const {
    return map_rows(context, x.rows, kRuleCount, x.cols, [&](Index i, double* out) {
      std::ranges::copy(failed_rules(context, x.row(i)), out);
    });
  }

  IntegerArray failures(const Context& context, const Inputs& in) const {
    const Matrix failed = verdicts(context, in.X());
    return {{failed.rows(), kRuleCount}, Indices(failed.data(), failed.data() + failed.size())};
  }

  Indices statistic(const Context& context, const Inputs& in) const {
    const Matrix failed = verdicts(context, in.X());
    Indices counts(failed.rows());
    for (Index i = 0; i < failed.rows(); ++i) counts[i] = std::ranges::count(failed.row(i), 1.0);
    return counts;
  }

  Indices mask(const Context& context, const Inputs& in) const {
    Indices keep = statistic(context, in);
    for (Index& entry : keep) entry = entry == 0 ? 1 : 0;
    return keep;
  }
};

}  // namespace

void declare_quality(Registry& registry) {
  Declaration<Quality> m(registry, "filter_quality", "QualityFilter", Kind::kFilter);
  m.describe(
      "Screens raw spectra by fixed rules, and takes NaN and infinity. A value on a limit passes. "
      "Later steps refuse NaN, so set max_nan_ratio to 0 to drop every spectrum that has one.");
  m.info.learns = false;
  m.info.may_be_missing = {"X"};
  m.info.example = {{"max_nan_ratio", 0.0}, {"max_value", 5.0}};
  m.parameter("max_nan_ratio", &Quality::max_nan_ratio, "The share of channels that may be NaN.")
      .between(0, 1);
  m.parameter("max_zero_ratio", &Quality::max_zero_ratio,
              "The share of channels that may be exactly zero.")
      .between(0, 1);
  m.parameter("min_variance", &Quality::min_variance,
              "The least variance of the values that are not NaN, with their count as divisor. It "
              "is zero if there are none, and a spectrum with an infinity passes.")
      .at_least(0);
  m.parameter("min_value", &Quality::min_value, "No value may be lower.");
  m.parameter("max_value", &Quality::max_value, "No value may be higher, as when saturated.");
  m.parameter("check_inf", &Quality::check_inf, "Reject a spectrum with an infinite value.");
  m.state("rules", &Quality::rules, {}, "The parameter behind each column of `failures`.");
  m.operation("statistic", &Quality::statistic, {"samples"}, "How many rules each sample fails.");
  m.operation("mask", &Quality::mask, {"samples"}, "Whether each sample passes every rule.");
  m.operation("failures", &Quality::failures, {"samples", "rules"},
              "1 where a sample fails a rule, in the order of `rules_`, and otherwise 0.");
}

}  // namespace overtone
