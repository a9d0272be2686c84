// Forward substitution in one launch. A block owns a band of rows. Its workers stream the band
// through their registers and take in each piece of the solution as earlier blocks publish it. One
// more warp watches for those pieces, and then solves the band's own. No block is inverted, so the
// error is that of plain substitution. An upper triangle is a lower one, read from its end.

#include "backend/cuda/blas_views.cuh"

namespace overtone::cuda {
namespace {

/// A band is so many pieces of a warp's width, and each piece's rows have four warps of workers.
constexpr int kPieces = 4;
constexpr int kBand = kPieces * kWarp;
constexpr int kWorkers = 4 * kBand;
constexpr int kThreads = kWorkers + kWarp;
/// How many values a worker has in each piece's columns.
constexpr int kOwn = 8;
constexpr int kGroup = 4;

template <class T>
struct System {
  const T* a;
  Index row_stride;
  Index col_stride;
  Strided<T> x;
  int order;
  bool unit;
  /// All ones at first, as is the count before them. An entry is its own flag, so it needs no
  /// fence.
  T* published;
  int* tickets;
};

__device__ bool is_unset(double value) { return __double_as_longlong(value) == -1; }
__device__ bool is_unset(float value) { return __float_as_int(value) == -1; }

/// The two roles meet at different places in the code.
__device__ __forceinline__ void meet() {
  asm volatile("bar.sync 1, %0;" ::"n"(kThreads) : "memory");
}

/// kSharers workers have parts of one row's sum.
template <class T, int kSharers>
struct BandMemory {
  /// [piece][column][row], below the diagonal and divided by it.
  T corners[kPieces][kWarp][kWarp + 1];
  T solved[2][kWarp];
  T sums[kSharers][kWarp + 1];
};

/// Lanes lie along the matrix's lines: down the rows if four workers share one, else along them.
template <class T, int kSharers>
class Worker {
 public:
  __device__ Worker(const System<T>& system, int band, BandMemory<T, kSharers>& memory)
      : system_(system), memory_(memory), band_(band) {
    const int top = band * kBand + piece() * kWarp;
    needed_ = top < system.order ? top / kWarp : 0;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      next_[r] = system.a + min(top + row(r), system.order - 1) * system.row_stride +
                 column(0) * system.col_stride;
    }
  }

  __device__ __forceinline__ void run() {
#pragma unroll
    for (int slot = 0; slot < kPieces; ++slot) load(slot, slot);
    for (int first = 0; first < band_ * kPieces; first += kPieces) {
#pragma unroll
      for (int slot = 0; slot < kPieces; ++slot) {
        meet();
        if (needed_ > 0) use(slot);
        load(slot, first + kPieces + slot);
      }
    }
#pragma unroll
    for (int own = 0; own < kPieces; ++own) {
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        if (piece() == own) memory_.sums[sharer()][row(r)] = sums_[r];
      }
      meet();
      if (own == kPieces - 1) break;
      meet();
      if (band_ * kPieces + own < needed_) use(own);
    }
  }

 private:
  static constexpr bool kDown = kSharers == 4;
  static constexpr int kColumns = kWarp / kSharers;
  static constexpr int kRows = kOwn / kColumns;

  static __device__ int piece() { return threadIdx.x / kBand; }
  static __device__ int quarter() { return threadIdx.x / kWarp % 4; }
  static __device__ int sharer() { return kDown ? quarter() : threadIdx.x % kSharers; }
  static __device__ int row(int r) {
    const int lane = threadIdx.x % kWarp;
    return kDown ? lane : kOwn * quarter() + lane / kSharers + r * kColumns;
  }
  static __device__ int column(int c) { return sharer() + c * kSharers; }

  __device__ __forceinline__ void load(int slot, int number) {
    if (number >= needed_) return;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        values_[slot][r][c] = __ldg(next_[r]);
        next_[r] += kSharers * system_.col_stride;
      }
    }
  }

  __device__ __forceinline__ void use(int slot) {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const T x = memory_.solved[slot % 2][column(c)];
#pragma unroll
      for (int r = 0; r < kRows; ++r) sums_[r] += values_[slot][r][c] * x;
    }
  }

  const System<T>& system_;
  BandMemory<T, kSharers>& memory_;
  int band_;
  /// How many pieces lie to the left of its rows' own.
  int needed_;
  const T* next_[kRows];
  T values_[kPieces][kRows][kColumns];
  T sums_[kRows] = {};
};

/// Every lane solves kGroup unknowns for itself, so a shuffle's delay is paid once for them all.
template <class T>
__device__ __forceinline__ T solve_corner(const T (&corner)[kWarp][kWarp + 1], T own) {
  const int lane = threadIdx.x % kWarp;
#pragma unroll
  for (int first = 0; first < kWarp; first += kGroup) {
    T x[kGroup];
#pragma unroll
    for (int k = 0; k < kGroup; ++k) x[k] = __shfl_sync(kAllLanes, own, first + k);
#pragma unroll
    for (int k = 0; k < kGroup; ++k) {
#pragma unroll
      for (int later = k + 1; later < kGroup; ++later)
        x[later] = fma(-corner[first + k][first + later], x[k], x[later]);
      const T factor = corner[first + k][lane];
      if (lane > first + k) own = fma(-factor, x[k], own);
    }
  }
  return own;
}

