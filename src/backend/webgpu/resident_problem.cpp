#include "backend/webgpu/resident_problem.h"

#include <cmath>

#include "backend/webgpu/blas.h"
#include "core/parallel.h"

namespace overtone::webgpu {
namespace {

constexpr Index kLargestSlab = Index{128} << 20;

/// A power of two near the largest standard deviation, in any split.
template <class Squares>
double unit_of(const cpu::SplitMoments& moments, Index splits, Squares squares) {
  double variance = 0;
  for (Index split = 0; split < splits; ++split)
    variance =
        std::max(variance, std::ranges::max(squares(moments[split])) / moments[split].weight());
  return std::isnormal(variance) ? std::ldexp(1.0, std::ilogb(variance) / 2) : 1;
}

bool within_reach(MatrixView values, Span origin, double unit) {
  bool within = true;
  for (Index i = 0; i < values.rows; ++i) {
    for (Index j = 0; j < values.cols; ++j)
      within &= !(std::abs(values[i][j] - origin[j]) > 1e12 * unit);
  }
  return within;
}

}  // namespace

ResidentProblem::ResidentProblem(const Context& context, const PlsProblem& problem)
    : problem_(problem),
      moments_(context, problem),
      x_unit_(unit_of(moments_, problem.plan.size(),
                      [](Moments own) { return Span(own.squares(), own.p); })),
      y_unit_(unit_of(moments_, problem.plan.size(),
                      [](Moments own) { return Span(own.y_squares(), own.responses); })) {
  for (Index split = 0; split < problem.plan.size(); ++split)
    most_tested_ = std::max(most_tested_, problem.plan.test_count(split));
  if (gpu().wide != Precision::kPaired) return;
  bool within = within_reach(problem.x, problem.origin, x_unit_) &&
                within_reach(problem.y, problem.y_origin, y_unit_);
  for (Index split = 0; split < problem.plan.size(); ++split)
    within &= is_moderate(moments(split).weight() / moments(split).rows());
  if (!within) throw Lacking(kNoRange);
}

void ResidentProblem::upload_rows(Commands& commands, std::span<const Index> rows,
                                  const blas::Array& to) const {
  const Index p = problem_.x.cols;
  Matrix values = Matrix::unset(std::ssize(rows), p);
  parallel_ranges(commands.context(), values.rows(), row_grain(p), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < p; ++j)
        values[i][j] = (problem_.x[rows[i]][j] - problem_.origin[j]) * (1 / x_unit_);
    }
  });
  commands.upload(values.data(), to.data, 8 * values.size());
}

const std::vector<ResidentProblem::Slab>& ResidentProblem::slabs(Commands& commands) {
  if (!slabs_.empty()) return slabs_;
  const Index height = std::min(most_bound_bytes(), kLargestSlab) / (8 * problem_.x.cols);
  if (height == 0) throw Lacking("room for so many channels");
  std::vector<Slab> all;
  for (Index first = 0; first < problem_.x.rows; first += height) {
    const Indices rows = index_range(first, std::min(first + height, problem_.x.rows));
    all.push_back({first, Scratch(kReal, std::ssize(rows), problem_.x.cols)});
    upload_rows(commands, rows, all.back().x);
  }
  return slabs_ = std::move(all);
}

// X'WX about the origin, less the share of the mean.
void ResidentProblem::make_gram(Commands& commands, Index split, const blas::Array& gram) {
  const Moments own = moments(split);
  const Scratch weights =
      commands.upload(kReal, problem_.plan.train_weights(split, problem_.sample_weight));
  Vector offsets(own.offset(), own.offset() + own.p);
  for (double& offset : offsets) offset /= x_unit_;
  const Scratch offset = commands.upload(kReal, offsets);
  for (const Slab& slab : slabs(commands)) {
    const Scratch weighed(kReal, slab.x.rows, slab.x.cols);
    weigh_rows(commands, slab.x, weights.block(slab.first_row, slab.x.rows, 0, 1), weighed);
    multiply(commands, weighed.transposed(), slab.x, gram, 1, slab.first_row == 0 ? 0 : 1);
  }
  run_blas_call(commands, {BlasRoutine::kGer, offset, offset, gram, -own.weight(), 1});
}

const Scratch* ResidentProblem::grams(Commands& commands) {
  if (grams_.data != nullptr) return &grams_;
  const Index p = problem_.x.cols;
  const Index height = p + most_tested_;
  if (8 * problem_.plan.size() * height * p > most_bound_bytes()) return nullptr;
  try {
    const Scratch all(kReal, problem_.plan.size() * height, p);
    for (Index split = 0; split < problem_.plan.size(); ++split) {
      const Indices tested = problem_.plan.test_rows(split);
      upload_rows(commands, tested, all.block(split * height + p, std::ssize(tested), 0, p));
      make_gram(commands, split, all.block(split * height, p, 0, p));
    }
    commands.wait();
    grams_ = all;
  } catch (const OutOfMemory&) {
    return nullptr;
  }
  return &grams_;
}

}  // namespace overtone::webgpu
