#pragma once

// Always inlined, so that the linker cannot pick a copy built for another instruction set.
#ifdef __CUDACC__
#define OVERTONE_INLINE __host__ __device__ __forceinline__
#else
#define OVERTONE_INLINE __attribute__((always_inline)) inline
#endif
