// Each component takes one pass over the training rows. A small fit copies them out once. Large
// ones stream the data, and the splits of a variant advance together so that they share each pass.

#include "backend/cpu/pls_forms.h"
#include "backend/pls_cost.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

constexpr Index kSplitsTogether = 16;
/// Each chunk has its own sums, which cost as much to clear and add up as several rows. It is also
/// a multiple of the rows that each sweep takes at once.
constexpr Index kChunkStep = 48;

double mean_score(const Run& run, const ActiveFit& fit) {
  return run.simd.dot(fit.task().length, fit.offset(), fit.direction());
}

void fit_copied(const Run& run, FitRef ref, ActiveFit& fit, PackedRows& packed) {
  fit.begin(run, Form::kData, ref);
  const Vector weights = run.problem.plan.train_weights(ref.split, run.problem.sample_weight);
  const Indices rows = rows_with_weight(weights);
  packed.pack(run, fit, rows);
  for (Index i = 0; i < std::ssize(rows); ++i) packed.weight(i) = weights[rows[i]];

  const int length = fit.task().length;
  while (fit.running()) {
    std::fill_n(fit.product(), length, 0.0);
    fit.advance(run, run.simd.sweep(packed.all(), length, nullptr, fit.direction(),
                                    mean_score(run, fit), fit.product()));
  }
  fit.finish(run);
}

/// Consecutive splits of one job, on more rows than fit in cache.
class StreamedFits {
 public:
  StreamedFits(const Run& run, FitRef first)
      : run_(run),
        variant_(run.results.list().job(first).variant),
        fits_(std::min(kSplitsTogether, variant_.last_split - first.split)) {
    Vector used(run.problem.x.rows, 0.0);
    for (int f = 0; f < std::ssize(fits_); ++f) {
      fits_[f].begin(run, Form::kData, {first.job, first.split + f});
      weights_.push_back(
          run.problem.plan.train_weights(first.split + f, run.problem.sample_weight));
      run.simd.add(std::ssize(used), 1, weights_.back().data(), used.data());
    }
    rows_ = rows_with_weight(used);
    length_ = fits_[0].task().length;
    // Fixed by the shape, so that the order of sums does not depend on the thread count.
    chunk_rows_ =
        round_up(std::max(row_grain(length_) / 2, ceil_div(std::ssize(rows_), 64)), kChunkStep);
    partials_ =
        Matrix::unset(ceil_div(std::ssize(rows_), chunk_rows_) * std::ssize(fits_), length_ + 8);
  }

  void fit() {
    while (std::ranges::any_of(fits_, &ActiveFit::running)) {
      parallel_ranges(run_.context, std::ssize(rows_), chunk_rows_,
                      [&](Index first, Index last) { sweep_chunk(first, last); });
      for (Index f = 0; f < std::ssize(fits_); ++f) {
        if (fits_[f].running()) advance(f);
      }
    }
    parallel_for(run_.context, std::ssize(fits_), [&](Index f) { fits_[f].finish(run_); });
  }

 private:
  /// A chunk's share of a fit's product, followed by its share of t't.
  double* partial(Index first_row, Index f) {
    return partials_[first_row / chunk_rows_ * std::ssize(fits_) + f];
  }

  void sweep_chunk(Index first, Index last) {
    const bool in_place = fits_.size() == 1 && variant_.contiguous();
    const Index block = in_place ? last - first : round_up(std::max<Index>(8192 / length_, 24), 8);
    Vector offsets;
    for (const ActiveFit& fit : fits_) offsets.push_back(fit.running() ? mean_score(run_, fit) : 0);
    std::fill_n(partial(first, 0), std::ssize(fits_) * partials_.cols(), 0.0);

    PackedRows packed;
    std::vector<const double*> addresses;
    Vector weights;
    for (Index top = first; top < last; top += block) {
      const auto rows = std::span(rows_).subspan(top, std::min(block, last - top));
      if (!in_place) packed.pack(run_, fits_[0], rows);
      for (Index f = 0; f < std::ssize(fits_); ++f) {
        const ActiveFit& fit = fits_[f];
        if (!fit.running()) continue;
        addresses.clear();
        weights.clear();
        for (Index i = 0; i < std::ssize(rows); ++i) {
          if (weights_[f][rows[i]] == 0) continue;
          addresses.push_back(in_place ? run_.problem.x[rows[i]] + variant_.columns[0]
                                       : packed.row(i));
          weights.push_back(weights_[f][rows[i]]);
        }
        double* z = partial(first, f);
        z[length_] +=
            run_.simd.sweep({addresses.data(), weights.data(), std::ssize(weights)},
                            in_place ? fit.task().width : fit.task().length,
                            in_place ? fit.origin() : nullptr, fit.direction(), offsets[f], z);
      }
    }
  }

  void advance(Index f) {
    double* total = partial(0, f);
    for (Index first = chunk_rows_; first < std::ssize(rows_); first += chunk_rows_) {
      run_.simd.add(length_ + 1, 1, partial(first, f), total);
    }
    std::copy_n(total, length_, fits_[f].product());
    fits_[f].advance(run_, total[length_]);
  }

  const Run& run_;
  const Variant& variant_;
  std::vector<ActiveFit> fits_;
  std::vector<Vector> weights_;
  Indices rows_;
  Index length_ = 0;
  Index chunk_rows_ = 0;
  Matrix partials_;
};

}  // namespace

void run_data_form(const Run& run, Jobs jobs) {
  std::vector<FitRef> copied;
  std::vector<FitRef> streamed;
  for (int j = 0; j < std::ssize(jobs); ++j) {
    const Variant& variant = jobs[j]->variant;
    const Index rows = run.problem.plan.train_count(variant.first_split);
    const bool small = rows * variant.width() <= kLargestCopiedFit;
    for (Index s = variant.first_split; s < variant.last_split; s += small ? 1 : kSplitsTogether) {
      (small ? copied : streamed).push_back({j, static_cast<int>(s)});
    }
  }

  const Index count = std::ssize(copied);
  parallel_ranges(run.context, count, run.grain(count), [&](Index first, Index last) {
    ActiveFit fit;
    PackedRows packed;
    for (Index i = first; i < last; ++i) fit_copied(run, copied[i], fit, packed);
  });

  // Threads take whole groups if there are plenty, and otherwise share the rows of each.
  const bool plenty = std::ssize(streamed) >= Index{2} * run.context.thread_count();
  parallel_ranges(run.context, std::ssize(streamed), plenty ? 1 : std::ssize(streamed) + 1,
                  [&](Index first, Index last) {
                    for (Index i = first; i < last; ++i) StreamedFits(run, streamed[i]).fit();
                  });
}

}  // namespace overtone::cpu
