// A warp interprets the program on a tile at a time. Its slots lie in shared memory, and the latest
// value in registers. Each lane has every 32nd pair of elements.

#include <cuda_pipeline_primitives.h>

#include "backend/band_arithmetic.h"
#include "backend/cuda/band_kernel.h"
#include "backend/cuda/launch.cuh"

namespace overtone::cuda {
namespace {

/// Of a tile's values in the widest work type. The more, the less a step's dispatch counts.
constexpr int kTileBytes = 2048;
constexpr int kMostWarps = 4;
constexpr int kBlocksPerProcessor = 7;

struct WarpMemory {
  int slots;
  int totals;
  int steps;
};

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first;
  T second;
};

/// Inlined for each element, these would take all the registers.
template <class T>
__device__ __noinline__ T call_apart(BandOp op, T a, T b) {
  return called(op, a, b);
}

template <class Word>
class WarpTile {
 public:
  static constexpr int kTile = kTileBytes / sizeof(Word);
  static constexpr int kOwn = kTile / kWarp;

  __device__ WarpTile(const BandLaunch& launch, std::byte* slots, BandTotal* totals, Index first)
      : launch_(launch),
        slots_(slots),
        totals_(totals),
        first_(first),
        count_(static_cast<int>(min(Index{kTile}, launch.count - first))) {}

  __device__ __forceinline__ void run(const BandInstruction& step) {
    if (step.op == BandOp::kFetch) return fetch(step);
    with_fitting_type(step.type, [&]<class T>(T) {
      if (step.op == BandOp::kConvert) {
        convert<T>(step);
      } else {
        if (!step.a_is_latest) read<T>(step.a, [&](int e, T a) { latest_[e] = to_word(a); });
        if (step.op == BandOp::kStore) return write<T>(step);
        if (gives_output(step.op)) return total_up<T>(step);
        compute<T>(step);
      }
      if (step.needs_slot) keep<T>(step.target);
    });
  }

 private:
  template <class Visit>
  __device__ __forceinline__ static void with_fitting_type(ElementType type, Visit visit) {
    with_work_type(type, [&]<class T>(T zero) {
      if constexpr (sizeof(T) <= sizeof(Word)) visit(zero);
    });
  }

  /// Where the tile starts in an array.
  __device__ std::byte* address(int array, int bytes) const {
    const BandPlace place = launch_.places[array];
    return (place.resident != nullptr ? place.resident + launch_.first * bytes
                                      : launch_.staged + place.offset) +
           first_ * bytes;
  }

  __device__ static int lane() { return threadIdx.x % kWarp; }
  __device__ static int place(int e) { return e / 2 * 2 * kWarp + 2 * lane() + e % 2; }
  template <class T>
  __device__ T latest(int e) const {
    return from_word<T>(latest_[e]);
  }

