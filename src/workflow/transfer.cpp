#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "core/muted.h"
#include "core/parallel.h"
#include "core/real.h"
#include "workflow/calibration_parts.h"
#include "workflow/nested_folds.h"
#include "workflow/replicates.h"
#include "workflow/sample_folds.h"
#include "workflow/transfer_candidates.h"

namespace overtone {
namespace {

constexpr Index kFewestShared = 5;
constexpr Index kMostSamples = 500;
constexpr Index kFolds = 10;

/// The shared samples, on the first instrument's axis.
struct Shared {
  const Calibration& model;
  MatrixView primary;
  MatrixView secondary;
  /// The model's predictions on its own instrument.
  Vector wanted;

  Standardisation fit(const Context& context, const TransferMethod& method,
                      const Indices& rows) const {
    return method.fit(context, take_rows(secondary, rows), take_rows(primary, rows));
  }
  Vector predict(const Context& context, const Standardisation& map) const {
    return model.predict(context, map.apply(context, secondary));
  }
};

/// For each split: a row for each test row, and a column for each method with each correction.
std::vector<Matrix> try_all(const Context& context, const Shared& shared, const FoldPlan& plan,
                            const std::vector<TransferMethod>& methods) {
  std::vector<Matrix> curves;
  for (Index s = 0; s + 1 < plan.size(); ++s)
    curves.emplace_back(plan.test_count(s), std::ssize(methods) * std::ssize(kCorrections));
  const Muted muted(context);
  for (std::size_t m = 0; m < methods.size(); ++m) {
    context.progress("transferring", static_cast<double>(m) / real(std::ssize(methods)));
    parallel_for(context, std::ssize(curves), [&](Index s) {
      const Indices train = plan.train_rows(s);
      const Vector values =
          shared.predict(muted.context(), shared.fit(muted.context(), methods[m], train));
      for (std::size_t kind = 0; kind < kCorrections.size(); ++kind) {
        const TransferCorrection correction(kind, values, shared.wanted, train);
        for (Index i = 0; const Index row : plan.test_rows(s))
          curves[s][i++][m * kCorrections.size() + kind] = correction(values[row]);
      }
    });
  }
  context.progress("transferring", 1);
  return curves;
}

/// Of each sample, after the offset that the other folds give.
Vector held_out_remoteness(const Context& context, const Shared& shared, const Indices& fold_ids) {
  const FoldPlan folds = FoldPlan::from_ids(fold_ids);
  const Domain& domain = shared.model.parts().domain;
  Vector sizes(folds.rows());
  for (Index fold = 0; fold < folds.size(); ++fold) {
    const Indices& rows = folds.folds()[fold];
    const Distances own =
        domain.distances(context, shared.fit(context, {"offset"}, folds.train_rows(fold))
                                      .apply(context, take_rows(shared.secondary, rows)));
    for (std::size_t i = 0; i < rows.size(); ++i)
      sizes[rows[i]] = domain.remoteness(own.t2[i], own.q[i]);
  }
  return sizes;
}

/// Few samples easily favour a flexible candidate by chance, so any that is more than a shift must
/// win by a standard error. Returns the candidates, the preferred one first.
Indices ranking(const std::vector<TransferMethod>& methods, Span squares, double samples) {
  Vector scores(squares.begin(), squares.end());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const bool shift =
        methods[i / kCorrections.size()].parameters.names().empty() && i % kCorrections.size() < 2;
    if (!shift) scores[i] *= std::pow(1 + 1 / std::sqrt(2 * samples), 2);
  }
  return ascending_order(scores);
}

List describe(const std::vector<TransferMethod>& methods, const Indices& order, Span rmse) {
  List out;
  for (const Index i : order) {
    out.emplace_back(Record{{"method", methods[i / kCorrections.size()].line()},
                            {"correction", kCorrections[i % kCorrections.size()]},
                            {"rmsecv", rmse[i]}});
  }
  return out;
}

Names reservations(const Context& context, const Shared& shared, double error, double own_error) {
  Names notes;
  const Indices inside = shared.model.assess(context, shared.primary).in_domain;
  const Index outside = std::ranges::count(inside, 0);
  if (2 * outside > std::ssize(inside)) {
    notes.push_back(text(outside, " of the ", inside.size(),
                         " shared samples are outside the model's domain on its own instrument. "
                         "Check that the two sets of spectra are not swapped."));
  }
  const double spread = standard_deviation(shared.wanted);
  if (error > own_error && error > 0.7 * spread) {
    notes.emplace_back(
        "The transfer hardly follows the differences between the shared samples. Check that they "
        "are paired rightly, and that they span the range of the response.");
  }
  return notes;
}

}  // namespace

