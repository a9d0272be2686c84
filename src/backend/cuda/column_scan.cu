#include "backend/cuda/column_scan.h"
#include "backend/cuda/launch.cuh"
#include "backend/row_kernels.h"

namespace overtone::cuda {
namespace {

constexpr int kScanThreads = 128;
constexpr Index kMostGroups = 128;

struct Summary {
  double sum;
  double squares;
  double low;
  double high;
  double wide;

  static __device__ Summary none(double first) { return {0, 0, first, first, 0}; }
  __device__ void add(const Summary& other) {
    sum += other.sum;
    squares += other.squares;
    low = fmin(low, other.low);
    high = fmax(high, other.high);
    wide += other.wide;
  }
};

/// A thread takes one column of every so many rows.
__global__ void summarise_kernel(Index first_block, MatrixView rows, const double* first,
                                 Index groups, Summary* parts) {
  Index group = first_block + blockIdx.x;
  const Index j =
      take_coordinate(group, tiles_of(rows.cols, kScanThreads)) * kScanThreads + threadIdx.x;
  if (j >= rows.cols) return;
  const double anchor = first[j];
  Summary own = Summary::none(anchor);
#pragma unroll 8
  for (Index i = group; i < rows.rows; i += groups) {
    const double value = rows.data[i * rows.stride + j];
    const double gap = value - anchor;
    own.add({gap, gap * gap, value, value, static_cast<float>(value) == value ? 0.0 : 1.0});
  }
  parts[group * rows.cols + j] = own;
}

__global__ void merge_scan_kernel(Index first_block, const Summary* parts, Index groups,
                                  Index width, const double* first, bool starts, double* scan) {
  const Index j = (first_block + blockIdx.x) * kScanThreads + threadIdx.x;
  if (j >= width) return;
  const auto at = [&](ColumnScan::Row row) -> double& { return scan[row * width + j]; };
  Summary all = starts
                    ? Summary::none(first[j])
                    : Summary{at(ColumnScan::kSums), at(ColumnScan::kSquares), at(ColumnScan::kLow),
                              at(ColumnScan::kHigh), at(ColumnScan::kWide)};
#pragma unroll 8
  for (Index group = 0; group < groups; ++group) all.add(parts[group * width + j]);
  at(ColumnScan::kFirst) = first[j];
  at(ColumnScan::kSums) = all.sum;
  at(ColumnScan::kSquares) = all.squares;
  at(ColumnScan::kLow) = all.low;
  at(ColumnScan::kHigh) = all.high;
  at(ColumnScan::kWide) = all.wide;
}

}  // namespace

void add_to_scan(Queue& queue, MatrixView rows, bool first, double* scan) {
  const Index groups = std::min(ceil_div(rows.rows, 32), kMostGroups);
  const Index tiles = ceil_div(rows.cols, kScanThreads);
  const Buffer<Summary> parts(queue, groups * rows.cols);
  const double* anchor = first ? rows.data : scan + ColumnScan::kFirst * rows.cols;
  launch(queue,
         {groups * tiles, kScanThreads, ceil_div(rows.rows, groups) * kScanThreads * kAccessWork},
         summarise_kernel, rows, anchor, groups, parts.data());
  launch(queue, {tiles, kScanThreads, 5 * groups * kScanThreads * kAccessWork}, merge_scan_kernel,
         parts.data(), groups, rows.cols, anchor, first, scan);
}

}  // namespace overtone::cuda
