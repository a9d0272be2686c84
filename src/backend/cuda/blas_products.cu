// A matrix times a vector. Blocks read tiles along the matrix's lines, whatever its layout, and
// leave partial sums: a dot product for each line, the lines scaled and added up, or for a
// symmetric matrix both. A second kernel adds those in order, so the result may replace the vector.

#include "backend/cuda/blas_views.cuh"

namespace overtone::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
/// How many values of a line each lane has, and each tile.
template <class T>
constexpr int kOwn = 64 / sizeof(T);
template <class T>
constexpr int kWidth = kWarp* kOwn<T>;

/// The tiles leave out the diagonal of a triangle.
template <class T>
struct Product {
  Lines<T> a;
  Strided<T> x;
  Strided<T> y;
  T alpha;
  T beta;
  bool unit;
  int outputs;
  /// Of a tile, in lines.
  int height;
  int tiles_across;
  int tiles_down;
  /// tiles_across x lines, and tiles_down x width. Either may be null.
  T* dots;
  T* spreads;
};

/// Makes a warp's worth of the result.
template <class T>
__global__ void __launch_bounds__(kThreads)
    finish_kernel(Index first_block, const __grid_constant__ Product<T> p) {
  const int first = static_cast<int>(first_block + blockIdx.x) * kWarp;
  __shared__ T partial[kWarps][kWarp];
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const int i = first + lane;
  const Part part = p.a.part;
  T sum = 0;
  const auto add = [&](const T* sums, Index pitch, int from, int to) {
#pragma unroll 8
    for (int tile = from + warp; tile < to; tile += kWarps) sum += sums[tile * pitch + i];
  };
  const bool writes = warp == 0 && i < p.outputs;
  const T kept = writes && p.beta != 0 ? p.beta * p.y[i] : 0;
  if (i < p.outputs) {
    const bool diagonal = warp == kWarps - 1 && part != Part::kAll;
    const T x = diagonal ? p.x[i] : 0;
    const T factor = diagonal && !p.unit ? p.a.data[i * (p.a.pitch + 1)] : 1;
    const int across = i / kWidth<T>;
    const int down = i / p.height;
    if (p.dots != nullptr)
      add(p.dots, p.a.count, part == Part::kUpper ? across : 0,
          part == Part::kLower ? across + 1 : p.tiles_across);
    if (p.spreads != nullptr)
      add(p.spreads, p.a.width, part == Part::kLower ? down : 0,
          part == Part::kUpper ? down + 1 : p.tiles_down);
    sum += factor * x;
  }
  partial[warp][lane] = sum;
  __syncthreads();
  if (!writes) return;
  for (int other = 1; other < kWarps; ++other) sum += partial[other][lane];
  p.y[i] = p.alpha * sum + kept;
}

/// A warp's share of a tile. It reads kLines lines at once.
template <class T, bool kDots, bool kSpreads, int kLines>
struct WarpShare {
  __device__ WarpShare(const Product<T>& p, int left) : p(p), start(left + threadIdx.x % kWarp) {
#pragma unroll
    for (int k = 0; k < kOwn<T>; ++k) along[k] = kDots && place(k) < p.a.width ? p.x[place(k)] : 0;
  }

  __device__ int place(int k) const { return start + k * kWarp; }

  /// kInner is for a tile that lies wholly within the part. Elsewhere what is left out must not
  /// even be multiplied by zero, since the vector may hold an infinity.
  template <bool kInner>
  __device__ __forceinline__ void take(int top, T* dots) {
    const auto exists = [&](int r, int k) {
      const int i = top + r;
      return kInner || (i < p.a.count && place(k) < (p.a.part == Part::kLower ? i : p.a.width) &&
                        (p.a.part != Part::kUpper || place(k) > i));
    };
    T values[kLines][kOwn<T>];
    T scales[kLines];
#pragma unroll
    for (int r = 0; r < kLines; ++r) {
      const T* line = p.a.data + (top + r) * p.a.pitch + start;
#pragma unroll
      for (int k = 0; k < kOwn<T>; ++k) values[r][k] = exists(r, k) ? __ldg(line + k * kWarp) : 0;
      scales[r] = kSpreads && (kInner || top + r < p.a.count) ? p.x[top + r] : 0;
    }
    T own[kLines] = {};
#pragma unroll
    for (int r = 0; r < kLines; ++r) {
#pragma unroll
      for (int k = 0; k < kOwn<T>; ++k) {
        if (kDots && exists(r, k)) own[r] += values[r][k] * along[k];
        if (kSpreads && exists(r, k)) sums[k] += values[r][k] * scales[r];
      }
    }
    if constexpr (kDots) {
      const int lane = threadIdx.x % kWarp;
      const T dot = sum_each(own, lane);
      const int i = top + lane / (kWarp / kLines);
      if (lane % (kWarp / kLines) == 0 && (kInner || i < p.a.count)) dots[i] = dot;
    }
  }

  /// Each half of the lanes goes on with half of the values, so group r of them ends with sum r.
  static __device__ __forceinline__ T sum_each(T (&own)[kLines], int lane) {
    int gap = kWarp / 2;
#pragma unroll
    for (int half = kLines / 2; half > 0; half /= 2, gap /= 2) {
      const bool later = (lane & gap) != 0;
#pragma unroll
      for (int r = 0; r < half; ++r) {
        own[r] = (later ? own[r + half] : own[r]) +
                 __shfl_xor_sync(kAllLanes, later ? own[r] : own[r + half], gap);
      }
    }
#pragma unroll
    for (; gap > 0; gap /= 2) own[0] += __shfl_xor_sync(kAllLanes, own[0], gap);
    return own[0];
  }

  const Product<T>& p;
  int start;
  T along[kOwn<T>];
  T sums[kOwn<T>] = {};
};

