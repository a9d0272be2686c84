#include "engine/pls_loop.h"

#include <algorithm>

#include "backend/pls_recursion.h"
#include "core/real.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"

namespace overtone {
namespace {

Matrix cross_of(const Context& context, const CentredData& data) {
  const MatrixView x = data.x.values;
  const MatrixView y = data.y.values;
  if (y.cols != 1) return small_product(y, x, Transpose::kYes);
  return stacked({transposed_times(context, x, column_of(y, 0))}, x.cols);
}

double size_of(const CentredTable& x, Span r) {
  double size = 0;
  for (Index j = 0; j < std::ssize(r); ++j) size += r[j] * r[j] * x.magnitude(j);
  return size;
}

}  // namespace

PlsLoop::PlsLoop(const Context& context, const CentredData& data, double ridge)
    : PlsLoop(context, data, cross_of(context, data), ridge) {}

PlsLoop::PlsLoop(const Context& context, const CentredData& data, Matrix cross, double ridge)
    : context_(&context), data_(&data), ridge_(ridge), cross_(std::move(cross)) {}

Vector PlsLoop::pls_weights() const { return leading_right_vector(cross_); }

Vector PlsLoop::rotation_of(Vector w) const {
  const VectorOps ops(*context_);
  for (const Component& k : found_) ops.add(-ops.dot(k.loading, w), k.rotation, w.data());
  return w;
}

Matrix PlsLoop::rest() const {
  const VectorOps ops(*context_);
  const MatrixView x = data_->x.values;
  return map_rows(*context_, x.rows, x.cols, x.cols, [&](Index i, double* out) {
    std::ranges::copy(x.row(i), out);
    for (const Component& k : found_) ops.add(-k.scores[i], k.loading, out);
  });
}

Vector PlsLoop::scores(Span w, Index first) const {
  const VectorOps ops(*context_);
  Vector t = times(*context_, data_->x.values.view().column_range(first, std::ssize(w)), w);
  for (const Component& k : found_) ops.add(-ops.dot(k.scores, t) / k.squares, k.scores, t.data());
  return t;
}

Vector PlsLoop::back(Span t) const {
  const VectorOps ops(*context_);
  Vector rest = copy_of(t);
  for (const Component& k : found_)
    ops.add(-ops.dot(k.scores, rest) / k.squares, k.scores, rest.data());
  return transposed_times(*context_, data_->x.values, rest);
}

Vector PlsLoop::gram_times(Span w, Vector& image) const {
  const VectorOps ops(*context_);
  Vector z = overtone::gram_times(*context_, data_->x.values, rotation_of(copy_of(w)), image);
  for (const Component& k : found_) {
    const double overlap = ops.dot(k.scores, image);
    ops.add(-overlap / k.squares, k.scores, image.data());
    ops.add(-overlap, k.loading, z.data());
  }
  return z;
}

void PlsLoop::measure_squares() {
  const VectorOps ops(*context_);
  const MatrixView x = data_->x.values;
  squares_.assign(x.cols, 0.0);
  Vector rest;
  for (Index i = 0; i < x.rows; ++i) {
    rest.assign(x[i], x[i] + x.cols);
    for (const Component& k : found_) ops.add(-k.scores[i], k.loading, rest.data());
    for (Index j = 0; j < x.cols; ++j) squares_[j] += rest[j] * rest[j];
  }
  for (Index j = 0; j < x.cols; ++j) {
    if (squares_[j] <= kNoiseFloor * real(x.cols) * data_->x.magnitude(j)) squares_[j] = 0;
  }
  measured_ = squares_;
}

// Subtracting each component's share loses digits, so they are measured anew once they have fallen.
const Vector& PlsLoop::squares() {
  bool fallen = squares_.empty();
  for (; !fallen && counted_ < components(); ++counted_) {
    const Component& k = found_[counted_];
    for (Index j = 0; j < width(); ++j) {
      if (measured_[j] == 0) continue;
      squares_[j] -= k.squares * k.loading[j] * k.loading[j];
      fallen = fallen || squares_[j] < 1e-4 * measured_[j];
    }
  }
  if (fallen) measure_squares();
  counted_ = components();
  return squares_;
}

bool PlsLoop::add(Vector w) {
  context_->checkpoint();
  const CentredTable& x = data_->x;
  if (components() >= std::min(x.rows - 1, width()) && ridge_ == 0) return false;
  if (components() >= width()) return false;
  const VectorOps ops(*context_);
  Component next{.weights = unit(std::move(w))};
  Vector& r = next.rotation = rotation_of(next.weights);
  Vector& t = next.scores;
  Vector& z = next.loading = overtone::gram_times(*context_, x.values, r, t);
  ops.add(ridge_, r, z.data());
  // Rounding in r leaves a little of the earlier scores in t.
  for (const Component& k : found_) {
    const double overlap = ops.dot(k.scores, t) + ridge_ * ops.dot(k.rotation, r);
    ops.add(-overlap / k.squares, k.scores, t.data());
    ops.add(-overlap / k.squares, k.rotation, r.data());
    ops.add(-overlap, k.loading, z.data());
  }
  next.squares = ops.dot(t, t) + ridge_ * ops.dot(r, r);
  if (!(next.squares > 1e-300) ||
      !within_rank(real(width()), size_of(x, r), size_of(x, next.weights), next.squares)) {
    return false;
  }
  ops.shift_and_scale(z, 0, 1 / next.squares, z.data());
  for (Index k = 0; k < cross_.rows(); ++k)
    next.y_loading.push_back(ops.dot(cross_.row(k), r) / next.squares);
  found_.push_back(std::move(next));

  // The newest component first. The others take out rounding errors, which would swamp Y'E.
  for (Index k = 0; k < cross_.rows(); ++k) {
    for (auto own = found_.rbegin(); own != found_.rend(); ++own)
      ops.add(-ops.dot(cross_.row(k), own->rotation), own->loading, cross_[k]);
  }
  return true;
}

void PlsLoop::add_axis(const Vector& axis, double squares) {
  Vector y_loading = times(*context_, cross_, axis);
  for (double& value : y_loading) value /= squares;
  found_.push_back({axis, axis, axis, std::move(y_loading), {}, squares});
}

void PlsLoop::run(Index count, const std::function<Vector()>& rule) {
  while (components() < count && add(rule())) {
  }
}

PlsFit PlsLoop::fit() const {
  const CentredTable& x = data_->x;
  const CentredTable& y = data_->y;
  const Index count = components();
  PlsFit out{.components = count,
             .weights = Matrix(count, width()),
             .rotations = Matrix(count, width()),
             .loadings = Matrix(count, width()),
             .y_loadings = Matrix(count, cross_.rows()),
             .x_mean = x.mean,
             .y_mean = y.mean,
             .x_squares = x.squares,
             .y_squares = y.squares,
             .x_scale = x.scale,
             .y_scale = y.scale,
             .freedom = x.freedom};
  const auto unscaled = [](double value, double scale) { return scale > 0 ? value / scale : 0; };
  for (Index a = 0; a < count; ++a) {
    const Component& own = found_[a];
    std::ranges::copy(own.weights, out.weights[a]);
    std::ranges::transform(own.rotation, x.scale, out.rotations[a], std::multiplies());
    std::ranges::transform(own.loading, x.scale, out.loadings[a], unscaled);
    std::ranges::transform(own.y_loading, y.scale, out.y_loadings[a], unscaled);
    out.score_squares.push_back(own.squares);
  }
  return out;
}

}  // namespace overtone
