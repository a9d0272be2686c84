// The Gram form for fits of a few columns, which run side by side in the lanes of one core.

#include "backend/cpu/pls_forms.h"
#include "backend/pls_cost.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

class NarrowFitter {
 public:
  NarrowFitter(const Run& run, const SplitGrams& grams)
      : run_(run), grams_(grams), lanes_(run.simd.lanes), fits_(lanes_) {}

  void fit(std::span<const FitRef> refs) {
    Index length = 0;
    for (Index lane = 0; lane < lanes_; ++lane) {
      // Spare lanes repeat the first fit.
      const FitRef ref = refs[lane < std::ssize(refs) ? lane : 0];
      const Variant& variant = run_.results.list().job(ref).variant;
      fits_[lane] = {.columns = variant.columns.data(),
                     .width = static_cast<int>(variant.width()),
                     .response = static_cast<int>(variant.first_response),
                     .moments = run_.moments[ref.split],
                     .terms = grams_.terms(ref.split)};
      length = std::max(length, round_up(variant.width(), kNarrowStep));
    }
    const Index most = std::min(run_.problem.components, length);
    double* kept = reserve(kept_, most * (length + 2) * lanes_);
    const NarrowGroup group{.fits = fits_.data(),
                            .length = static_cast<int>(length),
                            .components = static_cast<int>(most),
                            .tolerance = run_.problem.tolerance,
                            .y_loadings = kept,
                            .mean_scores = kept + most * lanes_,
                            .rotations = kept + 2 * most * lanes_,
                            .scratch = reserve(scratch_, narrow_scratch(length, most) * lanes_)};
    run_.simd.fit_narrow(group);
    for (Index lane = 0; lane < std::ssize(refs); ++lane) finish(group, lane, refs[lane]);
  }

 private:
  void finish(const NarrowGroup& group, Index lane, FitRef ref) {
    const NarrowFit& fit = fits_[lane];
    run_.results.finish(ref, fit.components, fit.lost);
    if (fit.lost) return;
    run_.panels->test({.columns = fit.columns,
                       .width = fit.width,
                       .components = fit.components,
                       .rotations = group.rotations + lane,
                       .component_stride = group.length * lanes_,
                       .column_stride = lanes_,
                       .mean_scores = group.mean_scores + lane,
                       .y_loadings = group.y_loadings + lane,
                       .y_loading_stride = lanes_,
                       .y_mean = fit.moments.y_mean()[fit.response]},
                      ref, 0, run_.results, scratch_);
  }

  const Run& run_;
  const SplitGrams& grams_;
  Index lanes_;
  std::vector<NarrowFit> fits_;
  Storage kept_;
  Storage scratch_;
};

}  // namespace

bool is_narrow(const Run& run, const SplitGrams& grams, const Variant& variant) {
  return run.panels != nullptr && !run.results.outputs().models && !grams.includes_held_out() &&
         run.problem.responses == 1 && !run.problem.autoscale_x && !run.problem.simpls &&
         variant.width() <= kWidestNarrowFit && variant.scale.empty() && !variant.has_view() &&
         variant.rule == Rule::kNone;
}

void run_narrow_fits(const Run& run, const SplitGrams& grams, std::span<const FitRef> fits) {
  // Fits of like width share a group, so that few lanes work on padding.
  std::vector<std::vector<FitRef>> by_length(kWidestNarrowFit / kNarrowStep);
  for (const FitRef fit : fits) {
    by_length[(run.results.list().job(fit).variant.width() - 1) / kNarrowStep].push_back(fit);
  }
  std::vector<FitRef> sorted;
  for (const auto& alike : by_length) sorted.insert(sorted.end(), alike.rbegin(), alike.rend());
  std::ranges::reverse(sorted);

  const Index lanes = run.simd.lanes;
  const Index count = std::ssize(sorted);
  const Index grain = lanes * std::max<Index>(run.grain(count / lanes), 2);
  parallel_ranges(run.context, count, grain, [&](Index first, Index last) {
    NarrowFitter fitter(run, grams);
    for (Index i = first; i < last; i += lanes) {
      run.context.checkpoint();
      fitter.fit(std::span(sorted).subspan(i, std::min(lanes, last - i)));
    }
  });
}

}  // namespace overtone::cpu
