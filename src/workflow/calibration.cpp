#include <algorithm>

#include "core/axis.h"
#include "core/checks.h"
#include "engine/rows.h"
#include "overtone/model_file.h"
#include "workflow/calibration_parts.h"

namespace overtone {
namespace {

constexpr Index kCalibrationVersion = 2;

void check_same(const char* what, const std::string& stored, const std::string& given) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  require(stored.empty() || given.empty() || std::ranges::equal(stored, given, {}, lower, lower),
          "the model's ", what, " is '", stored, "', but that of the spectra is '", given, "'");
}

Branch restore_branch(const Record& stored, Index version) {
  Branch branch{.coefficients = stored.at("coefficients").as<Vector>()};
  for (const Value& step : stored.at("steps").list()) branch.steps.add(restore_step(step));
  branch.line = version > 1 ? stored.at("line").as<std::string>() : branch.steps.line();
  return branch;
}

void check_width(const Branch& branch, Index width) {
  require(std::ssize(branch.coefficients) == width, "a branch has ", branch.coefficients.size(),
          " coefficients for ", width, " channels");
}

/// Where a branch's coefficients lie: on the model's axis, or else among its channels, counted from
/// zero. Empty if its steps give something other than channels.
Vector branch_axis(const Branch& branch, const Calibration::Parts& parts) {
  const Indices places = index_range(0, parts.n_features);
  const Vector& axis = parts.measurement.wavelengths;
  return branch.steps.output_axis(axis.empty() ? Vector(places.begin(), places.end()) : axis);
}

}  // namespace

Calibration::Calibration(Parts parts) : parts_(std::make_shared<Parts>(std::move(parts))) {}

Index Calibration::n_features() const { return parts_->n_features; }
const Measurement& Calibration::measurement() const { return parts_->measurement; }
const Record& Calibration::summary() const { return parts_->summary; }

std::optional<Matrix> Calibration::conform(const Context& context, MatrixView spectra,
                                           const Measurement& given, bool resample) const {
  const Measurement& own = measurement();
  check_same("axis unit", own.axis_unit, given.axis_unit);
  check_same("signal", own.signal, given.signal);
  if (own.wavelengths.empty() || given.wavelengths.empty()) {
    require(!resample, "resampling needs the wavelengths of both the model and the spectra");
    return std::nullopt;
  }
  check_axis(given.wavelengths, spectra.cols);
  const auto difference = axis_difference(own.wavelengths, given.wavelengths);
  if (!difference) return std::nullopt;
  require(resample, "the axis is not the model's; ", *difference,
          ". If it is in the model's units and covers its range, ask to resample");
  check_finite(context, spectra, "X");
  return apply_rows(context, interpolation(given.wavelengths, own.wavelengths), spectra);
}

Vector Calibration::predict(const Context& context, MatrixView spectra) const {
  require(spectra.cols == n_features(), "the spectra have ", spectra.cols,
          " channels, but the model has ", n_features());
  check_finite(context, spectra, "X");
  const VectorOps ops(context);
  Vector values(spectra.rows, parts_->intercept);
  Vector shares(spectra.rows);
  for (const Branch& branch : parts_->branches) {
    branch.steps.transform_blocks(context, spectra, [&](Index first, MatrixView seen) {
      check_width(branch, seen.cols);
      for (Index i = 0; i < seen.rows; ++i)
        shares[first + i] = ops.dot(seen.row(i), branch.coefficients);
    });
    ops.add(1, shares, values.data());
  }
  return values;
}

Assessment Calibration::assess(const Context& context, MatrixView spectra, double level) const {
  require(level > 0 && level < 1, "level must be between 0 and 1, such as 0.95; got ", level);
  const Domain& domain = parts_->domain;
  const double limit = domain.limit(level);
  const double reach = parts_->errors.limit(level, 1);
  Assessment out{.value = predict(context, spectra),
                 .t2_limit = domain.t2_at(limit),
                 .q_limit = domain.q_at(limit)};
  Distances distances = domain.distances(context, spectra);
  for (Index i = 0; i < spectra.rows; ++i) {
    const double half = reach * domain.error_factor(distances.t2[i]);
    out.lower.push_back(out.value[i] - half);
    out.upper.push_back(out.value[i] + half);
    out.in_domain.push_back(domain.remoteness(distances.t2[i], distances.q[i]) <= limit ? 1 : 0);
  }
  out.t2 = std::move(distances.t2);
  out.q = std::move(distances.q);
  return out;
}

Value Calibration::store() const {
  List branches;
  for (const Branch& branch : parts_->branches) {
    List steps;
    for (const auto& step : branch.steps.steps()) steps.push_back(step->store());
    branches.emplace_back(Record{{"steps", steps},
                                 {"coefficients", branch.coefficients},
                                 {"line", branch.line},
                                 {"axis", branch_axis(branch, *parts_)}});
  }
  const Measurement& own = measurement();
  return Record{{"version", kCalibrationVersion},
                {"n_features", n_features()},
                {"wavelengths", own.wavelengths.empty() ? Value() : Value(own.wavelengths)},
                {"axis_unit", own.axis_unit},
                {"signal", own.signal},
                {"branches", branches},
                {"intercept", parts_->intercept},
                {"domain", parts_->domain.store()},
                {"errors", parts_->errors.store()},
                {"summary", summary()},
                {"metadata", metadata}};
}

Calibration Calibration::restore(const Value& stored) {
  const Record& record = stored.record();
  const auto version = record.at("version").as<Index>();
  require(version >= 1 && version <= kCalibrationVersion, "the calibration has version ", version,
          ", but this overtone reads up to ", kCalibrationVersion, "; upgrade overtone");
  Parts parts;
  record.at("n_features").read(parts.n_features);
  record.at("intercept").read(parts.intercept);
  parts.summary = record.at("summary").record();
  if (version == 1) {
    parts.summary.set("candidates", std::ssize(parts.summary.at("recipes").list()));
    parts.summary.set("preprocess", List());
    parts.summary.set("left_out", Indices());
  }
  ShapeChecker shapes;
  shapes.check("n_features", {"features"}, {parts.n_features});
  if (!record.at("wavelengths").is_none()) {
    shapes.read(record, "wavelengths", {"features"}, parts.measurement.wavelengths);
  }
  record.at("axis_unit").read(parts.measurement.axis_unit);
  record.at("signal").read(parts.measurement.signal);
  parts.domain = Domain::restore(record.at("domain").record(), shapes);
  parts.errors = HeldOutSizes::restore(record.at("errors"), shapes);
  for (const Value& branch : record.at("branches").list()) {
    parts.branches.push_back(restore_branch(branch.record(), version));
    const Vector axis = branch_axis(parts.branches.back(), parts);
    if (!axis.empty()) check_width(parts.branches.back(), std::ssize(axis));
  }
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
