#pragma once

#include <memory>
#include <mutex>

#include "backend/cpu/pls_forms.h"

namespace overtone::cpu {

/// XX' for one variant, about the problem's origin.
class RowKernel {
 public:
  /// `moments` matter only when autoscaling.
  RowKernel(const Run& run, const Variant& variant, Moments moments);

  /// The number of rows, padded.
  int length() const { return length_; }
  double trace() const { return trace_; }
  double scale(Index j) const { return scale_.empty() ? 1 : scale_[j]; }

  bool serves(const Variant& variant) const {
    return variant.columns == columns_ && variant.scale == scale_;
  }

  /// t = XX'u for each pair, in one pass over XX'.
  void multiply(const Run& run, std::span<const double* const> u, std::span<double* const> t) const;
  /// vectors * X, on the variant's unscaled columns.
  Matrix back_to_columns(const Run& run, MatrixView vectors) const;

 private:
  void autoscale(Moments moments);

  std::vector<int> columns_;
  Vector scale_;
  Storage packed_;
  int length_ = 0;
  double trace_ = 0;
};

/// Keeps the kernels of a problem's first few variants, since a search comes back to each with
/// other splits.
class RowKernels {
 public:
  std::shared_ptr<const RowKernel> get(const Run& run, const Variant& variant, Index split);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const RowKernel>> kept_;
};

}  // namespace overtone::cpu
