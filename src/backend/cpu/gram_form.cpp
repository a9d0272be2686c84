// Each fit gathers its sub-matrix of the shared cross-products, which then stays in cache for all
// its components. For half the columns, that is a quarter of the work of a masked full product.

#include <algorithm>

#include "backend/cpu/pls_forms.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

class GramFitter {
 public:
  GramFitter(const Run& run, const SplitGrams& grams) : run_(run), grams_(grams) {}

  void fit(FitRef ref) {
    fit_.begin(run_, Form::kGram, ref);
    const FitTask& task = fit_.task();
    const Index length = task.length;
    double* packed = reserve(packed_, length * (length + run_.simd.lanes) / 2);
    run_.simd.gather_gram(task, grams_.terms(ref.split), packed);
    if (grams_.includes_held_out()) pack_held_out(ref.split);

    while (fit_.running()) {
      const double* r = fit_.direction();
      double* z = fit_.product();
      run_.simd.symmetric_product(task.length, packed, fit_.components() % 2 == 0, r, z);
      std::fill(z + task.width, z + length, 0.0);
      if (grams_.includes_held_out())
        run_.simd.sweep(held_out_.all(), task.length, nullptr, r, 0, z);
      // Moves the centre from the origin to the training mean.
      run_.simd.add(length, -fit_.weight() * run_.simd.dot(length, fit_.offset(), r), fit_.offset(),
                    z);
      fit_.advance(run_, run_.simd.dot(length, r, z));
      if (length > 1000) run_.context.checkpoint();
    }
    fit_.finish(run_);
  }

 private:
  /// With negative weights, which take these rows out of the total.
  void pack_held_out(Index split) {
    const Indices rows = run_.problem.plan.test_rows(split);
    const Span weights = run_.problem.sample_weight;
    held_out_.pack(run_, fit_, rows);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      held_out_.weight(i) = weights.empty() ? -1 : -weights[rows[i]];
    }
  }

  const Run& run_;
  const SplitGrams& grams_;
  ActiveFit fit_;
  Storage packed_;
  PackedRows held_out_;
};

}  // namespace

void run_gram_form(const Run& run, const SplitGrams& grams) {
  std::vector<FitRef> narrow;
  std::vector<FitRef> fits;
  for (const FitRef fit : run.results.list().fits()) {
    (is_narrow(run, grams, run.results.list().job(fit).variant) ? narrow : fits).push_back(fit);
  }
  run_narrow_fits(run, grams, narrow);

  // Neighbours in the list should read the same memory: a split's matrix if the jobs are many, and
  // otherwise a job's part of each matrix.
  if (std::ssize(fits) < run.problem.plan.size() * run.problem.plan.size()) {
    std::ranges::stable_sort(fits, {}, &FitRef::job);
  }
  const Index count = std::ssize(fits);
  parallel_ranges(run.context, count, run.grain(count), [&](Index first, Index last) {
    GramFitter fitter(run, grams);
    for (Index i = first; i < last; ++i) {
      run.context.checkpoint();
      if (!run.results.lost(fits[i])) fitter.fit(fits[i]);
    }
  });
}

}  // namespace overtone::cpu
