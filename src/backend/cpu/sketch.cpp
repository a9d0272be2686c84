#include "backend/cpu/sketch.h"

#include <array>
#include <limits>

#include "backend/cpu/blas.h"
#include "backend/cpu/kernels.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr double kLargestSquare = 0x1p100;
/// Covers whatever underflows, in a sketch or in the exact distance.
constexpr double kSmallestSquare = 0x1p-100;

/// A float that is not below the value.
float rounded_up(double value) {
  if (std::abs(value) > 0x1p120) return value > 0 ? kInfinity : -0x1p120F;
  return static_cast<float>(value + std::abs(value) * 0x1p-22 + 0x1p-120);
}

}  // namespace

// The dot product of two rows errs by at most depth * 2^-23 of their squared lengths together. The
// remainder is the root of a difference, and so has half the digits of a double.
Sketch::Sketch(const Context& context, MatrixView x, const Outline& outline)
    : has_remainder_(!outline.directions.empty()),
      depth_(has_remainder_ ? outline.directions.rows() + 1 : x.cols),
      unit_(outline.scale * outline.scale),
      values_(x.rows * depth_),
      low_(x.rows),
      high_(x.rows) {
  const Kernels& simd = kernels(context);
  const double margin = static_cast<double>(depth_ + 8) * 0x1p-23 +
                        (has_remainder_ ? 8 * std::sqrt(static_cast<double>(x.cols) * 0x1p-53) : 0);
  const Index block = std::max<Index>(8, row_grain(x.cols) / 8 * 8);
  const Index kept = outline.directions.rows();
  const Matrix axes = transposed(outline.directions);
  parallel_ranges(context, x.rows, 4 * block, [&](Index first, Index last) {
    Matrix gaps = Matrix::unset(std::min(block, last - first), x.cols);
    Matrix scores = Matrix::unset(gaps.rows(), depth_);
    Vector squares(gaps.rows());
    for (Index top = first; top < last; top += block) {
      const Index count = std::min(block, last - top);
      for (Index i = 0; i < count; ++i) {
        std::copy_n(x[top + i], x.cols, gaps[i]);
        simd.add(x.cols, -1, outline.centre.data(), gaps[i]);
        squares[i] = simd.dot(x.cols, gaps[i], gaps[i]);
      }
      if (has_remainder_) {
        gemm(gaps.view().row_range(0, count), Transpose::kNo, axes, Transpose::kNo, 0,
             scores.data(), depth_);
      }
      for (Index i = 0; i < count; ++i) {
        double* own = has_remainder_ ? scores[i] : gaps[i];
        if (has_remainder_)
          own[kept] = std::sqrt(std::max(0.0, squares[i] - simd.dot(kept, own, own)));
        // A row beyond the range of a float has no bounds, and is always measured.
        const double square = squares[i] * unit_;
        const bool fits = square < kLargestSquare;
        const double scale = fits ? outline.scale : 0;
        float* out = values_.data() + (top + i) * depth_;
        for (Index d = 0; d < depth_; ++d) out[d] = static_cast<float>(own[d] * scale);
        low_[top + i] =
            fits ? static_cast<float>(square * (1 - margin) - kSmallestSquare) : -kInfinity;
        high_[top + i] =
            fits ? static_cast<float>(-square * (1 + margin) - kSmallestSquare) : -kInfinity;
      }
    }
  });
}

SketchPanel::SketchPanel(const Context& context, const Sketch& sketch, std::span<const Index> rows,
                         Side side)
    : strip_(table_for<ScreenKernels>(context).strip),
      depth_(sketch.depth()),
      size_(std::ssize(rows)),
      side_(side),
      values_(round_up(size_, strip_) * (depth_ + 1)) {
  const float factor = side == Side::kLower ? -2 : 2;
  const Index grain = round_up(row_grain(depth_), strip_);
  parallel_ranges(context, round_up(size_, strip_), grain, [&](Index first, Index last) {
    for (Index column = first; column < last; ++column) {
      const Index row = rows[std::min(column, size_ - 1)];
      const float* own = sketch[row];
      float* out = top_of(column);
      out[0] = sketch.offset(row, side);
      for (Index d = 0; d < depth_; ++d) out[(d + 1) * strip_] = factor * own[d];
      // Two remainders are nearest if they are parallel, and farthest if they are opposed.
      if (sketch.has_remainder()) out[depth_ * strip_] = -2 * own[depth_ - 1];
    }
  });
}

