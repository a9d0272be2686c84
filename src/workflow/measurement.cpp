#include "workflow/measurement.h"

#include <algorithm>

#include "core/axis.h"
#include "core/checks.h"
#include "engine/rows.h"

namespace overtone {
namespace {

void check_same(const char* what, const std::string& stored, const std::string& given) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  require(stored.empty() || given.empty() || std::ranges::equal(stored, given, {}, lower, lower),
          "the model's ", what, " is '", stored, "', but that of the spectra is '", given, "'");
}

}  // namespace

Measurement measurement_of(const Inputs& inputs, const CalibrationOptions& options) {
  const Span axis = inputs.wavelengths();
  return {{axis.begin(), axis.end()}, options.axis_unit, options.signal};
}

std::optional<Matrix> conform_to(const Context& context, const Measurement& own, MatrixView spectra,
                                 const Measurement& given, bool resample) {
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

void store_measurement(const Measurement& measurement, Record& model) {
  const Vector& axis = measurement.wavelengths;
  model.set("wavelengths", axis.empty() ? Value() : Value(axis));
  model.set("axis_unit", measurement.axis_unit);
  model.set("signal", measurement.signal);
}

Measurement restore_measurement(const Record& model, ShapeChecker& shapes) {
  Measurement out;
  if (!model.at("wavelengths").is_none()) {
    shapes.read(model, "wavelengths", {"features"}, out.wavelengths);
  }
  model.at("axis_unit").read(out.axis_unit);
  model.at("signal").read(out.signal);
  return out;
}

}  // namespace overtone
