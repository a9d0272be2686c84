#pragma once

#include "backend/cpu/baseline_kernels.h"
#include "backend/cpu/simd/functions.h"

namespace overtone::cpu {
namespace {

OVERTONE_INLINE Lanes at(const double* plane, Index channel) {
  return load(plane + channel * kLanes);
}

OVERTONE_INLINE void put(double* plane, Index channel, Lanes values) {
  store(plane + channel * kLanes, values);
}

OVERTONE_INLINE Lanes size_of(Lanes x) { return from_bits(bits_of(x) & (~std::uint64_t{0} >> 1)); }

}  // namespace
}  // namespace overtone::cpu
