#pragma once

// Loading values of any element type as lanes of float64.

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

template <class T>
OVERTONE_INLINE Lanes widened(const T* values) {
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef T Narrow __attribute__((vector_size(kLanes * sizeof(T))));
  typedef std::int32_t Whole __attribute__((vector_size(kLanes * 4)));
  // NOLINTEND(modernize-use-using)
  Narrow own;
  __builtin_memcpy(&own, values, sizeof own);
#if OVERTONE_LANES == 8
  if constexpr (std::is_same_v<T, float>) return _mm512_maskz_cvtps_pd(0xFF, own);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<T, float>) return _mm256_cvtps_pd(own);
#endif
  if constexpr (sizeof(T) < 4) {
    return __builtin_convertvector(__builtin_convertvector(own, Whole), Lanes);
  } else {
    return __builtin_convertvector(own, Lanes);
  }
}

}  // namespace
}  // namespace overtone::cpu
