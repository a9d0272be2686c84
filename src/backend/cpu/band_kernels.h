#pragma once

#include "backend/band_program.h"
#include "backend/cpu/dispatch.h"

namespace overtone::cpu {

/// A few slots of this many values stay in the first cache.
inline constexpr Index kBandTile = 512;
/// Loops run over this many values at a time. A constant is repeated as often.
inline constexpr Index kBandGroup = 32;

/// What one thread needs to run a program.
struct BandFrame {
  const BandInstruction* steps;
  Index step_count;
  const BandArray* inputs;
  const BandArray* outputs;
  /// kBandGroup words for each constant.
  const double* constants;
  /// kBandTile words for each slot, and where each slot's values lie now.
  double* slots;
  const void** places;
  BandTotal* totals;
};

struct BandKernels {
  void (*run)(const BandFrame& frame, Index first, Index last);

  static const BandKernels kPortable, kAvx2, kAvx512;
};

std::vector<BandTotal> tiled_band_math(const Context& context, const BandCall& call);

}  // namespace overtone::cpu
