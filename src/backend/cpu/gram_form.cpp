// Each fit gathers its sub-matrix of the shared cross-products, which then stays in cache for all
// its components. For half the columns, that is a quarter of the work of a masked full product.
//
// Neighbours with the same sub-matrix, such as the fits of leave-one-out or of many responses,
// gather it once and share each pass over it. That changes none of their bits. Fits with a base
// share the base's sub-matrix in the same way.

#include <algorithm>

#include "backend/cpu/departure.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

constexpr Index kFitsTogether = 16;
using Group = std::span<const FitRef>;

bool share_matrix(const Run& run, const SplitGrams& grams, FitRef a, FitRef b) {
  const Variant& one = run.results.list().job(a).variant;
  const Variant& other = run.results.list().job(b).variant;
  return grams.same_terms(a.split, b.split) && one.base == other.base &&
         (a.job == b.job || one.base != nullptr || one.columns == other.columns);
}

class GramFitter {
 public:
  GramFitter(const Run& run, const SplitGrams& grams) : run_(run), grams_(grams) {}

  void fit(Group group) {
    members_.resize(std::max(members_.size(), group.size()));
    std::size_t count = 0;
    for (const FitRef ref : group) {
      if (!run_.results.lost(ref)) begin(members_[count++], ref);
    }
    if (count == 0) return;
    const std::span members(members_.data(), count);
    base_ = run_.results.list().job(group[0]).variant.base;
    const FitTask task =
        base_ != nullptr ? task_of_columns(*base_, run_.simd.lanes) : members[0].fit.task();
    const Index length = task.length;
    if (gathered_ == nullptr || !share_matrix(run_, grams_, *gathered_, group[0])) {
      run_.simd.gather_gram(task, grams_.terms(group[0].split),
                            reserve(packed_, length * (length + run_.simd.lanes) / 2));
      gathered_ = group.data();
    }

    for (bool backwards = true; multiply(members, task.length, backwards); backwards = !backwards) {
      for (Member& member : members) {
        if (member.fit.running()) advance(member);
      }
      if (length > 1000) run_.context.checkpoint();
    }
    for (Member& member : members) member.fit.finish(run_);
  }

 private:
  struct Member {
    ActiveFit fit;
    PackedRows held_out;
    ProductByBase by_base;
  };

  void begin(Member& member, FitRef ref) {
    member.fit.begin(run_, Form::kGram, ref);
    const Variant& variant = run_.results.list().job(ref).variant;
    if (variant.base != nullptr) member.by_base.begin(run_.simd, variant, grams_.terms(ref.split));
    if (!grams_.includes_held_out()) return;
    const Indices rows = run_.problem.plan.untrained_rows(ref.split);
    const Span weights = run_.problem.sample_weight;
    member.held_out.pack(run_, member.fit, rows);
    // Negative weights take these rows out of the total.
    for (Index i = 0; i < std::ssize(rows); ++i) {
      member.held_out.weight(i) = weights.empty() ? -1 : -weights[rows[i]];
    }
  }

  /// False if no fit is running.
  bool multiply(std::span<Member> members, int length, bool backwards) {
    const double* r[kFitsTogether];
    double* z[kFitsTogether];
    int count = 0;
    for (Member& member : members) {
      if (!member.fit.running()) continue;
      const double* own = member.fit.direction();
      r[count] = base_ != nullptr ? member.by_base.spread(own) : own;
      z[count++] = base_ != nullptr ? member.by_base.base_product() : member.fit.product();
    }
    if (count == 1) run_.simd.symmetric_product(length, packed_.data(), backwards, r[0], z[0]);
    if (count > 1) run_.simd.symmetric_products(length, packed_.data(), backwards, count, r, z);
    return count > 0;
  }

  void advance(Member& member) {
    ActiveFit& fit = member.fit;
    const int length = fit.task().length;
    const double* r = fit.direction();
    double* z = fit.product();
    if (base_ != nullptr) member.by_base.finish(run_.simd, r, z);
    std::fill(z + fit.task().width, z + length, 0.0);
    if (grams_.includes_held_out())
      run_.simd.sweep(member.held_out.all(), length, nullptr, r, 0, z);
    // Moves the centre from the origin to the training mean.
    run_.simd.add(length, -fit.weight() * run_.simd.dot(length, fit.offset(), r), fit.offset(), z);
    fit.advance(run_, run_.simd.dot(length, r, z));
  }

  const Run& run_;
  const SplitGrams& grams_;
  std::vector<Member> members_;
  const std::vector<int>* base_ = nullptr;
  Storage packed_;
  /// A fit whose sub-matrix `packed_` holds.
  const FitRef* gathered_ = nullptr;
};

std::vector<Group> find_groups(const Run& run, const SplitGrams& grams, Group fits) {
  // Small enough to leave every thread some.
  const auto most = static_cast<std::size_t>(
      std::clamp<Index>(std::ssize(fits) / (2 * free_threads(run.context)), 1, kFitsTogether));
  std::vector<Group> groups;
  while (!fits.empty()) {
    std::size_t size = 1;
    while (size < std::min(most, fits.size()) && share_matrix(run, grams, fits[0], fits[size])) {
      ++size;
    }
    groups.push_back(fits.first(size));
    fits = fits.subspan(size);
  }
  return groups;
}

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
  std::vector<Group> groups = find_groups(run, grams, fits);
  if (std::ssize(fits) < run.problem.plan.size() * run.problem.plan.size()) {
    std::ranges::stable_sort(groups, {}, [](Group group) { return group[0].job; });
  }
  const Index count = std::ssize(groups);
  parallel_ranges(run.context, count, run.grain(count), [&](Index first, Index last) {
    GramFitter fitter(run, grams);
    for (Index i = first; i < last; ++i) {
      run.context.checkpoint();
      fitter.fit(groups[i]);
    }
  });
}

}  // namespace overtone::cpu
