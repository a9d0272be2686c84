#pragma once

#include "overtone/matrix.h"

namespace overtone::testing {

/// NIPALS for one response in long double, sharing no code with the library. Row i of the result
/// holds the predictions of test row i from 0 to `components` components.
Matrix long_nipals(MatrixView x, Span y, const Indices& train, const Indices& test,
                   Index components);

}  // namespace overtone::testing
