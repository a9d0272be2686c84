#pragma once

#include "overtone/context.h"
#include "overtone/inputs.h"

namespace overtone {

/// Fits square and multiply their inputs several times over, which must stay within float64.
inline constexpr double kLargestValue = 1e50;

/// Whether none is missing, infinite or beyond kLargestValue.
bool all_usable(Span values);
/// Refuses the first value that is missing, infinite or beyond kLargestValue, naming its place.
void check_finite(const Context& context, MatrixView values, std::string_view name);
/// That refusal, for a row that is known to hold such a value.
[[noreturn]] void refuse_row(Span row, Index sample, std::string_view name);
void check_sample_weight(Span weights, Index rows);
/// Checks the sizes and values of every input present. X's values are optional.
void check_inputs(const Context& context, const Inputs& inputs, bool scan_spectra,
                  const Names& may_be_missing = {});

}  // namespace overtone
