#pragma once

// The pixels of a hyperspectral cube as spectra.

#include <array>
#include <cmath>
#include <functional>

#include "overtone/device_array.h"

namespace overtone {

/// Borrowed. Its axes are lines, samples and bands.
struct CubeView {
  const void* data;
  ElementType type;
  std::array<Index, 3> shape;
  /// In elements.
  std::array<Index, 3> strides;
};

struct PixelRules {
  /// Those that make a spectrum.
  Indices bands;
  /// Spectra are (value - dark) * gain. Both are empty, or have a column for each of `bands` and a
  /// row for all samples or for each.
  MatrixView dark;
  MatrixView gain;
  /// Then take -log10.
  bool absorbance = false;
  double no_data = NAN;
  double saturation = INFINITY;
};

/// kUndefined means that the correction, or the function of spectra, has no value there.
enum class PixelState : std::uint8_t { kUsed, kNoData, kZero, kSaturated, kUndefined };

struct PixelMaps {
  /// A row for each result and a column for each pixel, with NaN at those not used.
  Matrix values;
  std::vector<PixelState> states;
};

/// intercept + raw'x + scaled'SNV(x), where SNV's variance has the divisor p - 1.
struct LinearForm {
  double intercept = 0;
  Vector raw;
  Vector scaled;
};

struct SpectrumFunction {
  Index results;
  /// About how many values make a block of spectra that repays a call.
  Index block_values;
  /// Returns spectra x results. It is called on several threads, and may refuse spectra.
  std::function<Matrix(const Context&, MatrixView)> apply;
  /// The same function, if it has this form. Ordinary pixels then need not be made into spectra.
  std::optional<LinearForm> form;
};

PixelMaps map_pixels(const Context& context, const CubeView& cube, const PixelRules& rules,
                     const SpectrumFunction& function);

}  // namespace overtone
