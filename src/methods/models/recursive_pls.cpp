#include <algorithm>
#include <cmath>

#include "backend/row_sums.h"
#include "core/checks.h"
#include "core/real.h"
#include "engine/linalg.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

Matrix side_by_side(MatrixView left, MatrixView right) {
  Matrix out = Matrix::unset(left.rows, left.cols + right.cols);
  for (Index i = 0; i < out.rows(); ++i)
    std::ranges::copy(right.row(i), std::ranges::copy(left.row(i), out[i]).out);
  return out;
}

/// The rows of `above`, times a factor, and then those of `below`.
Matrix weighted_stack(MatrixView above, double factor, MatrixView below) {
  Matrix out = Matrix::unset(above.rows + below.rows, below.cols);
  for (Index i = 0; i < above.rows; ++i)
    VectorOps({}).shift_and_scale(above.row(i), 0, factor, out[i]);
  for (Index i = 0; i < below.rows; ++i) std::ranges::copy(below.row(i), out[above.rows + i]);
  return out;
}

/// The cross-products are kept as rows that have them, which are never many more than the columns
/// and keep twice the digits.
struct RecursivePls final : PlsStep {
  double forgetting = 1;
  std::optional<Index> window;
  Index seen = 0;
  double weight = 0;
  Vector mean;
  Matrix rows;

  void learn(const Context& context, const Inputs& in) override {
    learn_more(RecursivePls(), context, in);
  }

  void learn_more(const RecursivePls& earlier, const Context& context, const Inputs& in) {
    check_finite(context, in.X(), "X");
    const Index p = in.X().cols;
    const Index width = p + in.y().cols;
    if (earlier.seen > 0) {
      require(earlier.rows.cols() == width, "y has ", width - p, " response(s), but earlier had ",
              earlier.rows.cols() - p);
      require(earlier.window.has_value() == window.has_value(),
              "window cannot be set or unset between calls of partial_fit");
    }
    seen = earlier.seen + in.X().rows;
    const Index kept = std::min(in.X().rows, window.value_or(seen));
    const Index first = in.X().rows - kept;
    const Matrix fresh = side_by_side(in.X().row_range(first, kept), in.y().row_range(first, kept));
    if (window) {
      const Index old = std::min(earlier.rows.rows(), *window - kept);
      rows =
          weighted_stack(earlier.rows.view().row_range(earlier.rows.rows() - old, old), 1, fresh);
      refit(context, summarise(context, rows), p);
    } else {
      merge(context, earlier, summarise(context, fresh));
      refit(context, rows, p);
    }
  }

  /// Sets the mean and the weight of these rows, and returns them centred and weighted by age.
  Matrix summarise(const Context& context, MatrixView table) {
    Vector weights;
    for (Index age = table.rows - 1; age >= 0; --age)
      weights.push_back(std::pow(forgetting, real(age)));
    CentredTable own = centre_table(context, table, weights, Scaling::kNone);
    mean = std::move(own.mean);
    weight = own.weight;
    return std::move(own.values);
  }

  void merge(const Context& context, const RecursivePls& earlier, Matrix fresh) {
    rows = std::move(fresh);
    if (earlier.seen > 0) {
      const double fading = std::pow(forgetting, real(rows.rows()));
      const double old = fading * earlier.weight;
      // The distance between the two means adds a row. A single new sample adds nothing else.
      Matrix shift(1, rows.cols());
      for (Index j = 0; j < rows.cols(); ++j) {
        const double gap = mean[j] - earlier.mean[j];
        shift[0][j] = gap * std::sqrt(old * weight / (old + weight));
        mean[j] = earlier.mean[j] + gap * weight / (old + weight);
      }
      weight += old;
      rows = weighted_stack(earlier.rows, std::sqrt(fading),
                            rows.rows() > 1 ? weighted_stack(rows, 1, shift) : shift);
    }
    if (rows.rows() > 3 * rows.cols()) rows = qr(context, rows).r;
  }

  void refit(const Context& context, MatrixView centred_rows, Index p) {
    const Index samples = std::min(seen, window.value_or(seen));
    const auto part = [&](Index first, Index count) {
      CentredTable table = centred_as_given(Matrix(centred_rows.column_range(first, count)),
                                            copy_of(Span(mean).subspan(first, count)), weight,
                                            degrees_of_freedom(weight, real(samples)));
      table.rows = samples;
      return table;
    };
    CentredData data{part(0, p), part(p, centred_rows.cols - p)};
    for (Index r = 0; r < data.y.values.cols(); ++r) {
      if (data.y.squares[r] <= kNoiseFloor * data.y.magnitude(r)) data.y.scale[r] = 0;
    }
    PlsLoop loop(context, data);
    loop.run(std::ranges::max(data.y.scale) > 0 ? asked_components() : 0,
             [&] { return loop.pls_weights(); });
    finish_fit(context, loop.fit(), {nullptr, samples, p});
  }

  void finish_loading() override {
    require(seen > 0 && weight > 0 && rows.cols() == n_features() + coefficients().rows(),
            "the summary of earlier samples does not fit the model");
  }
};

}  // namespace

void declare_recursive_pls(Registry& registry) {
  Declaration<RecursivePls> m(registry, "recursive_pls", "RecursivePLS", Kind::kRegressor);
  m.describe(
      "Recursive PLS, which partial_fit updates with each new sample or batch. Old samples fade, "
      "or leave a window. The model holds up to three times as many rows as channels, or the "
      "window, and training spectra can be recovered from those.",
      "Helland, Berntsen, Borgen and Martens (1992); Dayal and MacGregor (1997); Qin (1998)");
  m.info.example = {{"n_components", 5}, {"forgetting", 0.99}};
  PlsStep::declare_response(m, true);
  PlsStep::declare_components(m);
  m.parameter("forgetting", &RecursivePls::forgetting,
              "Each new sample multiplies the weights of all earlier ones by this.")
      .above_and_at_most(0, 1);
  m.parameter("window", &RecursivePls::window, "Use only so many of the latest samples.")
      .at_least(2);
  PlsStep::declare_model(m);
  m.info.minimum_samples = 1;
  m.learns_more(&RecursivePls::learn_more);
  m.state("n_samples_seen", &RecursivePls::seen, {}, "Over all calls.");
  m.state("total_weight", &RecursivePls::weight, {}, "Of the samples that still count.");
  m.state("summary_mean", &RecursivePls::mean, {"columns"}, "Of the channels, then the responses.");
  m.state("summary", &RecursivePls::rows, {"rows", "columns"},
          "Rows with the centred cross-products of those columns; with a window, its samples.");
}

}  // namespace overtone
