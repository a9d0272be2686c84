#pragma once

#include "backend/cpu/held_out_panels.h"
#include "backend/cpu/split_grams.h"
#include "backend/cpu/split_moments.h"
#include "backend/fit_list.h"

namespace overtone::cpu {

class RowKernels;

/// What every form needs during one call.
struct Run {
  const Context& context;
  const Kernels& simd;
  const PlsProblem& problem;
  const SplitMoments& moments;
  /// Null if rows are to be tested where they lie.
  const HeldOutPanels* panels;
  FitResults& results;

  /// How many of `count` items a task should take: enough to reuse its buffers, and few enough to
  /// share the work evenly. Results do not depend on it.
  Index grain(Index count) const;
};

void run_gram_form(const Run& run, const SplitGrams& grams);
/// Whether run_narrow_fits can take this variant's fits in the Gram form.
bool is_narrow(const Run& run, const SplitGrams& grams, const Variant& variant);
void run_narrow_fits(const Run& run, const SplitGrams& grams, std::span<const FitRef> fits);
void run_data_form(const Run& run, Jobs jobs);
void run_dual_form(const Run& run, RowKernels& kernels, Jobs jobs);

/// Makes room for `count` values, whose contents are then undefined.
double* reserve(Storage& buffer, Index count);

/// A fit in progress in the Gram or Data form. One object serves many fits in turn.
class ActiveFit {
 public:
  void begin(const Run& run, Form form, FitRef fit);
  bool running() const { return status_.running; }
  int components() const { return status_.components; }
  const FitTask& task() const { return task_; }
  /// The split's total weight, the problem's origin and the split's mean less that origin.
  double weight() const { return moments_.weight(); }
  const double* origin() const { return centres_.data(); }
  const double* offset() const { return centres_.data() + task_.length; }

  const double* direction() const { return at(layout_.rotations); }
  /// Where X'X times the direction goes.
  double* product() { return const_cast<double*>(at(layout_.loadings)); }
  void advance(const Run& run, double score_squares);
  /// Tests the held-out rows and hands over the results.
  void finish(const Run& run);

 private:
  const double* at(Index start) const {
    return memory_.data() + start + Index{status_.components} * layout_.stride;
  }
  void test_in_panels(const Run& run);
  void test_in_place(const Run& run, Index response);

  FitRef fit_{};
  Moments moments_{};
  FitLayout layout_{};
  FitTask task_{};
  FitStatus status_{};
  Storage memory_;
  Storage centres_;
  Storage mean_scores_;
  Storage scratch_;
};

/// Rows of a fit's columns, copied side by side, centred by the origin and padded.
class PackedRows {
 public:
  /// Copies the listed rows. Their weights start at zero.
  void pack(const Run& run, const ActiveFit& fit, std::span<const Index> rows);
  double& weight(Index i) { return weights_[i]; }
  const double* row(Index i) const { return rows_[i]; }
  WeightedRows all() const { return {rows_.data(), weights_.data(), std::ssize(rows_)}; }

 private:
  Storage values_;
  std::vector<const double*> rows_;
  Vector weights_;
};

}  // namespace overtone::cpu
