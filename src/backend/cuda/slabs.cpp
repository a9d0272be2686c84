#include "backend/cuda/slabs.h"

#include "backend/cuda/pls_kernels.h"
#include "backend/cuda/prepared_rows.h"
#include "backend/cuda/transfer.h"
#include "backend/pls_cost.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

/// A taller slab would travel no faster.
constexpr Index kSlabBytes = Index{256} << 20;

}  // namespace

Slabs::Slabs(Queue& queue, const PlsProblem& problem, const double* origin)
    : x_(problem.x), source_(problem.source), origin_(origin), height_(x_.rows) {
  const MatrixView x = x_;
  try {
    if (stays_on_gpu(x, memory_limit())) resident_ = load(queue, 0, x.rows);
  } catch (const OutOfMemory&) {
    // Others hold the memory that it would have had.
  }
  if (!streamed()) return;
  const Index bytes = std::min({kSlabBytes, memory_limit() / 8, 2 * x.size()});
  height_ = std::clamp<Index>(bytes / (padded_stride(x.cols) * Index{sizeof(double)}), 1, x.rows);
}

MatrixView Slabs::whole() const {
  return {resident_.data(), x_.rows, x_.cols, padded_stride(x_.cols)};
}

Index Slabs::count() const { return ceil_div(x_.rows, height_); }

void Slabs::each(Queue& queue, const std::function<void(const Slab&)>& visit) const {
  if (!streamed()) return visit({0, 0, whole()});
  for (Index first = 0; first < x_.rows; first += height_) {
    const Index rows = std::min(height_, x_.rows - first);
    const Buffer<double> values = load(queue, first, rows);
    visit({first / height_, first, {values.data(), rows, x_.cols, padded_stride(x_.cols)}});
  }
}

Buffer<double> Slabs::load(Queue& queue, Index first, Index rows) const {
  const Index stride = padded_stride(x_.cols);
  Buffer<double> values;
  if (source_.program == nullptr) {
    values = upload_matrix(queue, x_.row_range(first, rows), stride);
  } else {
    values = Buffer<double>(queue, rows * stride);
    prepare_rows(queue, source_.row_range(first, rows), values.data(), stride);
  }
  centre_rows(queue, values.data(), {values.data(), rows, x_.cols, stride}, origin_);
  return values;
}

}  // namespace overtone::cuda
