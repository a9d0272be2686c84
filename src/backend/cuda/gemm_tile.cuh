#pragma once

#include "backend/cuda/gemm.h"
#include "backend/cuda/launch.cuh"

namespace overtone::cuda {

/// How much of the summed index a block holds in each stage of its pipeline.
inline constexpr int kStageDepth = 16;

/// Starts copying two values into shared memory, or zeros if they do not exist.
__device__ __forceinline__ void copy_pair(double* target, const double* source, bool exists) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(target));
  asm volatile(
      "{ .reg .pred missing; setp.eq.u32 missing, %2, 0;"
      "  cp.async.cg.shared.global [%0], [%1], 16, missing; }" ::"r"(address),
      "l"(source), "r"(unsigned{exists})
      : "memory");
#else
  *reinterpret_cast<double2*>(target) =
      exists ? *reinterpret_cast<const double2*>(source) : double2{};
#endif
}

__device__ __forceinline__ void end_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but the block's latest kPending groups of copies.
template <int kPending>
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
  __syncthreads();
}

/// Entries (i, k) of a factor for kExtent values of i, on their way through shared memory.
template <int kExtent, int kThreads, bool kDepthMajor>
class FactorTile {
 public:
  static constexpr int kLines = kDepthMajor ? kStageDepth : kExtent;
  static constexpr int kLength = kDepthMajor ? kExtent : kStageDepth;
  /// The padding spreads a fragment over all the banks.
  static constexpr int kPitch = kLength + 4;
  static constexpr int kSize = kLines * kPitch;

  /// `extent` values of i exist from `first` on. `rows` may be null.
  __device__ FactorTile(Factor factor, Index first, Index extent, Index first_depth,
                        const Index* rows)
      : next_(factor.data + along() + (kDepthMajor ? first : first_depth)),
        stride_(factor.stride),
        rows_(rows != nullptr ? rows + first_depth + line() : nullptr),
        extent_(static_cast<int>(min(extent, Index{kExtent}))) {
    if (rows == nullptr) next_ += ((kDepthMajor ? first_depth : first) + line()) * stride_;
  }

  /// Fetches the next stage, in which `depth` values of k exist.
  __device__ __forceinline__ void fetch(int depth, double* stage) {
    const int lines =
        along() < (kDepthMajor ? extent_ : depth) ? (kDepthMajor ? depth : extent_) - line() : 0;
    double* target = stage + line() * kPitch + along();
    if (rows_ != nullptr) {
#pragma unroll
      for (int i = 0; i < kLines; i += kLinesAtOnce) {
        const Index row = i < lines ? __ldg(rows_ + i) : 0;
        copy_pair(target + i * kPitch, next_ + row * stride_, i < lines);
      }
      rows_ += kStageDepth;
      return;
    }
    const double* source = next_;
#pragma unroll
    for (int i = 0; i < kLines; i += kLinesAtOnce, source += kLinesAtOnce * stride_) {
      copy_pair(target + i * kPitch, source, i < lines);
    }
    next_ = kDepthMajor ? source : next_ + kStageDepth;
  }

  static __device__ __forceinline__ double at(const double* stage, int i, int k) {
    return kDepthMajor ? stage[k * kPitch + i] : stage[i * kPitch + k];
  }

 private:
  static constexpr int kPairs = kLength / 2;
  static constexpr int kLinesAtOnce = kThreads / kPairs;
  static_assert(kThreads % kPairs == 0 && kLines % kLinesAtOnce == 0);

  /// The first pair that this thread copies in each stage.
  static __device__ int line() { return threadIdx.x / kPairs; }
  static __device__ int along() { return threadIdx.x % kPairs * 2; }

  const double* next_;
  Index stride_;
  const Index* rows_;
  int extent_;
};

}  // namespace overtone::cuda
