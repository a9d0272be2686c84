#pragma once

// Options and results as named values, for Python and C.

#include "overtone/classification.h"

namespace overtone {

/// The entries that are named as members replace the defaults. Any other is refused.
CalibrationOptions calibration_options(const Record& named);
Record record_of(const Assessment& a);
Record record_of(const ClassAssessment& a);

}  // namespace overtone
