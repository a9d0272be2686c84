#include "backend/cuda/blas_views.cuh"

namespace overtone::cuda {
namespace {

constexpr int kThreads = 256;
/// How many values a thread has in flight from each vector.
template <class T>
constexpr int kOwn = 32 / sizeof(T);

// Each map says what it reads and writes. It always writes y.
template <class T>
struct Axpy {
  static constexpr bool kReadsX = true, kReadsY = true, kWritesX = false;
  __device__ void operator()(T& x, T& y) const { y += alpha * x; }
  T alpha;
};
template <class T>
struct Copy {
  static constexpr bool kReadsX = true, kReadsY = false, kWritesX = false;
  __device__ void operator()(T& x, T& y) const { y = x; }
};
template <class T>
struct Scale {
  static constexpr bool kReadsX = false, kReadsY = true, kWritesX = false;
  __device__ void operator()(T& /*x*/, T& y) const { y *= alpha; }
  T alpha;
};
struct ScaleComplex {
  static constexpr bool kReadsX = false, kReadsY = true, kWritesX = false;
  __device__ void operator()(float2& /*x*/, float2& y) const {
    y = {alpha.x * y.x - alpha.y * y.y, alpha.x * y.y + alpha.y * y.x};
  }
  float2 alpha;
};
template <class T>
struct Swap {
  static constexpr bool kReadsX = true, kReadsY = true, kWritesX = true;
  __device__ void operator()(T& x, T& y) const {
    const T first = x;
    x = y;
    y = first;
  }
};
template <class T>
struct Rotate {
  static constexpr bool kReadsX = true, kReadsY = true, kWritesX = true;
  __device__ void operator()(T& x, T& y) const {
    const T first = x;
    x = h[0] * first + h[1] * y;
    y = h[2] * first + h[3] * y;
  }
  T h[4];
};

template <class T, class Map, int kCount>
__global__ void __launch_bounds__(kThreads)
    map_kernel(Index first_block, Strided<T> x, Strided<T> y, Index count, Map map) {
  const Index first = (first_block + blockIdx.x) * kThreads * kCount + threadIdx.x;
  T xs[kCount] = {};
  T ys[kCount] = {};
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const Index i = first + k * kThreads;
    if (Map::kReadsX && i < count) xs[k] = x[i];
    if (Map::kReadsY && i < count) ys[k] = y[i];
  }
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const Index i = first + k * kThreads;
    map(xs[k], ys[k]);
    if (Map::kWritesX && i < count) x[i] = xs[k];
    if (i < count) y[i] = ys[k];
  }
}

/// Strided values each take a sector of their own, so one for each thread keeps the memory busy.
template <class T, class Map>
void run_map(Queue& queue, const BlasCall& call, Map map) {
  const bool dense =
      std::abs(call.c.row_stride) == 1 && (!Map::kReadsX || std::abs(call.a.row_stride) == 1);
  launch(queue, {ceil_div(call.c.rows, kThreads * (dense ? kOwn<T> : 1)), kThreads, 0},
         dense ? map_kernel<T, Map, kOwn<T>> : map_kernel<T, Map, 1>, Strided<T>(call.a),
         Strided<T>(call.c), call.c.rows, map);
}

// Each total takes in terms, and other totals.
template <bool kProducts>
struct Sum {
  static constexpr bool kReadsY = kProducts;
  template <class T, int kCount>
  __device__ void add(const T (&x)[kCount], const T (&y)[kCount], Index /*first*/) {
    T own = 0;
#pragma unroll
    for (int k = 0; k < kCount; ++k) own += kProducts ? x[k] * y[k] : fabs(x[k]);
    sum += own;
  }
  __device__ void merge(const Sum& other) { sum += other.sum; }
  __device__ double result() const { return sum; }

  double sum = 0;
};

/// Blue (1978): values whose squares would leave the range are scaled and summed apart.
struct Norm {
  static constexpr bool kReadsY = false;
  template <class T, int kCount>
  __device__ void add(const T (&x)[kCount], const T (&/*y*/)[kCount], Index /*first*/) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      const double size = fabs(x[k]);
      if (sizeof(T) == 8 && size > 0x1p480) {
        large += (size * 0x1p-550) * (size * 0x1p-550);
      } else if (sizeof(T) == 8 && size < 0x1p-500) {
        small += (size * 0x1p570) * (size * 0x1p570);
      } else {
        middle += size * size;
      }
    }
  }
  __device__ void merge(const Norm& other) {
    small += other.small;
    middle += other.middle;
    large += other.large;
  }
  __device__ double result() const {
    if (large > 0) return sqrt(large + middle * 0x1p-550 * 0x1p-550) * 0x1p550;
    return small > 0 ? hypot(sqrt(middle), sqrt(small) * 0x1p-570) : sqrt(middle);
  }

  double small = 0;
  double middle = 0;
  double large = 0;
};

/// Magnitudes are in the order of their bits, with NaN above them all.
struct Largest {
  static constexpr bool kReadsY = false;
  static __device__ unsigned key_of(float x) {
    return min(__float_as_uint(x) & 0x7fffffffU, 0x7f800001U);
  }
  static __device__ long long key_of(double x) {
    return min(__double_as_longlong(x) & 0x7fffffffffffffffLL, 0x7ff0000000000001LL);
  }
  template <class T, int kCount>
  __device__ void add(const T (&x)[kCount], const T (&/*y*/)[kCount], Index first) {
    auto best = key_of(x[0]);
    int own = 0;
#pragma unroll
    for (int k = 1; k < kCount; ++k) {
      if (key_of(x[k]) > best) own = k;
      best = max(best, key_of(x[k]));
    }
    merge({static_cast<long long>(best), first + own * kThreads});
  }
  __device__ void merge(const Largest& other) {
    if (other.key > key || (other.key == key && other.place < place)) *this = other;
  }
  __device__ double result() const { return static_cast<double>(place); }

