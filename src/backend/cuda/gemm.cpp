#include "backend/cuda/gemm.h"

#include "backend/cuda/squares.h"
#include "backend/cuda/transfer.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

std::vector<GemmPart> cut_depth(Index rows, Index cols, Index depth, Index slices) {
  const Index step = round_up(ceil_div(depth, slices), 16);
  std::vector<GemmPart> parts;
  for (Index first = 0; first < depth; first += step) {
    parts.push_back({0, rows, first, std::min(step, depth - first), 0, first / step * rows * cols});
  }
  return parts;
}

}  // namespace

Gemm::Gemm(Queue& queue, const GemmSpec& spec, const std::vector<GemmPart>& parts)
    : spec_(spec), parts_(upload(queue, parts)) {
  for (const GemmPart& part : parts) {
    most_rows_ = std::max(most_rows_, part.rows);
    most_depth_ = std::max(most_depth_, part.depth);
  }
}

void Gemm::run(Queue& queue) const { run_gemm(queue, spec_, parts_, most_rows_, most_depth_); }

Index SlicedGemm::slices_for(Index rows, Index cols, Index depth) {
  const Index tiles = ceil_div(rows, kGemmRows) * ceil_div(cols, kGemmCols);
  return std::clamp<Index>(8 * gpu().processors / tiles, 1, ceil_div(depth, 256));
}

SlicedGemm::SlicedGemm(Queue& queue, Factor a, Factor b, double* out, Index rows, Index cols,
                       Index depth, Index slices, bool lower_only)
    : out_(out),
      size_(rows * cols),
      parts_(cut_depth(rows, cols, depth, slices)),
      partials_(queue, parts_.size() > 1 ? std::ssize(parts_) * size_ : 0),
      gemm_(queue,
            {a, b, parts_.size() > 1 ? partials_.data() : out, cols, cols, nullptr, nullptr,
             lower_only},
            parts_) {
  if (lower_only) partials_.fill_bytes(0);
}

void SlicedGemm::run(Queue& queue) const {
  gemm_.run(queue);
  if (parts_.size() > 1) sum_slices(queue, partials_.data(), std::ssize(parts_), size_, out_);
}

Buffer<double> cross_products(Queue& queue, Factor a, Index order, Index depth) {
  Buffer<double> out(queue, order * order);
  SlicedGemm(queue, a, a, out.data(), order, order, depth,
             SlicedGemm::slices_for(order, (order + 1) / 2, depth), true)
      .run(queue);
  mirror_lower_half(queue, out.data(), order);
  return out;
}

}  // namespace overtone::cuda