template <class T, bool kDots, bool kSpreads, int kLines>
__global__ void __launch_bounds__(kThreads, kLines == 4 ? 2 : 3)
    tile_kernel(Index first_block, const __grid_constant__ Product<T> p) {
  Index down = first_block + blockIdx.x;
  const Index across = take_coordinate(down, p.tiles_across);
  const int left = static_cast<int>(across) * kWidth<T>;
  const int top = static_cast<int>(down) * p.height;
  const int right = left + kWidth<T>;
  const int bottom = top + p.height;
  if (!p.a.meets(top, bottom, left, right)) return;
  const bool inner = right <= p.a.width && bottom <= p.a.count &&
                     (p.a.part == Part::kAll || right <= top || left >= bottom);

  const int warp = threadIdx.x / kWarp;
  WarpShare<T, kDots, kSpreads, kLines> share(p, left);
  T* dots = p.dots + across * p.a.count;
#pragma unroll 1
  for (int i = top + warp * kLines; i < min(bottom, p.a.count); i += kWarps * kLines) {
    if (inner) {
      share.template take<true>(i, dots);
    } else {
      share.template take<false>(i, dots);
    }
  }
  if constexpr (kSpreads) {
    __shared__ T sums[kWarps][kWidth<T>];
#pragma unroll
    for (int k = 0; k < kOwn<T>; ++k) sums[warp][share.place(k) - left] = share.sums[k];
    __syncthreads();
    for (int j = threadIdx.x; j < min(kWidth<T>, p.a.width - left); j += kThreads) {
      T sum = 0;
#pragma unroll
      for (const auto& own : sums) sum += own[j];
      p.spreads[down * p.a.width + left + j] = sum;
    }
  }
}

/// A whole small product in one launch. Sixteen threads share each row.
template <class T>
__global__ void __launch_bounds__(16 * kSmallMatrix)
    small_kernel(Index /*first_block*/, const __grid_constant__ BlasCall call, Strided<T> x,
                 Strided<T> y, T alpha, T beta) {
  __shared__ T sums[16][kSmallMatrix + 1];
  const blas::Array& a = call.a;
  const bool down = a.row_stride == 1;
  const int i = down ? threadIdx.x % kSmallMatrix : threadIdx.x / 16;
  const int share = down ? threadIdx.x / kSmallMatrix : threadIdx.x % 16;
  T values[kSmallMatrix / 16] = {};
  T factors[kSmallMatrix / 16] = {};
#pragma unroll
  for (int k = 0; k < kSmallMatrix / 16; ++k) {
    const int j = share + 16 * k;
    const bool stored = lies_in(call.part, i, j);
    if (i >= a.rows || j >= a.cols || !(stored || call.routine == BlasRoutine::kSymv)) continue;
    const Index place =
        stored ? i * a.row_stride + j * a.col_stride : j * a.row_stride + i * a.col_stride;
    values[k] = i == j && call.unit ? 1 : static_cast<const T*>(a.data)[place];
    factors[k] = x[j];
  }
  const bool writes = threadIdx.x < a.rows;
  const T kept = writes && beta != 0 ? beta * y[threadIdx.x] : 0;
  T sum = 0;
#pragma unroll
  for (int k = 0; k < kSmallMatrix / 16; ++k) sum += values[k] * factors[k];
  sums[share][i] = sum;
  __syncthreads();
  if (!writes) return;
  sum = 0;
#pragma unroll
  for (const auto& own : sums) sum += own[threadIdx.x];
  y[threadIdx.x] = alpha * sum + kept;
}

template <class T>
void run_product(Queue& queue, const BlasCall& call) {
  const bool symmetric = call.routine == BlasRoutine::kSymv;
  const bool in_place = call.routine == BlasRoutine::kTrmv;
  const Strided<T> x(in_place ? call.c : call.b);
  const T beta(in_place ? 0 : call.beta);
  if (std::max(call.a.rows, call.a.cols) <= kSmallMatrix)
    return launch(queue, {1, 16 * kSmallMatrix, 0}, small_kernel<T>, call, x, Strided<T>(call.c),
                  T(call.alpha), beta);
  const bool dots = symmetric || !column_major(call.a);
  const bool spreads = symmetric || !dots;
  const Lines<T> a(call.a, call.part);
  const Index across = ceil_div(a.width, kWidth<T>);
  // Taller tiles leave fewer partial sums, but there must be enough to end together.
  const Index filling = across * a.count / (16 * gpu().processors);
  const Index height = round_up(std::clamp<Index>(filling, 1, 64), kWarps * (symmetric ? 4 : 2));
  const Index down = ceil_div(a.count, height);
  const Buffer<T> dot_sums(queue, dots ? across * a.count : 0);
  const Buffer<T> spread_sums(queue, spreads ? down * a.width : 0);
  const Product<T> p{a,
                     x,
                     Strided<T>(call.c),
                     T(call.alpha),
                     beta,
                     call.unit,
                     static_cast<int>(call.c.rows),
                     static_cast<int>(height),
                     static_cast<int>(across),
                     static_cast<int>(down),
                     dot_sums.data(),
                     spread_sums.data()};
  auto kernel = tile_kernel<T, true, true, 4>;
  if (!symmetric) kernel = dots ? tile_kernel<T, true, false, 2> : tile_kernel<T, false, true, 2>;
  launch(queue, {across * down, kThreads, 0}, kernel, p);
  launch(queue, {ceil_div(p.outputs, kWarp), kThreads, 0}, finish_kernel<T>, p);
}

}  // namespace

void multiply_vector(Queue& queue, const BlasCall& call) {
  with_real(call.type(), [&]<class T>(T) { run_product<T>(queue, call); });
}

}  // namespace overtone::cuda