  __device__ __forceinline__ void fetch(const BandInstruction& step) const {
    const std::byte* source = address(step.a, step.bytes);
    std::byte* slot = slots_ + step.target * kTileBytes;
    __syncwarp();
    // A pinned buffer has room for a whole last tile.
    const bool whole = count_ == kTile || launch_.places[step.a].resident == nullptr;
    if (whole && reinterpret_cast<std::uintptr_t>(source) % 16 == 0) {
#pragma unroll 1
      for (int at = 16 * lane(); at < kTile * step.bytes; at += 16 * kWarp)
        __pipeline_memcpy_async(slot + at, source + at, 16);
    } else {
      for (int at = lane(); at < kTile * step.bytes; at += kWarp)
        slot[at] = at < count_ * step.bytes ? source[at] : std::byte{};
    }
    if (step.more_fetches) return;
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  template <class T, class Take>
  __device__ __forceinline__ void read_slot(int slot, Take take) const {
    const auto* pairs = reinterpret_cast<const Pair<T>*>(slots_ + slot * kTileBytes) + lane();
#pragma unroll
    for (int e = 0; e < kOwn; e += 2) {
      const Pair<T> pair = pairs[e / 2 * kWarp];
      take(e, pair.first);
      take(e + 1, pair.second);
    }
  }

  template <class T, class Take>
  __device__ __forceinline__ void read(int operand, Take take) const {
    if (operand >= 0) return read_slot<T>(operand, take);
    const T value = from_word<T>(launch_.constants[~operand]);
#pragma unroll
    for (int e = 0; e < kOwn; ++e) take(e, value);
  }

  /// The slot may last have held elements of another size, and so those of other lanes.
  template <class T>
  __device__ __forceinline__ void keep(int slot) const {
    auto* pairs = reinterpret_cast<Pair<T>*>(slots_ + slot * kTileBytes) + lane();
    __syncwarp();
#pragma unroll
    for (int e = 0; e < kOwn; e += 2) pairs[e / 2 * kWarp] = {latest<T>(e), latest<T>(e + 1)};
  }

  template <class T>
  __device__ __forceinline__ void convert(const BandInstruction& step) {
    if (!step.a_is_latest) {
      return with_element(step.other, [&]<class From>(From) {
        if constexpr (sizeof(From) <= sizeof(Word))
          read_slot<From>(step.a, [&](int e, From a) { latest_[e] = to_word(converted<T>(a)); });
      });
    }
    with_fitting_type(step.other, [&]<class From>(From) {
#pragma unroll
      for (int e = 0; e < kOwn; ++e) latest_[e] = to_word(converted<T>(latest<From>(e)));
    });
  }

  template <class T>
  __device__ __forceinline__ void compute(const BandInstruction& step) {
    T b[kOwn];
    read<T>(step.b, [&](int e, T value) { b[e] = value; });
    const auto each = [&](auto function) {
#pragma unroll
      for (int e = 0; e < kOwn; ++e) latest_[e] = to_word<T>(function(latest<T>(e), b[e]));
    };
    if (step.op == BandOp::kWhere) {
      read<T>(step.c, [&](int e, T test) { latest_[e] = test != 0 ? latest_[e] : to_word(b[e]); });
    } else if (!is_call(step.op)) {
      with_operation<T>(step.op, each);
    } else if (!inlined<T, BandOp::kLog10, BandOp::kLog, BandOp::kExp>(step.op, each)) {
      each([&](T x, T y) { return call_apart(step.op, x, y); });
    }
  }

  /// Runs the operation without a call, if it is one of these. That lets float32 keep up with the
  /// memory. The wide kernel does so anyway, and has no registers to spare.
  template <class T, BandOp... kOps, class Each>
  __device__ __forceinline__ static bool inlined(BandOp op, Each each) {
    if constexpr (std::is_same_v<T, float> && sizeof(Word) == 4) {
      return ((op == kOps && (each([](T x, T y) { return called(kOps, x, y); }), true)) || ...);
    } else {
      return false;
    }
  }

  template <class T>
  __device__ __forceinline__ void write(const BandInstruction& step) const {
    with_stored_type<T>(step, [&]<class S>(S) {
      S* out = reinterpret_cast<S*>(address(launch_.first_output + step.target, sizeof(S)));
      const auto stored = [&](int e) { return static_cast<S>(latest<T>(e)); };
      if (count_ == kTile) {
        auto* pairs = reinterpret_cast<Pair<S>*>(out) + lane();
#pragma unroll
        for (int e = 0; e < kOwn; e += 2) pairs[e / 2 * kWarp] = {stored(e), stored(e + 1)};
      } else {
#pragma unroll
        for (int e = 0; e < kOwn; ++e) {
          if (place(e) < count_) out[place(e)] = stored(e);
        }
      }
    });
  }

  template <class T>
  __device__ __forceinline__ void total_up(const BandInstruction& step) const {
    const auto fold = [&](auto total, auto term, auto join) {
#pragma unroll
      for (int e = 0; e < kOwn; ++e) {
        if (place(e) < count_) total = join(total, term(latest<T>(e)));
      }
      return total;
    };
    add_to_total<T>(step.op, fold, totals_[step.target * blockDim.x + threadIdx.x]);
  }

  const BandLaunch& launch_;
  std::byte* slots_;
  BandTotal* totals_;
  Index first_;
  int count_;
  Word latest_[kOwn];
};

template <class Word>
__global__ void __launch_bounds__(kMostWarps* kWarp, kBlocksPerProcessor)
    band_kernel(const __grid_constant__ BandLaunch launch, WarpMemory memory) {
  extern __shared__ __align__(16) std::byte shared[];
  const int warps = blockDim.x / kWarp;
  const int own_bytes = memory.slots * kTileBytes;
  auto* totals = reinterpret_cast<BandTotal*>(shared + warps * own_bytes);
  const auto each_total = [&](auto visit) {
    for (int s = 0; memory.totals > 0 && s < memory.steps; ++s) {
      const BandInstruction step = launch.steps[s];
      if (gives_output(step.op) && step.op != BandOp::kStore)
        visit(step, totals + step.target * blockDim.x);
    }
  };
  each_total([](BandInstruction step, BandTotal* own) { own[threadIdx.x] = empty_total(step.op); });

  constexpr int kTile = WarpTile<Word>::kTile;
  const auto* steps = reinterpret_cast<const int4*>(launch.steps);
  const Index stride = Index{gridDim.x} * warps * kTile;
  for (Index first = warp_number(0) * kTile; first < launch.count; first += stride) {
    WarpTile<Word> tile(launch, shared + threadIdx.x / kWarp * own_bytes, totals, first);
    // The wide kernel has no registers to spare for reading a step ahead.
    constexpr bool kAhead = sizeof(Word) == 4;
    int4 words = __ldg(steps);
    for (int s = 0; s < memory.steps; ++s) {
      if (!kAhead) words = __ldg(steps + s);
      BandInstruction step;
      memcpy(&step, &words, sizeof step);
      if (kAhead && s + 1 < memory.steps) words = __ldg(steps + s + 1);
      tile.run(step);
    }
  }

  each_total([&](BandInstruction step, BandTotal* own) {
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
      __syncthreads();
      if (threadIdx.x < half) merge_total(step.op, own[threadIdx.x + half], own[threadIdx.x]);
    }
    if (threadIdx.x == 0) launch.totals[blockIdx.x * memory.totals + step.target] = own[0];
  });
}

/// Asked for once: threads that each asked for their own share could lower one another's.
int most_shared_bytes() {
  static const int bytes = [] {
    int most = 0;
    check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0),
          "describe the GPU");
    for (const auto kernel : {band_kernel<std::uint32_t>, band_kernel<std::uint64_t>}) {
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
            "reserve shared memory");
    }
    return most;
  }();
  return bytes;
}

}  // namespace

