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
  /// The sum of the kernels of the variant's intervals.
  RowKernel(const Run& run, const Variant& variant, std::span<const RowKernel* const> parts);
  /// The kernel of the variant's base, corrected in each product for the columns that differ.
  RowKernel(const Run& run, const Variant& variant, Moments moments,
            std::shared_ptr<const RowKernel> base);

  /// The number of rows, padded.
  int length() const { return length_; }
  /// Of all the columns that its products pass through.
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
  std::shared_ptr<const RowKernel> base_;
  /// The columns that are added to the base, and then those that are dropped.
  Matrix changes_;
  Index added_ = 0;
  int length_ = 0;
  double trace_ = 0;
};

/// Keeps the kernels of a problem's intervals, and of its first few variants, since a search comes
/// back to each with other splits.
class RowKernels {
 public:
  /// The base that one thread met last.
  struct Recent {
    const std::vector<int>* columns = nullptr;
    /// One for all the splits or, with autoscaling, one for each.
    std::vector<std::shared_ptr<const RowKernel>> kernels;
  };

  /// Comes before any `get`, on one thread.
  void prepare(const Run& run);
  std::shared_ptr<const RowKernel> get(const Run& run, const Variant& variant, Index split,
                                       Recent& recent);

 private:
  /// Empty unless the variant is a union of intervals.
  std::vector<const RowKernel*> parts_of(const PlsProblem& problem, const Variant& variant) const;

  std::vector<std::unique_ptr<RowKernel>> intervals_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const RowKernel>> kept_;
};

}  // namespace overtone::cpu
