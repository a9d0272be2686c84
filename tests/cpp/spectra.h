#pragma once

#include <optional>
#include <string>

#include "overtone/matrix.h"

namespace overtone::testing {

struct Spectra {
  Matrix x;
  Matrix y;
  Vector wavelengths;
};

/// Water, fat and protein.
const Spectra& tecator();
/// Fat alone.
MatrixView tecator_fat();

/// The rows of a file in $OVERTONE_DATA/calibration that have a value for `target`. Without that
/// folder it gives nothing, and under CI also fails the test.
std::optional<Spectra> public_set(const std::string& file, const std::string& target);

Matrix random_matrix(Index rows, Index cols, std::uint64_t seed);
/// Row i is in fold i mod `folds`.
Indices interleaved(Index rows, Index folds);
/// Infinite if the shapes differ or any value is NaN.
double largest_difference(MatrixView a, MatrixView b);

}  // namespace overtone::testing
