#include "backend/cuda/blas_views.cuh"

namespace overtone::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kLines = 16;
constexpr int kCopySide = 32;

/// Adds alpha p[i] u[j] to entry j of line i, and alpha u[i] p[j] too if kTwice. A thread has one
/// j.
template <class T, bool kTwice>
__global__ void __launch_bounds__(kThreads)
    update_kernel(Index first_block, Lines<T> a, Strided<T> p, Strided<T> u, T alpha) {
  Index block = first_block + blockIdx.x;
  const int left = static_cast<int>(take_coordinate(block, tiles_of(a.width, kThreads))) * kThreads;
  const int top = static_cast<int>(block) * kLines;
  if (!a.meets(top, top + kLines, left, left + kThreads)) return;
  const int j = left + threadIdx.x;
  int first = a.part == Part::kUpper || a.part == Part::kAll ? 0 : j - top;
  int last = (a.part == Part::kUpper ? min(a.count, j + 1) : a.count) - top;
  if (j >= a.width) last = 0;
  T* own = a.data + top * a.pitch + j;
  T values[kLines];
#pragma unroll
  for (int i = 0; i < kLines; ++i) values[i] = i >= first && i < last ? own[i * a.pitch] : 0;

  const int line = min(top + static_cast<int>(threadIdx.x % kLines), a.count - 1);
  const int place = min(j, a.width - 1);
  const T p_line = p[line];
  const T u_line = kTwice ? u[line] : 0;
  const T u_own = alpha * u[place];
  const T p_own = kTwice ? alpha * p[place] : 0;
#pragma unroll
  for (int i = 0; i < kLines; ++i) {
    T value = values[i] + __shfl_sync(kAllLanes, p_line, i) * u_own;
    if (kTwice) value += __shfl_sync(kAllLanes, u_line, i) * p_own;
    if (i >= first && i < last) own[i * a.pitch] = value;
  }
}

template <class T>
void run_update(Queue& queue, const BlasCall& call) {
  const Lines<T> a(call.c, call.part);
  Strided<T> p(call.a);
  Strided<T> u(call.routine == BlasRoutine::kSyr ? call.a : call.b);
  if (column_major(call.c)) std::swap(p, u);
  launch(queue, {ceil_div(a.width, kThreads) * ceil_div(a.count, kLines), kThreads, 0},
         call.routine == BlasRoutine::kSyr2 ? update_kernel<T, true> : update_kernel<T, false>, a,
         p, u, T(call.alpha));
}

/// Lanes run down the columns of c. A square tile of a stays in cache, whatever its layout.
template <class T>
__global__ void __launch_bounds__(kThreads)
    entries_kernel(Index first_block, blas::Array a, blas::Array c, Part part, T beta) {
  Index block = first_block + blockIdx.x;
  const Index i =
      take_coordinate(block, tiles_of(c.rows, kCopySide)) * kCopySide + threadIdx.x % kCopySide;
  constexpr int kStep = kThreads / kCopySide;
  const auto column = [&](int k) {
    return block * kCopySide + threadIdx.x / kCopySide + k * kStep;
  };
  const auto exists = [&](int k) {
    return i < c.rows && column(k) < c.cols && lies_in(part, i, column(k));
  };
  const auto entry = [&](const blas::Array& array, int k) -> T& {
    return static_cast<T*>(array.data)[i * array.row_stride + column(k) * array.col_stride];
  };
  T values[kCopySide / kStep] = {};
  T kept[kCopySide / kStep] = {};
#pragma unroll
  for (int k = 0; k < kCopySide / kStep; ++k) {
    if (exists(k) && a.data != nullptr) values[k] = entry(a, k);
    if (exists(k) && beta != 0) kept[k] = entry(c, k);
  }
#pragma unroll
  for (int k = 0; k < kCopySide / kStep; ++k) {
    const T scaled = beta * kept[k];
    if (exists(k))
      entry(c, k) = beta == 0 ? values[k] : a.data == nullptr ? scaled : values[k] + scaled;
  }
}

}  // namespace

void update_matrix(Queue& queue, const BlasCall& call) {
  with_real(call.type(), [&]<class T>(T) { run_update<T>(queue, call); });
}

void map_matrix(Queue& queue, const BlasCall& call) {
  const bool copies = call.routine == BlasRoutine::kCopy;
  const bool flip = std::abs(call.c.col_stride) < std::abs(call.c.row_stride) && call.c.cols > 1;
  const blas::Array a = copies ? call.a : blas::Array();
  const blas::Array c = flip ? call.c.transposed() : call.c;
  with_real(call.type(), [&]<class T>(T) {
    launch(queue, {ceil_div(c.rows, kCopySide) * ceil_div(c.cols, kCopySide), kThreads, 0},
           entries_kernel<T>, flip ? a.transposed() : a, c, flip ? flipped(call.part) : call.part,
           T(call.beta));
  });
}

}  // namespace overtone::cuda
