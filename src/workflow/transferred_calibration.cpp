#include <cmath>

#include "core/axis.h"
#include "core/checks.h"
#include "engine/rows.h"
#include "overtone/model_file.h"
#include "workflow/calibration_parts.h"
#include "workflow/measurement.h"
#include "workflow/stored_version.h"
#include "workflow/transfer_parts.h"

namespace overtone {
namespace {

constexpr Index kTransferVersion = 1;

using Parts = TransferredCalibration::Parts;

Vector corrected(const Context& context, const Parts& parts, MatrixView aligned) {
  Vector values = parts.primary.predict(context, parts.standardisation.apply(context, aligned));
  for (double& value : values) value = parts.slope * value + parts.bias;
  return values;
}

}  // namespace

Matrix Standardisation::apply(const Context& context, MatrixView spectra) const {
  if (step) return step->apply("transform", context, Inputs(spectra)).take_matrix();
  const VectorOps ops(context);
  return map_rows(context, spectra.rows, spectra.cols, spectra.cols, [&](Index i, double* out) {
    std::ranges::copy(spectra.row(i), out);
    ops.add(1, offset, out);
  });
}

Matrix Parts::on_primary_axis(const Context& context, MatrixView spectra) const {
  require(spectra.cols == n_features, "the spectra have ", spectra.cols,
          " channels, but the model has ", n_features);
  check_finite(context, spectra, "X");
  const bool placed =
      !measurement.wavelengths.empty() && !primary.measurement().wavelengths.empty();
  require(placed || n_features == primary.n_features(), "the second instrument has ", n_features,
          " channels and the first ", primary.n_features(), "; that needs the wavelengths of both");
  std::optional<Matrix> resampled = primary.conform(context, spectra, measurement, placed);
  return resampled ? std::move(*resampled) : Matrix(spectra);
}

TransferredCalibration::TransferredCalibration(Parts parts)
    : parts_(std::make_shared<Parts>(std::move(parts))) {}

Index TransferredCalibration::n_features() const { return parts_->n_features; }
const Measurement& TransferredCalibration::measurement() const { return parts_->measurement; }
const Calibration& TransferredCalibration::primary() const { return parts_->primary; }
const Record& TransferredCalibration::summary() const { return parts_->summary; }

std::optional<Matrix> TransferredCalibration::conform(const Context& context, MatrixView spectra,
                                                      const Measurement& given,
                                                      bool resample) const {
  return conform_to(context, measurement(), spectra, given, resample);
}

Vector TransferredCalibration::predict(const Context& context, MatrixView spectra) const {
  return corrected(context, *parts_, parts_->on_primary_axis(context, spectra));
}

Assessment TransferredCalibration::assess(const Context& context, MatrixView spectra,
                                          double level) const {
  check_level(level);
  const Matrix aligned = parts_->on_primary_axis(context, spectra);
  const Calibration::Parts& first = primary().parts();
  return first.assess(corrected(context, *parts_, aligned),
                      first.domain.distances(
                          context, Standardisation{parts_->domain_offset}.apply(context, aligned)),
                      level, parts_->errors.limit(level, 1), parts_->remoteness.limit(level, 2));
}

Value TransferredCalibration::store() const {
  const Standardisation& map = parts_->standardisation;
  Record out{{"version", kTransferVersion}, {"n_features", n_features()}};
  store_measurement(measurement(), out);
  out.set("primary", primary().store());
  out.set("offset", map.offset.empty() ? Value() : Value(map.offset));
  out.set("step", map.step ? map.step->store() : Value());
  out.set("slope", parts_->slope);
  out.set("bias", parts_->bias);
  out.set("domain_offset", parts_->domain_offset);
  out.set("errors", parts_->errors.store());
  out.set("remoteness", parts_->remoteness.store());
  out.set("summary", summary());
  out.set("metadata", metadata);
  return out;
}

TransferredCalibration TransferredCalibration::restore(const Value& stored) {
  const Record& record = stored.record();
  stored_version(record, "transferred calibration", kTransferVersion);
  Parts parts{Calibration::restore(record.at("primary"))};
  record.at("n_features").read(parts.n_features);
  ShapeChecker shapes;
  shapes.check("n_features", {"features"}, {parts.n_features});
  shapes.check("primary", {"primary features"}, {parts.primary.n_features()});
  parts.measurement = restore_measurement(record, shapes);
  if (!record.at("offset").is_none())
    shapes.read(record, "offset", {"primary features"}, parts.standardisation.offset);
  if (!record.at("step").is_none()) parts.standardisation.step = restore_step(record.at("step"));
  shapes.read(record, "slope", {}, parts.slope);
  shapes.read(record, "bias", {}, parts.bias);
  shapes.read(record, "domain_offset", {"primary features"}, parts.domain_offset);
  parts.errors = HeldOutSizes::restore(record.at("errors"), shapes);
  parts.remoteness = HeldOutSizes::restore(record.at("remoteness"), shapes);
  parts.summary = record.at("summary").record();
  TransferredCalibration model(std::move(parts));
  model.metadata = record.at("metadata").record();
  return model;
}

void TransferredCalibration::save(const std::filesystem::path& path) const {
  write_model(path, model_root("transferred calibration", store()));
}

TransferredCalibration TransferredCalibration::load(const std::filesystem::path& path) {
  return restore(model_content(read_model(path), "transferred calibration"));
}

}  // namespace overtone