BandGrid::BandGrid(const BandProgram& program)
    : program_(program),
      narrow_(std::ranges::all_of(program.steps, [](const BandInstruction& step) {
        return element_bytes(step.type) == 4;
      })) {
  warp_bytes_ = program.slots * kTileBytes + program.totals.size() * kWarp * sizeof(BandTotal);
  if (warp_bytes_ > most_shared_bytes()) {
    throw DeviceError(text("the expression holds ", program.slots + std::ssize(program.totals),
                           " values at once, too many for this GPU"));
  }
  warps_ = 4 * kMostWarps * warp_bytes_ <= most_shared_bytes() ? kMostWarps : 1;
}

// Totals keep a block for many tiles, so that few need merging.
Index BandGrid::blocks_for(Index count) const {
  const Index per_processor = program_.totals.empty() ? 256 : 2 * kBlocksPerProcessor;
  return std::min(ceil_div(count, Index{warps_} * kTileBytes / (narrow_ ? 4 : 8)),
                  per_processor * gpu().processors);
}

void BandGrid::launch(Queue& queue, const BandLaunch& launch, Index blocks) const {
  const WarpMemory memory{static_cast<int>(program_.slots),
                          static_cast<int>(program_.totals.size()),
                          static_cast<int>(program_.steps.size())};
  const auto kernel = narrow_ ? band_kernel<std::uint32_t> : band_kernel<std::uint64_t>;
  queue.context().checkpoint();
  kernel<<<static_cast<unsigned>(blocks), warps_ * kWarp, warps_ * warp_bytes_, queue.stream()>>>(
      launch, memory);
  check(cudaGetLastError(), "launch a kernel");
}

}  // namespace overtone::cuda
