#pragma once

#include "backend/pls_problem.h"

namespace overtone {

/// One job on one split.
struct FitRef {
  int job;
  int split;
};

/// The fits of some jobs, ordered by split, and the numbering of the parts and rows they test.
class FitList {
 public:
  FitList(const PlsProblem& problem, Jobs jobs);

  const std::vector<FitRef>& fits() const { return fits_; }
  Job& job(FitRef fit) const { return *jobs_[fit.job]; }
  /// Each job's parts are numbered consecutively, split by split.
  Index first_part(FitRef fit) const;
  Index part_total() const { return job_parts_.back(); }
  /// The row of the job's predictions at which the fit's begin.
  Index first_prediction(FitRef fit) const;

 private:
  Jobs jobs_;
  std::vector<FitRef> fits_;
  // Running totals: over splits, and over jobs.
  Indices split_parts_;
  Indices split_rows_;
  Indices job_parts_;
};

/// Collects the results of fits made on the host, in any order, and pools them in a fixed one.
class FitResults {
 public:
  FitResults(const PlsProblem& problem, Outputs outputs, Jobs jobs);

  const FitList& list() const { return list_; }
  Outputs outputs() const { return outputs_; }
  bool tests() const { return outputs_.errors || outputs_.predictions; }
  /// q x (A + 1), zero at first.
  double* errors(FitRef fit, Index part);
  /// The first row of the fit's predictions, or null if none are wanted.
  double* predictions(FitRef fit) const;
  PlsFit& model(FitRef fit) const;

  /// Stores a fit's held-out results from predict(row, out), which writes q x (A + 1) values.
  template <class Predict>
  void test(FitRef fit, Predict predict) {
    Vector curve(problem_.errors_per_part());
    double* kept = predictions(fit);
    for (Index part = 0; tests() && part < problem_.plan.part_count(fit.split); ++part) {
      for (const Index row : problem_.plan.part_rows(fit.split, part)) {
        double* out = kept != nullptr ? std::exchange(kept, kept + curve.size()) : curve.data();
        predict(row, out);
        add_errors(fit, row, out, errors(fit, part));
      }
    }
  }

  void finish(FitRef fit, Index components, bool lost) const;
  /// Whether another split has already shown that this job must be done again.
  bool lost(FitRef fit) const;
  void pool();

 private:
  void add_errors(FitRef fit, Index row, const double* predicted, double* errors) const;

  const PlsProblem& problem_;
  Outputs outputs_;
  Jobs jobs_;
  FitList list_;
  Vector errors_;
};

/// Lays out the memory of fits up to the given lengths.
FitLayout make_layout(const PlsProblem& problem, Form form, Outputs outputs, Index length,
                      Index view_length);
/// Describes a variant by host pointers, with lengths padded to a multiple of `lanes`.
FitTask make_task(const Variant& variant, Index lanes);
/// A model with no components yet: the means and sums of squares of a variant's columns.
PlsFit empty_fit(const PlsProblem& problem, const Variant& variant, Moments moments);
/// Copies a finished fit out of its memory.
PlsFit export_fit(const PlsProblem& problem, const Variant& variant, Moments moments,
                  const FitLayout& layout, const double* memory, Index components);

}  // namespace overtone
