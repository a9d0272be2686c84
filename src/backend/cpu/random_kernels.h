#pragma once

#include "backend/cpu/dispatch.h"
#include "backend/cpu/upcoming.h"

namespace overtone::cpu {

/// Random numbers are made in blocks of this many, and `out` needs room for whole blocks.
inline constexpr Index kRandomBlock = 16;

/// Long runs of random numbers from Philox4x32-10 (Salmon et al. 2011), whose products fit the
/// lanes. `key` is its key and `stream` the upper half of its counter. Counter 8 b + l gives values
/// l and l + 8 of block b, in every instruction set.
struct RandomKernels {
  /// In [0, 1), with 52 bits.
  void (*uniforms)(Index count, std::uint64_t key, std::uint64_t stream, double* out,
                   Upcoming next);
  /// Box and Muller's transform of each counter's two uniforms, which reaches 8.49 deviations.
  void (*normals)(Index count, std::uint64_t key, std::uint64_t stream, double* out, Upcoming next);

  static const RandomKernels kPortable, kAvx2, kAvx512;
};

}  // namespace overtone::cpu
