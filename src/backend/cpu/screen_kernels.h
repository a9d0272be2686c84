#pragma once

#include "backend/cpu/dispatch.h"

namespace overtone::cpu {

/// A test of bounds on squared distances that allows for each column's response: a value passes if
/// it is at most factor * room^2, where room = reach - min(|keys[j] - key|, 1) is positive.
struct KeyedLimit {
  const float* keys;
  float key;
  float reach;
  float factor;
};

/// Single-precision loops that rule out pairs of rows. Arrays of values and keys are padded to
/// whole strips.
struct ScreenKernels {
  /// A panel is a run of strips of this many columns. A strip holds an offset for each column, and
  /// then `depth` factors for each.
  int strip;

  /// out[i][j] = starts[i] + the offset of column j + rows[i] . the factors of column j
  void (*bounds)(const float* const* rows, const float* starts, Index count, Index depth,
                 const float* panel, Index strips, float* out, Index stride);
  /// Lists the places of the values that are at most the limit, and returns how many they are.
  Index (*at_most)(const float* values, Index count, float limit, int* places);
  Index (*at_most_keyed)(const float* values, Index count, const KeyedLimit& limit, int* places);
  /// out[g] = the least of values[g], values[g + groups]... of which there are `each`. `groups` is
  /// a whole number of strips.
  void (*group_minima)(const float* values, Index groups, Index each, float* out);

  static const ScreenKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
