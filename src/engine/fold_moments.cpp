#include "engine/fold_moments.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/cpu/blas.h"
#include "core/memory_budget.h"
#include "core/parallel.h"
#include "core/real.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

Matrix one_above_another(std::initializer_list<MatrixView> parts, Index width) {
  Index rows = 0;
  for (const MatrixView part : parts) rows += part.rows;
  Matrix out = Matrix::unset(rows, width);
  for (double* next = out.data(); const MatrixView part : parts)
    next = std::copy_n(part.data, part.size(), next);
  return out;
}

}  // namespace

// The reflection that takes a constant column to the last row leaves that row of the centred ones
// zero, and the other m - 1 with the same cross-products. `equivalent_rows` undoes it.
RowMoments::RowMoments(Matrix rows) : count_(rows.rows()), mean_(column_means(rows)) {
  const Index last = count_ - 1;
  Vector shift(width());
  for (Index j = 0; j < width(); ++j)
    shift[j] = (rows[last][j] - mean_[j]) / (std::sqrt(real(count_)) - 1);
  for (Index i = 0; i < last; ++i) {
    for (Index j = 0; j < width(); ++j) rows[i][j] = (rows[i][j] - mean_[j]) + shift[j];
  }
  Storage values = std::move(rows).release();
  values.resize(last * width());
  factor_ = Matrix(last, width(), std::move(values));
}

// Chan, Golub and LeVeque (1983): the scatters add, and so does that of the two means.
void RowMoments::merge(const RowMoments& other) {
  if (other.count_ == 0) return;
  if (count_ == 0) {
    *this = other;
    if (factor_.rows() <= width()) return;
    factor_ = Matrix(width(), width());
    return cpu::absorb_rows(factor_, {other.factor_}, false);
  }
  require(other.width() == width(), "chunks have ", width(), " and ", other.width(), " columns");
  const double share = real(other.count_) / real(count_ + other.count_);
  Vector gap(width());
  for (Index j = 0; j < width(); ++j) {
    gap[j] = std::sqrt(real(count_) * share) * (other.mean_[j] - mean_[j]);
    mean_[j] += share * (other.mean_[j] - mean_[j]);
  }
  const bool was_triangular = is_triangular();
  count_ += other.count_;
  const MatrixView between = MatrixView::one_row(gap);
  if (was_triangular)
    return cpu::absorb_rows(factor_, {between, other.factor_}, other.is_triangular());
  if (count_ - 1 <= width()) {
    factor_ = one_above_another({factor_, between, other.factor_}, width());
    return;
  }
  const Matrix own = std::exchange(factor_, Matrix(width(), width()));
  cpu::absorb_rows(factor_, {own, between, other.factor_}, other.is_triangular());
}

Matrix RowMoments::equivalent_rows() const {
  const Index k = factor_.rows();
  const double root = std::sqrt(real(k + 1));
  const double scale = std::sqrt(real(k + 1) / real(count_));
  Matrix out = Matrix::unset(k + 1, width());
  const Vector sums = k > 0 ? weighted_rows(Vector(k, 1.0), factor_) : Vector(width());
  for (Index i = 0; i < k; ++i) {
    for (Index j = 0; j < width(); ++j)
      out[i][j] = mean_[j] + scale * (factor_[i][j] - sums[j] / (root * (root - 1)));
  }
  for (Index j = 0; j < width(); ++j) out[k][j] = mean_[j] + scale * sums[j] / root;
  return out;
}

Value RowMoments::store() const {
  return Record{{"count", count_}, {"mean", mean_}, {"factor", factor_}};
}

RowMoments RowMoments::restore(const Value& stored) {
  RowMoments out;
  stored.record().at("count").read(out.count_);
  if (out.count_ == 0) return out;
  stored.record().at("mean").read(out.mean_);
  stored.record().at("factor").read(out.factor_);
  return out;
}

std::vector<Indices> rows_by_fold(std::span<const Index> fold_ids, Index folds) {
  std::vector<Indices> rows(folds);
  for (Index i = 0; i < std::ssize(fold_ids); ++i) rows.at(fold_ids[i]).push_back(i);
  return rows;
}

void FoldMoments::add(const Context& context, MatrixView x, MatrixView y,
                      std::span<const Index> fold_ids) {
  require(y.rows == x.rows && std::ssize(fold_ids) == x.rows && y.cols == responses_, "a chunk of ",
          x.rows, " rows came with ", y.rows, " rows of y");
  const std::vector<Indices> members = rows_by_fold(fold_ids, std::ssize(folds_));
  const Index width = x.cols + y.cols;
  double held = 0;
  for (std::size_t f = 0; f < folds_.size(); ++f)
    held += real(std::min(width, folds_[f].count() + std::ssize(members[f])) * width);
  require_memory(3 * held, "the moments of the folds", "use fewer folds or channels");
  parallel_for(context, std::ssize(folds_), [&](Index fold) {
    if (members[fold].empty()) return;
    Matrix rows = Matrix::unset(std::ssize(members[fold]), width);
    for (Index i = 0; const Index row : members[fold])
      std::copy_n(y[row], y.cols, std::copy_n(x[row], x.cols, rows[i++]));
    folds_[fold].merge(RowMoments(std::move(rows)));
  });
}

void FoldMoments::merge(const Context& context, const FoldMoments& other) {
  parallel_for(context, std::ssize(folds_),
               [&](Index fold) { folds_[fold].merge(other.folds_.at(fold)); });
}

Condensed FoldMoments::condensed() const {
  Condensed out;
  Storage x;
  Storage y;
  for (Index fold = 0; fold < std::ssize(folds_); ++fold) {
    require(folds_[fold].count() > 0, "fold ", fold, " has no rows");
    const Matrix rows = folds_[fold].equivalent_rows();
    for (Index i = 0; i < rows.rows(); ++i) {
      x.insert(x.end(), rows[i], rows[i + 1] - responses_);
      y.insert(y.end(), rows[i + 1] - responses_, rows[i + 1]);
      out.weights.push_back(real(folds_[fold].count()) / real(rows.rows()));
      out.fold_ids.push_back(fold);
    }
  }
  const Index n = std::ssize(out.weights);
  const Index channels = std::ssize(x) / n;
  out.x = Matrix(n, channels, std::move(x));
  out.y = Matrix(n, responses_, std::move(y));
  return out;
}

Value FoldMoments::store() const {
  List folds;
  for (const RowMoments& fold : folds_) folds.push_back(fold.store());
  Record out{{"responses", responses_}};
  out.set("folds", std::move(folds));
  return out;
}

FoldMoments FoldMoments::restore(const Value& stored) {
  FoldMoments out(0, stored.record().at("responses").as<Index>());
  for (const Value& fold : stored.record().at("folds").list())
    out.folds_.push_back(RowMoments::restore(fold));
  return out;
}

}  // namespace overtone