  long long key = -1;
  Index place = 0;
};

template <class Total>
__device__ void merge_lanes(Total& total, int lanes) {
  for (int gap = lanes / 2; gap > 0; gap /= 2) {
    long long words[sizeof(Total) / 8];
    memcpy(words, &total, sizeof total);
    for (long long& word : words) word = __shfl_down_sync(kAllLanes, word, gap);
    Total other;
    memcpy(&other, words, sizeof other);
    total.merge(other);
  }
}

/// The first thread gets the block's total.
template <class Total>
__device__ void merge_block(Total& total) {
  constexpr int kWarps = kThreads / kWarp;
  __shared__ long long of_warp[kWarps][sizeof(Total) / 8];
  merge_lanes(total, kWarp);
  if (threadIdx.x % kWarp == 0) memcpy(of_warp[threadIdx.x / kWarp], &total, sizeof total);
  __syncthreads();
  if (threadIdx.x >= kWarp) return;
  memcpy(&total, of_warp[threadIdx.x % kWarps], sizeof total);
  merge_lanes(total, kWarps);
}

// Values past the end are zeros, which change no total.
template <class T, class Total>
__global__ void __launch_bounds__(kThreads)
    reduce_kernel(Index /*first_block*/, Strided<T> x, Strided<T> y, Index count, Total* totals,
                  double* result) {
  constexpr int kCount = (Total::kReadsY ? 1 : 2) * kOwn<T>;
  Total total;
  for (Index first = Index{blockIdx.x} * kThreads * kCount + threadIdx.x; first < count;
       first += Index{gridDim.x} * kThreads * kCount) {
    T xs[kCount] = {};
    T ys[kCount] = {};
    const T *own_x = &x[first], *own_y = &y[first];
    const auto fetch = [&](int present) {
#pragma unroll
      for (int k = 0; k < kCount; ++k, own_x += kThreads * x.stride, own_y += kThreads * y.stride) {
        if (k < present) xs[k] = __ldg(own_x);
        if (Total::kReadsY && k < present) ys[k] = __ldg(own_y);
      }
    };
    if (first + (kCount - 1) * kThreads < count) {
      fetch(kCount);
    } else {
      fetch(static_cast<int>(count - first - 1) / kThreads + 1);
    }
    total.add(xs, ys, first);
  }
  merge_block(total);
  if (threadIdx.x != 0) return;
  totals[blockIdx.x] = total;
  if (gridDim.x == 1) *result = total.result();
}

template <class Total>
__global__ void __launch_bounds__(kThreads)
    merge_kernel(Index /*first_block*/, const Total* totals, int count, double* result) {
  Total total;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += kThreads) total.merge(totals[i]);
  merge_block(total);
  if (threadIdx.x == 0) *result = total.result();
}

template <class T, class Total>
void run_reduction(Queue& queue, const BlasCall& call, double* result) {
  const Index each = kThreads * (Total::kReadsY ? 1 : 2) * kOwn<T>;
  const Index blocks = std::min(ceil_div(call.a.rows, each), 4 * gpu().processors);
  const Buffer<Total> totals(queue, blocks);
  launch(queue, {blocks, kThreads, 0}, reduce_kernel<T, Total>, Strided<T>(call.a),
         Strided<T>(call.b), call.a.rows, totals.data(), result);
  if (blocks > 1)
    launch(queue, {1, kThreads, 0}, merge_kernel<Total>, totals.data(), static_cast<int>(blocks),
           result);
}

}  // namespace

void reduce_vectors(Queue& queue, const BlasCall& call, double* result) {
  with_real(call.type(), [&]<class T>(T) {
    const auto run = call.routine == BlasRoutine::kAsum   ? run_reduction<T, Sum<false>>
                     : call.routine == BlasRoutine::kDot  ? run_reduction<T, Sum<true>>
                     : call.routine == BlasRoutine::kNrm2 ? run_reduction<T, Norm>
                                                          : run_reduction<T, Largest>;
    run(queue, call, result);
  });
}

void map_vectors(Queue& queue, const BlasCall& call) {
  with_real(call.type(), [&]<class T>(T) {
    switch (call.routine) {
      case BlasRoutine::kAxpy:
        return run_map<T>(queue, call, Axpy<T>{T(call.alpha)});
      case BlasRoutine::kCopy:
        return run_map<T>(queue, call, Copy<T>{});
      case BlasRoutine::kScal:
        return run_map<T>(queue, call, Scale<T>{T(call.alpha)});
      case BlasRoutine::kCscal:
        return run_map<float2>(queue, call, ScaleComplex{{float(call.alpha), float(call.beta)}});
      case BlasRoutine::kSwap:
        return run_map<T>(queue, call, Swap<T>{});
      default:
        return run_map<T>(queue, call,
                          Rotate<T>{{T(call.h[0]), T(call.h[1]), T(call.h[2]), T(call.h[3])}});
    }
  });
}

}  // namespace overtone::cuda
