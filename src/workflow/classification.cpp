#include "core/parallel.h"
#include "overtone/model_file.h"
#include "workflow/classification_parts.h"
#include "workflow/measurement.h"
#include "workflow/stored_version.h"

namespace overtone {
namespace {

constexpr Index kClassificationVersion = 1;

/// Returns each spectrum's squared distance from the nearest class.
Vector judge(const Context& context, const Classification::Parts& parts, MatrixView spectra,
             Matrix& probabilities) {
  const Matrix outputs = parts.branches.predict(context, spectra, parts.n_features);
  probabilities = Matrix::unset(outputs.rows(), outputs.cols());
  Vector distances(outputs.rows());
  parallel_ranges(context, outputs.rows(), 256, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i)
      distances[i] = parts.rule.judge(outputs.row(i), probabilities[i]);
  });
  return distances;
}

}  // namespace

Classification::Classification(Parts parts) : parts_(std::make_shared<Parts>(std::move(parts))) {}

Index Classification::n_features() const { return parts_->n_features; }
const Names& Classification::classes() const { return parts_->classes; }
const Measurement& Classification::measurement() const { return parts_->measurement; }
const Record& Classification::summary() const { return parts_->summary; }

std::optional<Matrix> Classification::conform(const Context& context, MatrixView spectra,
                                              const Measurement& given, bool resample) const {
  return conform_to(context, measurement(), spectra, given, resample);
}

Matrix Classification::probabilities(const Context& context, MatrixView spectra) const {
  Matrix out;
  judge(context, *parts_, spectra, out);
  return out;
}

ClassAssessment Classification::assess(const Context& context, MatrixView spectra,
                                       double level) const {
  check_level(level);
  ClassAssessment out;
  const Vector nearest = judge(context, *parts_, spectra, out.probabilities);
  const Distances distances = parts_->domain.distances(context, spectra);
  const double limit = std::max(parts_->remoteness.limit(level, 2), 1e-9);
  for (Index i = 0; i < spectra.rows; ++i) {
    out.label.push_back(argmax(out.probabilities.row(i)));
    out.remoteness.push_back(parts_->remoteness_of(distances.t2[i], distances.q[i], nearest[i]) /
                             limit);
    out.none_of_these.push_back(out.remoteness.back() <= 1 ? 0 : 1);
  }
  return out;
}

Value Classification::store() const {
  Record out{
      {"version", kClassificationVersion}, {"n_features", n_features()}, {"classes", classes()}};
  store_measurement(measurement(), out);
  out.set("branches", parts_->branches.store(measurement().wavelengths, n_features()));
  out.set("intercepts", parts_->branches.intercepts);
  out.set("rule", parts_->rule.store());
  out.set("domain", parts_->domain.store());
  out.set("distance_unit", parts_->distance_unit);
  out.set("remoteness", parts_->remoteness.store());
  out.set("summary", summary());
  out.set("metadata", metadata);
  return out;
}

Classification Classification::restore(const Value& stored) {
  const Record& record = stored.record();
  stored_version(record, "classification", kClassificationVersion);
  Parts parts;
  record.at("n_features").read(parts.n_features);
  record.at("classes").read(parts.classes);
  require(parts.classes.size() >= 2, "a classification needs two classes");
  parts.summary = record.at("summary").record();
  ShapeChecker shapes;
  shapes.check("n_features", {"features"}, {parts.n_features});
  shapes.check("classes", {"classes"}, {std::ssize(parts.classes)});
  parts.measurement = restore_measurement(record, shapes);
  parts.rule = ClassRule::restore(record.at("rule").record(), shapes);
  parts.domain = Domain::restore(record.at("domain").record(), shapes);
  shapes.read(record, "distance_unit", {}, parts.distance_unit);
  parts.remoteness = HeldOutSizes::restore(record.at("remoteness"), shapes);
  Vector intercepts;
  shapes.read(record, "intercepts", {"classes"}, intercepts);
  parts.branches = Branches::restore(record.at("branches").list(), std::move(intercepts),
                                     parts.measurement.wavelengths, parts.n_features);
  Classification model(std::move(parts));
  model.metadata = record.at("metadata").record();
  return model;
}

void Classification::save(const std::filesystem::path& path) const {
  write_model(path, model_root("classification", store()));
}

Classification Classification::load(const std::filesystem::path& path) {
  return restore(model_content(read_model(path), "classification"));
}

}  // namespace overtone
