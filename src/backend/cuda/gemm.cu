#include "backend/cuda/gemm_tile.cuh"
#include "backend/cuda/mma.cuh"

namespace overtone::cuda {
namespace {

#ifdef __CUDA_ARCH__
constexpr int kCompiledMajor = __CUDA_ARCH__ / 100;
#else
constexpr int kCompiledMajor = 0;
#endif

/// Cards before compute capability 8.0 have shared memory for only two stages.
__host__ __device__ constexpr int stage_count(int major) { return major >= 8 ? 3 : 2; }

/// A block's tile is kDown x kAcross warps, each with kM x kN fragments of 16 x 8.
template <int kDown, int kAcross, int kM, int kN, bool kDepthMajorA, bool kDepthMajorB>
struct Tile {
  static constexpr int kRows = 16 * kM * kDown;
  static constexpr int kCols = 8 * kN * kAcross;
  static constexpr int kThreads = kWarp * kDown * kAcross;
  static constexpr bool kGathers = kDepthMajorA && kDepthMajorB;
  using A = FactorTile<kRows, kThreads, kDepthMajorA>;
  using B = FactorTile<kCols, kThreads, kDepthMajorB>;
  static constexpr int kStageSize = A::kSize + B::kSize;

  static __device__ int lane_row() {
    return threadIdx.x / kWarp / kAcross * 16 * kM + threadIdx.x % kWarp / 4;
  }
  static __device__ int warp_col() { return threadIdx.x / kWarp % kAcross * 8 * kN; }

  /// Sums eight values of k, from `first` on. `weights` has `depth` entries, or is null.
  __device__ __forceinline__ void accumulate(const double* stage, int first, const double* weights,
                                             int depth) {
    const int k = first + threadIdx.x % 4;
    double b[kN][2];
#pragma unroll
    for (int i = 0; i < 2 * kN; ++i) {
      const int col = warp_col() + i / 2 * 8 + threadIdx.x % kWarp / 4;
      b[i / 2][i % 2] = B::at(stage + A::kSize, col, k + i % 2 * 4);
    }
    if (kGathers && weights != nullptr) {
      const double own[2] = {k < depth ? weights[k] : 0, k + 4 < depth ? weights[k + 4] : 0};
#pragma unroll
      for (int i = 0; i < 2 * kN; ++i) b[i / 2][i % 2] *= own[i % 2];
    }
#pragma unroll
    for (int m = 0; m < kM; ++m) {
      const int row = lane_row() + 16 * m;
      const double a[4] = {A::at(stage, row, k), A::at(stage, row + 8, k), A::at(stage, row, k + 4),
                           A::at(stage, row + 8, k + 4)};
#pragma unroll
      for (int n = 0; n < kN; ++n) multiply_add(sums[m][n], a, b[n]);
    }
  }

  __device__ __forceinline__ void store(double* corner, Index stride, Index rows,
                                        Index cols) const {
    const int left = warp_col() + threadIdx.x % 4 * 2;
    const int width = static_cast<int>(min(cols, Index{kCols})) - left;
    const bool in_pairs = stride % 2 == 0 && width % 2 == 0;
#pragma unroll
    for (int i = 0; i < 2 * kM; ++i) {
      if (lane_row() + 8 * i >= rows) break;
      double* out = corner + (lane_row() + 8 * i) * stride + left;
#pragma unroll
      for (int n = 0; n < kN; ++n) {
        const double2 pair{sums[i / 2][n][i % 2 * 2], sums[i / 2][n][i % 2 * 2 + 1]};
        if (in_pairs && 8 * n < width) *reinterpret_cast<double2*>(out + 8 * n) = pair;
        if (!in_pairs && 8 * n < width) out[8 * n] = pair.x;
        if (!in_pairs && 8 * n + 1 < width) out[8 * n + 1] = pair.y;
      }
    }
  }