template <class T, int kSharers>
__device__ __forceinline__ void run_solver(const System<T>& system, int band,
                                           BandMemory<T, kSharers>& memory) {
  const int lane = threadIdx.x % kWarp;
  T targets[kPieces];
  T scales[kPieces];
#pragma unroll
  for (int own = 0; own < kPieces; ++own) {
    const int i = min(band * kBand + own * kWarp + lane, system.order - 1);
    targets[own] = system.x[i];
    scales[own] = system.unit ? 1 : 1 / system.a[i * (system.row_stride + system.col_stride)];
  }

  volatile T* published = system.published + lane;
  T seen[kPieces];
#pragma unroll
  for (int slot = 0; slot < kPieces; ++slot) seen[slot] = published[slot * kWarp];
  for (int left = band; left > 0; --left, published += kBand) {
#pragma unroll
    for (int slot = 0; slot < kPieces; ++slot) {
      while (__any_sync(kAllLanes, is_unset(seen[slot]))) {
        // Bands that have time leave the cache to those that are next.
        if (left > 2) __nanosleep(200);
#pragma unroll
        for (int later = slot; later < kPieces; ++later) seen[later] = published[later * kWarp];
      }
      memory.solved[slot % 2][lane] = seen[slot];
      meet();
      if (left > 1) seen[slot] = published[kBand + slot * kWarp];
    }
  }

#pragma unroll
  for (int own = 0; own < kPieces; ++own) {
    meet();
    T sums[kSharers];
#pragma unroll
    for (int s = 0; s < kSharers; ++s) sums[s] = memory.sums[s][lane];
#pragma unroll
    for (int half = kSharers / 2; half > 0; half /= 2) {
#pragma unroll
      for (int s = 0; s < half; ++s) sums[s] += sums[s + half];
    }
    const T x = solve_corner(memory.corners[own], (targets[own] - sums[0]) * scales[own]);
    published[own * kWarp] = is_unset(x) ? T(NAN) : x;
    memory.solved[own % 2][lane] = x;
    if (own < kPieces - 1) meet();
    const int i = band * kBand + own * kWarp + lane;
    if (i < system.order) system.x[i] = x;
  }
}

template <class T, int kSharers>
__global__ void __launch_bounds__(kThreads, 1)
    solve_kernel(Index /*first_block*/, const __grid_constant__ System<T> system) {
  __shared__ BandMemory<T, kSharers> memory;
  __shared__ int ticket;
  // Bands go to blocks as they start, so a block waits only for those that are running.
  if (threadIdx.x == 0) ticket = gridDim.x == 1 ? 0 : atomicAdd(system.tickets, 1) + 1;
  __syncthreads();
  const int band = ticket;
  if (threadIdx.x >= kWorkers) return run_solver(system, band, memory);

  constexpr int kEntries = kPieces * kWarp * kWarp / kWorkers;
  const auto each_entry = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < kEntries; ++k) {
      const int entry = k * kWorkers + threadIdx.x;
      const int piece = entry / (kWarp * kWarp);
      const int along = entry % kWarp;
      const int line = entry / kWarp % kWarp;
      visit(k, piece, kSharers == 4 ? along : line, kSharers == 4 ? line : along);
    }
  };
  T entries[kEntries];
  T diagonals[kEntries];
  each_entry([&](int k, int piece, int i, int j) {
    const Index top = band * kBand + piece * kWarp;
    const bool exists = j < i && top + i < system.order;
    const T* row = system.a + (top + i) * system.row_stride + top * system.col_stride;
    entries[k] = exists ? row[j * system.col_stride] : 0;
    diagonals[k] = exists && !system.unit ? row[i * system.col_stride] : 1;
  });
  each_entry([&](int k, int piece, int i, int j) {
    memory.corners[piece][j][i] = entries[k] / diagonals[k];
  });
  Worker<T, kSharers>(system, band, memory).run();
}

template <class T>
void run_solve(Queue& queue, const BlasCall& call) {
  const Index n = call.c.rows;
  const Index bands = ceil_div(n, kBand);
  const Buffer<T> published(queue, (bands + 1) * kBand);
  if (bands > 1) published.fill_bytes(0xff);
  System<T> system{values_of<T>(call.a),     call.a.row_stride,
                   call.a.col_stride,        Strided<T>(call.c),
                   static_cast<int>(n),      call.unit,
                   published.data() + kBand, reinterpret_cast<int*>(published.data())};
  if (call.part == Part::kUpper) {
    system.a += (n - 1) * (system.row_stride + system.col_stride);
    system.x.data += (n - 1) * system.x.stride;
    for (Index* stride : {&system.row_stride, &system.col_stride, &system.x.stride})
      *stride = -*stride;
  }
  launch(queue, {bands, kThreads, 0},
         column_major(call.a) ? solve_kernel<T, 4> : solve_kernel<T, 8>, system);
}

}  // namespace

void substitute(Queue& queue, const BlasCall& call) {
  with_real(call.type(), [&]<class T>(T) { run_solve<T>(queue, call); });
}

}  // namespace overtone::cuda
