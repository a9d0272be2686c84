#include <array>

#include "backend/backend.h"
#include "backend/cuda/launch.cuh"
#include "backend/cuda/row_steps.h"
#include "backend/cuda/transfer.h"

namespace overtone::cuda {
namespace {

constexpr int kMostRowThreads = 256;

struct BlockTeam {
  template <class Action>
  __device__ void each(int n, Action action) const {
    for (int j = threadIdx.x; j < n; j += blockDim.x) action(j);
    __syncthreads();
  }

  template <class Term>
  __device__ double sum(int n, Term term) const {
    double sums[] = {0};
    for (int j = threadIdx.x; j < n; j += blockDim.x) sums[0] += term(j);
    block_sums(sums);
    return sums[0];
  }

  /// Each warp finds it alone.
  template <class Term>
  __device__ double largest(int n, Term term) const {
    double most = 0;
    for (int j = threadIdx.x % kWarp; j < n; j += kWarp) most = fmax(most, term(j));
    return warp_largest(most);
  }
};

struct RowTask {
  RowTables tables;
  MatrixView rows;
  double* out;
  int outputs;
  Index stride;
  Index widest;
  Index blocks;
  /// Two rows for each block, unless they fit in shared memory.
  double* scratch;
  int* odd;
};

/// A block takes a spectrum through every stage before it reads the next.
template <bool kShared>
__global__ void __launch_bounds__(kMostRowThreads) rows_kernel(Index first_block, RowTask task) {
  extern __shared__ double shared_rows[];
  const Index block = first_block + blockIdx.x;
  double* own = kShared ? shared_rows : task.scratch + 2 * block * task.widest;
  RowRun run(BlockTeam(), own, own + task.widest);
  for (Index i = block; i < task.rows.rows; i += task.blocks) {
    const double* result = run.run(task.tables, task.rows.data + i * task.rows.stride,
                                   static_cast<int>(task.rows.cols));
    double* out = task.out + i * task.stride;
    for (int j = threadIdx.x; j < task.stride; j += blockDim.x)
      out[j] = j < task.outputs ? result[j] : 0;
  }
  if (run.met_odd_value()) *task.odd = 1;
}

}  // namespace

RowSteps::RowSteps(Queue& queue, const RowProgram& program) : queue_(queue), program_(program) {
  const std::array<int, 1> no{};
  Parcel<const std::byte> parcel;
  const auto add = [&](const auto& table) {
    return parcel.add(std::as_bytes(std::span(table)), 8);
  };
  const std::array starts{add(program.stages()), add(program.numbers()), add(program.places()),
                          add(no)};
  memory_ = upload_parcel(queue, parcel);
  tables_ = {reinterpret_cast<const RowStage*>(memory_.data() + starts[0]),
             static_cast<int>(program.stages().size()),
             reinterpret_cast<const double*>(memory_.data() + starts[1]),
             reinterpret_cast<const int*>(memory_.data() + starts[2])};
  odd_ = reinterpret_cast<int*>(memory_.data() + starts[3]);
}

void RowSteps::run(MatrixView rows, double* out, Index stride) {
  const Index widest = program_.widest();
  const Index bytes = 2 * widest * Index{sizeof(double)};
  const bool shared = bytes <= kPlainSharedBytes;
  const Index most = shared
                         ? 256 * gpu().processors
                         : std::clamp<Index>(memory_limit() / 16 / bytes, 1, 4 * gpu().processors);
  const Index blocks = std::min(rows.rows, most);
  const Buffer<double> scratch(queue_, shared ? 0 : 2 * blocks * widest);
  const int threads = widest <= 256 ? kWarp : widest <= 1536 ? 128 : kMostRowThreads;
  const Index work = 2 * widest * kAccessWork + 4 * static_cast<Index>(program_.operations());
  launch(
      queue_,
      {blocks, threads, ceil_div(rows.rows, blocks) * work, shared ? static_cast<int>(bytes) : 0},
      shared ? rows_kernel<true> : rows_kernel<false>,
      RowTask{tables_, rows, out, static_cast<int>(program_.outputs()), stride, widest, blocks,
              scratch.data(), odd_});
}

void RowSteps::finish() const {
  int odd = 0;
  copy_from_gpu(queue_, &odd, odd_, sizeof odd);
  if (odd != 0) throw OddValues();
}

}  // namespace overtone::cuda
