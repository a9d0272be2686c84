#pragma once

#include "core/shapes.h"
#include "overtone/calibration.h"

namespace overtone {

Measurement measurement_of(const Inputs& inputs, const CalibrationOptions& options);

/// What Calibration::conform does, for a model whose spectra were measured as `own`.
std::optional<Matrix> conform_to(const Context& context, const Measurement& own, MatrixView spectra,
                                 const Measurement& given, bool resample);

/// As entries of a model's own record.
void store_measurement(const Measurement& measurement, Record& model);
Measurement restore_measurement(const Record& model, ShapeChecker& shapes);

}  // namespace overtone
