#include "engine/projector.h"

#include <algorithm>

#include "backend/cpu/projection_kernels.h"
#include "core/parallel.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// More directions' values than this do not stay in the second cache.
constexpr Index kCachedValues = Index{1} << 16;

const cpu::ProjectionKernels& simd(const Context& context) {
  return cpu::table_for<cpu::ProjectionKernels>(context);
}

Index strip_width(const Context& context) {
  return Index{cpu::kStripVectors} * cpu::kernels(context).lanes;
}

Storage padded(Span values, Index size, double otherwise) {
  Storage out(size);
  std::ranges::fill(out, values.empty() ? otherwise : 0);
  std::ranges::copy(values, out.begin());
  return out;
}

Storage packed_directions(MatrixView directions, Index lanes, Index strip) {
  const Index count = round_up(directions.rows, lanes);
  Storage panel(count * directions.cols);
  double* out = panel.data();
  for (Index first = 0; first < count; first += strip) {
    const Index last = std::min(count, first + strip);
    for (Index j = 0; j < directions.cols; ++j) {
      for (Index a = first; a < last; ++a) *out++ = a < directions.rows ? directions[a][j] : 0;
    }
  }
  return panel;
}

void check_rows(const Context& context, MatrixView x, Index first, Index count) {
  const VectorOps ops(context);
  for (Index i = first; i < first + count; ++i) ops.check_row(x, i);
}

}  // namespace

Projection::Projection(const Context& context, Span centre, MatrixView directions)
    : simd_(&simd(context)),
      count_(directions.rows),
      panel_(packed_directions(directions, cpu::kernels(context).lanes, strip_width(context))),
      origin_(padded(centre, std::max(directions.cols, std::ssize(centre)), 0)) {}

bool Projection::suits(const Context& context) const { return simd_ == &simd(context); }

void Projection::for_scores(const Context& context, MatrixView x,
                            const std::function<void(Index, MatrixView)>& use) const {
  const Index lanes = cpu::kernels(context).lanes;
  const Index stride = round_up(count_, lanes);
  const Index block = std::ssize(panel_) > kCachedValues ? cpu::kMostBlockRows : lanes;
  const Index grain = round_up(4 * row_grain(x.cols + count_ * x.cols / 32), block);
  parallel_ranges(context, x.rows, grain, [&](Index first, Index last) {
    Storage scratch(block * cpu::kCentredWidth);
    Storage scores(block * stride + 1);
    for (Index top = first; top < last; top += block) {
      const Index count = std::min(block, last - top);
      if (stride > 0) {
        simd_->scores({x[top], x.stride, count, x.rows - top - count},
                      {panel_.data(), origin_.data(), x.cols, count_}, scratch.data(),
                      scores.data());
      }
      use(top, {scores.data(), count, count_, stride});
    }
  });
}

void for_scores(const Context& context, MatrixView x, Span centre, MatrixView directions,
                const std::function<void(Index, MatrixView)>& use) {
  Projection(context, centre, directions).for_scores(context, x, use);
}

Matrix scores_of(const Context& context, MatrixView x, Span centre, MatrixView directions,
                 Scan scan) {
  Matrix out = Matrix::unset(x.rows, directions.rows);
  for_scores(context, x, centre, directions, [&](Index first, MatrixView scores) {
    if (scan == Scan::kYes) check_rows(context, x, first, scores.rows);
    for (Index i = 0; i < scores.rows; ++i) std::copy_n(scores[i], scores.cols, out[first + i]);
  });
  return out;
}

Matrix remove_components(const Context& context, MatrixView x, Span centre, MatrixView directions,
                         MatrixView loadings, Scan scan) {
  Matrix out = Matrix::unset(x.rows, x.cols);
  const Residuals residuals(context, {}, loadings);
  for_scores(context, x, centre, directions, [&](Index first, MatrixView scores) {
    if (scan == Scan::kYes) check_rows(context, x, first, scores.rows);
    residuals.write(x.row_range(first, scores.rows), scores, out[first]);
  });
  return out;
}

Vector without_components(Span x, MatrixView directions, MatrixView loadings) {
  const Matrix rest = remove_components({}, MatrixView::one_row(x), {}, directions, loadings);
  return {rest.data(), rest.data() + rest.size()};
}

Residuals::Residuals(const Context& context, Span centre, MatrixView loadings, Span scale)
    : simd_(&simd(context)), strip_(strip_width(context)), count_(loadings.rows) {
  const Index width = round_up(loadings.cols, strip_);
  centre_ = padded(centre, width, 0);
  scale_ = padded(scale, width, 1);
  panel_ = Storage(width * count_);
  double* out = panel_.data();
  for (Index left = 0; left < width; left += strip_) {
    for (Index a = 0; a < count_; ++a) {
      for (Index j = left; j < left + strip_; ++j) *out++ = j < loadings.cols ? -loadings[a][j] : 0;
    }
  }
}

void Residuals::write(MatrixView x, MatrixView scores, double* out) const {
  simd_->residuals({x.data, x.stride, x.rows, 0}, scores.data, scores.stride,
                   {panel_.data(), centre_.data(), nullptr, x.cols, count_}, out, x.cols, strip_);
}

void Residuals::squares(MatrixView x, MatrixView scores, double* out) const {
  simd_->residual_squares({x.data, x.stride, x.rows, 0}, scores.data, scores.stride,
                          {panel_.data(), centre_.data(), scale_.data(), x.cols, count_}, out);
}

void Residuals::pack(MatrixView x, MatrixView scores, Index first, Index width,
                     double* panel) const {
  // A few rows at a time, while the next few are fetched.
  constexpr Index kRows = 8;
  for (Index top = 0; top < x.rows; top += kRows) {
    const Index count = std::min(kRows, x.rows - top);
    simd_->residuals(
        {x[top] + first, x.stride, count, x.rows - top - count}, scores[top], scores.stride,
        {panel_.data() + first * count_, centre_.data() + first, nullptr, width, count_},
        panel + top * strip_, strip_, x.rows * strip_);
  }
}

}  // namespace overtone