  double sums[kM][kN][4] = {};
};

template <class Tile>
__global__ void __launch_bounds__(Tile::kThreads, 2)
    gemm_kernel(Index first_block, GemmSpec spec, const GemmPart* parts, Index row_tiles) {
  constexpr int kStages = stage_count(kCompiledMajor);
  extern __shared__ __align__(16) double stages[];

  Index block = first_block + blockIdx.x;
  const Index left = take_coordinate(block, tiles_of(spec.cols, Tile::kCols)) * Tile::kCols;
  const Index down = take_coordinate(block, row_tiles) * Tile::kRows;
  const GemmPart part = parts[block];
  const Index top = part.first_row + down;
  if (down >= part.rows || (spec.lower_only && left >= top + Tile::kRows)) return;

  const Index* rows = Tile::kGathers ? spec.rows : nullptr;
  spec.b.data += part.b_offset;
  typename Tile::A a(spec.a, top, part.rows - down, part.first_depth, rows);
  typename Tile::B b(spec.b, left, spec.cols - left, part.first_depth, rows);
  const auto depth_at = [&](Index k) {
    return static_cast<int>(min(part.depth - k, Index{kStageDepth}));
  };
  const auto fetch = [&](Index k, int stage) {
    if (k < part.depth) {
      a.fetch(depth_at(k), stages + stage * Tile::kStageSize);
      b.fetch(depth_at(k), stages + stage * Tile::kStageSize + Tile::A::kSize);
    }
    end_copy_group();
  };

  for (int stage = 0; stage < kStages - 1; ++stage) fetch(stage * kStageDepth, stage);
  Tile tile;
  int stage = 0;
  for (Index k = 0; k < part.depth; k += kStageDepth) {
    const double* weights = spec.weights != nullptr ? spec.weights + part.first_depth + k : nullptr;
    wait_for_copies<kStages - 2>();
    tile.accumulate(stages + stage * Tile::kStageSize, 0, weights, depth_at(k));
    fetch(k + (kStages - 1) * kStageDepth, stage == 0 ? kStages - 1 : stage - 1);
    tile.accumulate(stages + stage * Tile::kStageSize, 8, weights, depth_at(k));
    stage = stage == kStages - 1 ? 0 : stage + 1;
  }
  tile.store(spec.out + part.out_offset + top * spec.out_stride + left, spec.out_stride,
             part.rows - down, spec.cols - left);
}

template <class Tile>
void run_tiles(Queue& queue, const GemmSpec& spec, const Buffer<GemmPart>& parts, Index most_rows,
               Index most_depth) {
  const Index row_tiles = ceil_div(most_rows, Tile::kRows);
  launch(queue,
         {parts.size() * row_tiles * ceil_div(spec.cols, Tile::kCols), Tile::kThreads,
          std::max(Tile::kRows, 64) * Tile::kCols * most_depth,
          stage_count(gpu().major) * Tile::kStageSize * int{sizeof(double)}},
         gemm_kernel<Tile>, spec, parts.data(), row_tiles);
}

/// Both shapes of tile give the same bits.
template <bool kA, bool kB>
auto runner(bool small) {
  return small ? run_tiles<Tile<1, 4, 1, 2, kA, kB>> : run_tiles<Tile<2, 2, 4, 4, kA, kB>>;
}

constexpr int kSliceGroups = 8;

__global__ void sum_slices_kernel(Index first_block, const double* slices, Index count, Index size,
                                  double* out) {
  __shared__ double partial[kSliceGroups][kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned group = threadIdx.x / kWarp;
  const Index i = (first_block + blockIdx.x) * kWarp + lane;
  double sum = 0;
  if (i < size) {
#pragma unroll 8
    for (Index s = group; s < count; s += kSliceGroups) sum += slices[s * size + i];
  }
  partial[group][lane] = sum;
  __syncthreads();
  if (group != 0 || i >= size) return;
  for (int other = 1; other < kSliceGroups; ++other) sum += partial[other][lane];
  out[i] = sum;
}

}  // namespace

void run_gemm(Queue& queue, const GemmSpec& spec, const Buffer<GemmPart>& parts, Index most_rows,
              Index most_depth) {
  const Index large_tiles =
      parts.size() * ceil_div(most_rows, kGemmRows) * ceil_div(spec.cols, kGemmCols);
  const bool small = most_rows <= 48 || 2 * large_tiles < gpu().processors;
  const auto run =
      spec.a.depth_major
          ? (spec.b.depth_major ? runner<true, true>(small) : runner<true, false>(small))
          : (spec.b.depth_major ? runner<false, true>(small) : runner<false, false>(small));
  run(queue, spec, parts, most_rows, most_depth);
}

void sum_slices(Queue& queue, const double* slices, Index count, Index size, double* out) {
  launch(queue, {ceil_div(size, kWarp), kSliceGroups * kWarp, kWarp * count * kAccessWork},
         sum_slices_kernel, slices, count, size, out);
}

}  // namespace overtone::cuda