float* SketchPanel::top_of(Index column) {
  return values_.data() + column / strip_ * strip_ * (depth_ + 1) + column % strip_;
}

void SketchPanel::remove(Index column) {
  const float* last = top_of(--size_);
  float* own = top_of(column);
  for (Index d = 0; d <= depth_; ++d) own[d * strip_] = last[d * strip_];
}

Bounds::Places Bounds::within(double square) const {
  const float limit = rounded_up((side == Side::kLower ? square : -square) * unit);
  return {places, places + simd.at_most(values, count, limit, places)};
}

Bounds::Places Bounds::within(double distance, double x_reach, const float* keys, float key) const {
  // Keys are at most one in size, so the margin covers their rounding.
  const KeyedLimit limit{keys + first, key, rounded_up(distance + 1e-6 * (1 + distance)),
                         rounded_up(x_reach * x_reach * unit)};
  return {places, places + simd.at_most_keyed(values, count, limit, places)};
}

Bounds::Places Bounds::least(Index k) const {
  const Index groups = round_up(3 * k, simd.strip);
  float limit = kInfinity;
  if (groups <= count) {
    simd.group_minima(values, groups, count / groups, scratch);
    std::nth_element(scratch, scratch + k - 1, scratch + groups);
    limit = scratch[k - 1];
  }
  return {places, places + simd.at_most(values, count, limit, places)};
}

void screen(const Context& context, const Sketch& sketch, std::span<const Index> rows,
            const SketchPanel& panel, const std::function<void(Index, const Bounds&)>& visit) {
  constexpr Index kMostRows = 128;
  constexpr Index kTaskWork = Index{1} << 22;
  const auto& simd = table_for<ScreenKernels>(context);
  // A deep panel comes from memory, so many rows must share each pass over it.
  const bool deep = sketch.depth() > 64;
  const Index block = std::min(std::ssize(rows), deep ? kMostRows : 8);
  const Index width = std::min<Index>(round_up(panel.size(), simd.strip), deep ? 4096 : 16384);
  if (block == 0 || width == 0) return;
  // Rows a power of two apart would share their sets in the cache.
  const Index stride = width + 16;
  // Even a few rows are shared out, since their visits may have much to measure.
  const Index worthwhile =
      round_up(1 + kTaskWork / ((panel.size() + 64) * (sketch.depth() + 16)), block);
  const Index grain =
      std::min(worthwhile, round_up(ceil_div(std::ssize(rows), 2 * free_threads(context)), 8));

  parallel_ranges(context, std::ssize(rows), grain, [&](Index first, Index last) {
    FloatStorage values((block + 1) * stride);
    std::vector<int, detail::Allocator<int>> places(width);
    std::array<const float*, kMostRows> own;
    std::array<float, kMostRows> starts;
    Bounds bounds{.simd = simd,
                  .side = panel.side(),
                  .unit = sketch.unit(),
                  .places = places.data(),
                  .scratch = values.data() + block * stride};
    for (Index top = first; top < last; top += block) {
      const Index count = std::min(block, last - top);
      for (Index i = 0; i < count; ++i) {
        own[i] = sketch[rows[top + i]];
        starts[i] = sketch.offset(rows[top + i], panel.side());
      }
      for (bounds.first = 0; bounds.first < panel.size(); bounds.first += width) {
        if (bounds.first > 0) context.checkpoint();
        bounds.count = std::min(width, panel.size() - bounds.first);
        simd.bounds(own.data(), starts.data(), count, sketch.depth(), panel.from(bounds.first),
                    ceil_div(bounds.count, simd.strip), values.data(), stride);
        for (Index i = 0; i < count; ++i) {
          bounds.values = values.data() + i * stride;
          visit(top + i, bounds);
        }
      }
    }
  });
}

}  // namespace overtone::cpu
