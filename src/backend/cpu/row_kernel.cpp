#include "backend/cpu/row_kernel.h"

#include <cmath>

#include "backend/cpu/blas.h"
#include "backend/cpu/cross_products.h"
#include "backend/cpu/departure.h"
#include "backend/pls_cost.h"
#include "core/parallel.h"

namespace overtone::cpu {

RowKernel::RowKernel(const Run& run, const Variant& variant, Moments moments)
    : columns_(variant.columns), scale_(variant.scale) {
  const PlsProblem& problem = run.problem;
  if (problem.autoscale_x) autoscale(moments);

  const Index n = problem.x.rows;
  std::vector<const double*> rows(n);
  for (Index i = 0; i < n; ++i) rows[i] = problem.x[i];
  const auto fill = [&](Index column, Index columns, Index row, Index count, double* panel) {
    run.simd.pack_across_rows(&rows[row], count,
                              {&variant.columns[column], columns, problem.origin.data(),
                               scale_.empty() ? nullptr : &scale_[column]},
                              panel);
  };
  const Storage kernel = std::move(cross_products(run.context, n, {{variant.width(), fill}})[0]);
  for (Index i = 0; i < n; ++i) trace_ += kernel[triangle_row(i, run.simd.lanes) + i];

  Variant every_row;
  every_row.use_columns(0, n);
  const FitTask task = make_task(every_row, run.simd.lanes);
  length_ = task.length;
  packed_ = Storage(Index{length_} * (length_ + run.simd.lanes) / 2);
  const double* matrix = kernel.data();
  const double one = 1;
  run.simd.gather_gram(task, {&matrix, &one, 1}, packed_.data());
}

RowKernel::RowKernel(const Run& run, const Variant& variant,
                     std::span<const RowKernel* const> parts)
    : columns_(variant.columns), packed_(parts[0]->packed_.size()), length_(parts[0]->length_) {
  std::ranges::fill(packed_, 0.0);
  for (const RowKernel* part : parts) {
    run.simd.add(std::ssize(packed_), 1, part->packed_.data(), packed_.data());
    trace_ += part->trace_;
  }
}

RowKernel::RowKernel(const Run& run, const Variant& variant, Moments moments,
                     std::shared_ptr<const RowKernel> base)
    : columns_(variant.columns),
      base_(std::move(base)),
      length_(base_->length_),
      trace_(base_->trace_) {
  if (run.problem.autoscale_x) autoscale(moments);
  Departure departure;
  departure.find(variant);
  added_ = std::ssize(departure.added);
  changes_ = Matrix(added_ + std::ssize(departure.dropped), length_);
  for (Index k = 0; k < changes_.rows(); ++k) {
    const RowKernel& owner = k < added_ ? *this : *base_;
    const Index place = k < added_ ? departure.added[k] : departure.dropped[k - added_];
    const int column = owner.columns_[place];
    const double factor = owner.scale(place);
    for (Index i = 0; i < run.problem.x.rows; ++i)
      changes_[k][i] = factor * (run.problem.x[i][column] - run.problem.origin[column]);
    if (k < added_) trace_ += run.simd.dot(length_, changes_[k], changes_[k]);
  }
}

void RowKernel::multiply(const Run& run, std::span<const double* const> u,
                         std::span<double* const> t) const {
  run.simd.symmetric_products(length_, (base_ ? base_->packed_ : packed_).data(), false,
                              static_cast<int>(u.size()), u.data(), t.data());
  for (Index k = 0; k < changes_.rows(); ++k) {
    for (std::size_t i = 0; i < u.size(); ++i) {
      const double weight = run.simd.dot(length_, changes_[k], u[i]);
      run.simd.add(length_, k < added_ ? weight : -weight, changes_[k], t[i]);
    }
  }
  for (double* own : t) std::fill(own + run.problem.x.rows, own + length_, 0.0);
}

Matrix RowKernel::back_to_columns(const Run& run, MatrixView vectors) const {
  constexpr Index kBlock = 128;
  const Index n = run.problem.x.rows;
  Matrix out = Matrix::unset(vectors.rows, std::ssize(columns_));
  Vector origin;
  for (const int column : columns_) origin.push_back(run.problem.origin[column]);
  parallel_ranges(run.context, out.cols(), kBlock, [&](Index first, Index last) {
    FitTask part{};
    part.columns = &columns_[first];
    part.width = part.length = static_cast<int>(last - first);
    Matrix panel = Matrix::unset(n, kBlock);
    for (Index i = 0; i < n; ++i) {
      run.simd.pack_row(part, run.problem.x[i], &origin[first], panel[i]);
    }
    gemm(vectors.column_range(0, n), Transpose::kNo, panel.view().column_range(0, last - first),
         Transpose::kNo, 0, out.data() + first, out.cols());
  });
  return out;
}

void RowKernel::autoscale(Moments moments) {
  scale_.resize(std::ssize(columns_), 1.0);
  for (Index j = 0; j < std::ssize(columns_); ++j) {
    const double squares = moments.squares()[columns_[j]];
    const double mean = moments.mean()[columns_[j]];
    const bool varies = squares > kNoiseFloor * (squares + moments.weight() * mean * mean);
    scale_[j] *= varies ? std::sqrt(moments.freedom() / squares) : 0;
  }
}

void RowKernels::prepare(const Run& run) {
  if (!intervals_.empty() || !PlsCosts::keeps_interval_kernels(run.problem)) return;
  const Indices& edges = run.problem.interval_edges;
  intervals_.resize(edges.size() - 1);
  parallel_for(run.context, std::ssize(intervals_), [&](Index i) {
    Variant interval;
    interval.use_columns(edges[i], edges[i + 1]);
    intervals_[i] = std::make_unique<RowKernel>(run, interval, run.moments[0]);
  });
}

std::vector<const RowKernel*> RowKernels::parts_of(const PlsProblem& problem,
                                                   const Variant& variant) const {
  if (!variant.scale.empty()) return {};
  const Indices& edges = problem.interval_edges;
  std::vector<const RowKernel*> parts;
  Index place = 0;
  for (std::size_t i = 0; i < intervals_.size() && place < variant.width(); ++i) {
    if (variant.columns[place] != edges[i]) continue;
    place += edges[i + 1] - edges[i];
    if (place > variant.width() || variant.columns[place - 1] != edges[i + 1] - 1) return {};
    parts.push_back(intervals_[i].get());
  }
  if (place < variant.width()) parts.clear();
  return parts;
}

std::shared_ptr<const RowKernel> RowKernels::get(const Run& run, const Variant& variant,
                                                 Index split, Recent& recent) {
  constexpr Index kMostKept = 16;
  constexpr Index kMostValues = Index{1} << 23;
  const PlsProblem& problem = run.problem;
  const auto make = [&] {
    return std::make_shared<const RowKernel>(run, variant, run.moments[split]);
  };
  if (const auto parts = parts_of(problem, variant); !parts.empty())
    return std::make_shared<const RowKernel>(run, variant, parts);
  if (variant.base != nullptr && PlsCosts::keeps_base_kernels(problem)) {
    if (recent.columns != variant.base) recent = {variant.base};
    recent.kernels.resize(problem.plan.size());
    auto& base = recent.kernels[problem.autoscale_x ? split : 0];
    if (!base) {
      base = std::make_shared<const RowKernel>(run, Variant{.columns = *variant.base},
                                               run.moments[split]);
    }
    return std::make_shared<const RowKernel>(run, variant, run.moments[split], base);
  }
  // Many variants meet the same columns again only if it is their responses that differ.
  const bool recurs = problem.expected_variants <= kMostKept || problem.y.cols > problem.responses;
  if (problem.autoscale_x || !recurs) return make();

  std::unique_lock lock(mutex_);
  for (const auto& kernel : kept_) {
    if (kernel->serves(variant)) return kernel;
  }
  lock.unlock();
  auto kernel = make();
  lock.lock();
  const Index room = std::min(kMostKept, 2 * kMostValues / (problem.x.rows * problem.x.rows));
  if (std::ssize(kept_) < room) kept_.push_back(kernel);
  return kernel;
}

}  // namespace overtone::cpu
