#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// Column j of `a` goes to out + j * stride.
void write_transposed(MatrixView a, double* out, Index stride);

}  // namespace overtone
