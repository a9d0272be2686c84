#include <cmath>

#include "overtone/model_file.h"
#include "workflow/calibration_parts.h"
#include "workflow/measurement.h"
#include "workflow/stored_version.h"

namespace overtone {
namespace {

constexpr Index kCalibrationVersion = 2;

}  // namespace

Calibration::Calibration(Parts parts) : parts_(std::make_shared<Parts>(std::move(parts))) {}

Index Calibration::n_features() const { return parts_->n_features; }
const Measurement& Calibration::measurement() const { return parts_->measurement; }
const Record& Calibration::summary() const { return parts_->summary; }

std::optional<Matrix> Calibration::conform(const Context& context, MatrixView spectra,
                                           const Measurement& given, bool resample) const {
  return conform_to(context, measurement(), spectra, given, resample);
}

Vector Calibration::predict(const Context& context, MatrixView spectra) const {
  return parts_->nonlinear.predict(
      context, spectra, column_of(parts_->branches.predict(context, spectra, n_features()), 0));
}

Assessment Calibration::assess(const Context& context, MatrixView spectra, double level) const {
  check_level(level);
  Vector values = predict(context, spectra);
  return parts_->assess(std::move(values), parts_->domain.distances(context, spectra), level);
}

Assessment Calibration::Parts::assess(Vector values, Distances distances, double level,
                                      double other_reach, double least_limit) const {
  const double limit = std::max(domain.limit(level), least_limit);
  // Kernel and local models level off beyond the responses that they know.
  const Vector& known = nonlinear.references;
  const double lowest = known.empty() ? -INFINITY : std::ranges::min(known);
  const double highest = known.empty() ? INFINITY : std::ranges::max(known);
  const double reach = errors.limit(level, 1);
  Assessment out{
      .value = std::move(values), .t2_limit = domain.t2_at(limit), .q_limit = domain.q_at(limit)};
  for (std::size_t i = 0; i < out.value.size(); ++i) {
    const double half = std::hypot(reach * domain.error_factor(distances.t2[i]), other_reach);
    out.lower.push_back(out.value[i] - half);
    out.upper.push_back(out.value[i] + half);
    const bool familiar = domain.remoteness(distances.t2[i], distances.q[i]) <= limit;
    out.in_domain.push_back(familiar && out.upper[i] >= lowest && out.lower[i] <= highest ? 1 : 0);
  }
  out.t2 = std::move(distances.t2);
  out.q = std::move(distances.q);
  return out;
}

Value Calibration::store() const {
  Record out{{"version", kCalibrationVersion}, {"n_features", n_features()}};
  store_measurement(measurement(), out);
  out.set("branches", parts_->branches.store(measurement().wavelengths, n_features()));
  out.set("intercept", parts_->branches.intercepts[0]);
  out.set("nonlinear", parts_->nonlinear.store());
  out.set("domain", parts_->domain.store());
  out.set("errors", parts_->errors.store());
  out.set("summary", summary());
  out.set("metadata", metadata);
  return out;
}

Calibration Calibration::restore(const Value& stored) {
  const Record& record = stored.record();
  const Index version = stored_version(record, "calibration", kCalibrationVersion);
  Parts parts;
  record.at("n_features").read(parts.n_features);
  parts.summary = record.at("summary").record();
  if (version == 1) {
    parts.summary.set("candidates", std::ssize(parts.summary.at("recipes").list()));
    parts.summary.set("preprocess", List());
    parts.summary.set("left_out", Indices());
    parts.summary.set("linear_only", true);
    parts.summary.set("linear_rmse", parts.summary.at("expected_rmse"));
    parts.summary.set("nonlinear_recipes", List());
    parts.summary.set("nonlinear_limit", "");
  }
  ShapeChecker shapes;
  shapes.check("n_features", {"features"}, {parts.n_features});
  parts.measurement = restore_measurement(record, shapes);
  parts.domain = Domain::restore(record.at("domain").record(), shapes);
  parts.errors = HeldOutSizes::restore(record.at("errors"), shapes);
  parts.branches =
      Branches::restore(record.at("branches").list(), {record.at("intercept").as<double>()},
                        parts.measurement.wavelengths, parts.n_features);
  if (version > 1)
    parts.nonlinear = NonlinearModel::restore(record.at("nonlinear"), parts.n_features);
  Calibration calibration(std::move(parts));
  calibration.metadata = record.at("metadata").record();
  return calibration;
}

void Calibration::save(const std::filesystem::path& path) const {
  write_model(path, model_root("calibration", store()));
}

Calibration Calibration::load(const std::filesystem::path& path) {
  return restore(model_content(read_model(path), "calibration"));
}

}  // namespace overtone