TransferredCalibration transfer(const Context& context, const Calibration& model,
                                const Inputs& inputs, const Measurement& measurement) {
  const Index n = inputs.X().rows;
  const MatrixView primary = inputs.get("primary");
  require(primary.rows == n, "the first instrument has ", primary.rows, " samples and the second ",
          n, "; they must be the same ones");
  require(n <= kMostSamples, "a transfer takes at most ", kMostSamples, " shared samples; got ", n);
  check_inputs(context, inputs, true);
  TransferredCalibration::Parts parts{model, inputs.X().cols, measurement};
  const Matrix secondary = parts.on_primary_axis(context, inputs.X());
  const Shared shared{model, primary, secondary, model.predict(context, primary)};

  // A map can learn a sample by heart, and another scan of it would then vouch for the map.
  const Units given(inputs);
  const Indices clusters = scan_clusters(context, primary, given.of_row, 3);
  const Vector groups(clusters.begin(), clusters.end());
  const SampleFolds samples(context, Inputs(inputs).set("y", shared.wanted).set("groups", groups));
  const Units& units = samples.units();
  require(units.count() >= kFewestShared, "a transfer needs at least ", kFewestShared,
          " different shared samples, not counting repeated scans; got ", units.count());
  const NestedFolds folds(samples.stratified(std::min(kFolds, units.count()), context.seed),
                          INFINITY);
  Index fewest = n;
  for (Index s = 0; s < folds.plan().size(); ++s)
    fewest = std::min(fewest, folds.plan().train_count(s));
  const std::vector<TransferMethod> methods = transfer_methods(fewest, primary.cols);
  const std::vector<Matrix> curves = try_all(context, shared, folds.plan(), methods);
  const Trial trial = folds.try_settings(curves, shared.wanted);
  Vector held_out(n);
  for (Index fold = 0; fold < trial.inner.rows(); ++fold) {
    const Index chosen = ranking(methods, trial.inner.row(fold), real(units.count()))[0];
    const Matrix& own = curves[std::ssize(curves) - trial.inner.rows() + fold];
    for (Index i = 0; const Index row : folds.plan().folds()[fold])
      held_out[row] = own[i++][chosen];
  }

  Vector rmse;
  for (const double squares : trial.curves.row(0)) rmse.push_back(std::sqrt(squares / real(n)));
  const Indices order = ranking(methods, trial.curves.row(0), real(units.count()));
  const Index best = order[0];
  const Indices all = index_range(0, n);
  const Muted muted(context);
  parts.standardisation = shared.fit(muted.context(), methods[best / kCorrections.size()], all);
  const TransferCorrection correction(best % kCorrections.size(),
                                      shared.predict(context, parts.standardisation), shared.wanted,
                                      all);
  parts.slope = correction.slope;
  parts.bias = correction.bias;
  parts.domain_offset = shared.fit(context, {"offset"}, all).offset;

  Vector errors;
  for (const Index i : all) errors.push_back(std::abs(held_out[i] - shared.wanted[i]));
  parts.errors = HeldOutSizes::of(errors, units.independent_count(errors));
  const Vector remoteness = held_out_remoteness(context, shared, folds.fold_ids());
  parts.remoteness = HeldOutSizes::of(remoteness, units.independent_count(remoteness));

  const double error = root_mean_square(errors);
  const auto own_error = model.summary().at("expected_rmse").as<double>();
  Names notes = reservations(context, shared, error, own_error);
  if (code_count(clusters) < given.count()) {
    notes.push_back(text("The ", n, " shared spectra look like scans of ", code_count(clusters),
                         " samples, and were validated as such."));
  }
  for (const std::string& note : notes) context.warn(note);
  parts.summary = {{"expected_rmse", std::hypot(own_error, error)},
                   {"transfer_rmse", error},
                   {"untransferred_rmse", rmse[0]},
                   {"candidates", describe(methods, order, rmse)},
                   {"wanted", shared.wanted},
                   {"held_out", held_out},
                   {"fold_ids", folds.fold_ids()},
                   {"seed", static_cast<Index>(context.seed)},
                   {"notes", notes}};
  return TransferredCalibration(std::move(parts));
}

}  // namespace overtone
