#pragma once

#include "backend/cuda/launch.cuh"

namespace overtone::cuda {

/// A warp's c (16 x 8) += a (16 x 8) * b (8 x 8). With g = lane / 4 and t = lane % 4, a lane holds
///   a[g][t], a[g + 8][t], a[g][t + 4], a[g + 8][t + 4];   b[t][g], b[t + 4][g];
///   c[g][2t], c[g][2t + 1], c[g + 8][2t], c[g + 8][2t + 1].
/// An entry of c depends only on its own row of a and column of b.
__device__ __forceinline__ void multiply_add(double (&c)[4], const double (&a)[4],
                                             const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(c[i % 2 * 2]), "+d"(c[i % 2 * 2 + 1])
                 : "d"(a[i]), "d"(b[i / 2]));
  }
#else
  // Float64 arithmetic is so slow on these cards that the shuffles cost little.
  const int lane = threadIdx.x % kWarp;
#pragma unroll 1
  for (int k = 0; k < 4; ++k) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const double top = __shfl_sync(kAllLanes, a[2 * half], k, 4);
      const double bottom = __shfl_sync(kAllLanes, a[2 * half + 1], k, 4);
#pragma unroll
      for (int j = 0; j < 2; ++j) {
        const double right = __shfl_sync(kAllLanes, b[half], 4 * (lane % 4 * 2 + j) + k);
        c[j] = fma(top, right, c[j]);
        c[2 + j] = fma(bottom, right, c[2 + j]);
      }
    }
  }
#endif
}

}  // namespace overtone::cuda
