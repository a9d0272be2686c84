#pragma once

// The Gram form for one response on a few plain columns, with a fit in each lane. Such a fit on its
// own would spend its time waiting for sums across lanes. The steps are those of PlsRecursion.
//
// Padding adds only zeros to any sum, so a fit's bits do not depend on the widths beside it.

#include "backend/cpu/simd/lanes.h"
#include "backend/pls_recursion.h"

namespace overtone::cpu {
namespace {

class NarrowRecursion {
  using Flags = decltype(Lanes{} < Lanes{});
  static constexpr int kRows = kNarrowStep;

 public:
  explicit NarrowRecursion(const NarrowGroup& group)
      : group_(group),
        n_(group.length),
        rotations_(reinterpret_cast<Lanes*>(group.rotations)),
        loadings_(reinterpret_cast<Lanes*>(group.scratch)),
        overlaps_(loadings_ + Index{group.components} * n_),
        cross_(overlaps_ + group.components),
        spread_(cross_ + n_),
        magnitude_(spread_ + n_),
        offset_(magnitude_ + n_),
        real_(offset_ + n_),
        gram_(real_ + n_) {}

  void fit() {
    for (int lane = 0; lane < kLanes; ++lane) {
      const NarrowFit& fit = group_.fits[lane];
      gather_moments(fit, lane);
      gather_gram<false>(fit, 0, lane);
      for (int term = 1; term < fit.terms.count; ++term) gather_gram<true>(fit, term, lane);
    }
    for (int a = 0; a < group_.components && any(running_); ++a) {
      find_direction(a);
      advance(a);
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      group_.fits[lane].components = static_cast<int>(found_[lane]);
      group_.fits[lane].lost = lost_[lane] != 0;
    }
  }

 private:
  static bool any(Flags flags) { return total(flags ? 1.0 + Lanes{} : Lanes{}) > 0; }
  static void put(Lanes* vector, int lane, double value) {
    reinterpret_cast<double*>(vector)[lane] = value;
  }

  /// The sum of term(j), in chains that do not depend on the length.
  template <class Term>
  OVERTONE_INLINE Lanes sum(Term term) const {
    Lanes chains[kRows] = {};
    for (int j = 0; j < n_; j += kRows) unrolled<kRows>([&](int c) { chains[c] += term(j + c); });
    return (chains[0] + chains[1]) + (chains[2] + chains[3]);
  }
  OVERTONE_INLINE Lanes dot(const Lanes* a, const Lanes* b) const {
    return sum([&](int j) { return a[j] * b[j]; });
  }
  OVERTONE_INLINE Lanes weighted_squares(const Lanes* x, const Lanes* weights) const {
    return sum([&](int j) { return x[j] * x[j] * weights[j]; });
  }

  void gather_moments(const NarrowFit& fit, int lane) {
    const Moments moments = fit.moments;
    const double* cross = moments.cross(fit.response);
    for (int j = 0; j < n_; ++j) {
      const int column = fit.columns[j < fit.width ? j : 0];
      const double mean = moments.mean()[column];
      put(cross_ + j, lane, j < fit.width ? cross[column] : 0);
      put(real_ + j, lane, j < fit.width ? 1 : 0);
      put(spread_ + j, lane, moments.spread()[column]);
      put(offset_ + j, lane, moments.offset()[column]);
      put(magnitude_ + j, lane, moments.squares()[column] + moments.weight() * mean * mean);
    }
    weight_[lane] = moments.weight();
    width_[lane] = fit.width;
    limit_[lane] = moments.rows() - 1 < fit.width ? moments.rows() - 1 : fit.width;
    running_[lane] = response_varies(moments, fit.response) ? -1 : 0;
  }

  /// kRows rows at a time, column by column up to the diagonal. Padding repeats the last column.
  template <bool kAdds>
  __attribute__((noinline)) void gather_gram(const NarrowFit& fit, int term, int lane) const {
    const double factor = fit.terms.factors[term];
    double* out = reinterpret_cast<double*>(gram_) + lane;
    const auto take = [&](double value) {
      *out = kAdds ? *out + factor * value : factor * value;
      out += kLanes;
    };
    for (int top = 0; top < n_; top += kRows) {
      Index own[kRows];
      const double* rows[kRows];
      unrolled<kRows>([&](int i) {
        own[i] = fit.columns[top + i < fit.width ? top + i : fit.width - 1];
        rows[i] = fit.terms.matrices[term] + triangle_row(own[i], kLanes);
      });
      for (int j = 0; j < top; ++j) {
        const Index column = fit.columns[j < fit.width ? j : 0];
        unrolled<kRows>([&](int i) { take(rows[i][column]); });
      }
      unrolled<kRows>([&](int j) {
        unrolled<kRows>([&](int i) { take(i > j ? rows[i][own[j]] : rows[j][own[i]]); });
      });
    }
  }

  /// z = X'X r, about the training mean.
  void multiply(const Lanes* r, Lanes mean_score, Lanes* z) const {
    const Lanes* entry = gram_;
    const Lanes shift = -weight_ * mean_score;
    for (int top = 0; top < n_; top += kRows) {
      Lanes sums[kRows];
      Lanes own[kRows];
      unrolled<kRows>([&](int i) {
        sums[i] = shift * offset_[top + i];
        own[i] = r[top + i];
      });
      for (int j = 0; j < top; ++j, entry += kRows) {
        const Lanes factor = r[j];
        Lanes column_sum = z[j];
        unrolled<kRows>([&](int i) {
          const Lanes value = in_register(entry[i]);
          sums[i] += value * factor;
          column_sum += value * own[i];
        });
        z[j] = column_sum;
      }
      unrolled<kRows>(
          [&](int j) { unrolled<kRows>([&](int i) { sums[i] += *entry++ * own[j]; }); });
      unrolled<kRows>([&](int i) { z[top + i] = sums[i]; });
    }
  }

  /// x -= sum over k of (a_k . x) b_k, in the flagged lanes.
  void project_out(int count, const Lanes* a, const Lanes* b, Flags flags, Lanes* x) const {
    for (Index k = 0; k < count; ++k) overlaps_[k] = flags ? dot(a + k * n_, x) : Lanes{};
    for (int j = 0; j < n_; j += kRows) {
      Lanes own[kRows];
      unrolled<kRows>([&](int i) { own[i] = x[j + i]; });
      for (Index k = 0; k < count; ++k) {
        unrolled<kRows>([&](int i) { own[i] -= overlaps_[k] * b[k * n_ + j + i]; });
      }
      unrolled<kRows>([&](int i) { x[j + i] = own[i]; });
    }
  }

  void find_direction(int a) {
    running_ &= limit_ > a;
    Lanes size = dot(cross_, cross_);
    if (a == 0) cross_reference_ = size;
    if (const Flags faded = running_ & (size < kFadedCross * cross_reference_); any(faded)) {
      project_out(a, rotations_, loadings_, faded, cross_);
      size = faded ? dot(cross_, cross_) : size;
      cross_reference_ = faded ? size : cross_reference_;
    }
    running_ &= size > 0;
    const Lanes factor = running_ ? 1 / make_lanes([&](int l) { return sqrt(size[l]); }) : Lanes{};
    Lanes* r = rotations_ + Index{a} * n_;
    for (int j = 0; j < n_; ++j) r[j] = factor * cross_[j];
    direction_size_ = weighted_squares(r, magnitude_);
    project_out(a, loadings_, rotations_, running_, r);
  }

  void advance(int a) {
    const Lanes* r = rotations_ + Index{a} * n_;
    Lanes* z = loadings_ + Index{a} * n_;
    const Lanes mean_score = dot(offset_, r);
    multiply(r, mean_score, z);
    const Lanes squares = dot(r, z);
    const Lanes size = weighted_squares(r, magnitude_);
    lost_ |= running_ & ~gram_resolves(width_, weighted_squares(r, spread_), size, direction_size_,
                                       squares, group_.tolerance);
    running_ &= ~lost_ & within_rank(width_, size, direction_size_, squares);
    found_ -= running_;

    const Lanes inverse = running_ ? 1 / squares : Lanes{};
    const Lanes slope = dot(cross_, r) * inverse;
    for (int j = 0; j < n_; ++j) {
      const Lanes own = real_[j] * z[j];
      cross_[j] -= slope * own;
      z[j] = inverse * own;
    }
    store(group_.y_loadings + Index{a} * kLanes, slope);
    store(group_.mean_scores + Index{a} * kLanes, mean_score);
  }

  const NarrowGroup& group_;
  int n_;
  Lanes* rotations_;
  Lanes* loadings_;
  Lanes* overlaps_;
  Lanes* cross_;
  Lanes* spread_;
  Lanes* magnitude_;
  Lanes* offset_;
  /// One for a fit's own columns, and zero for its padding.
  Lanes* real_;
  Lanes* gram_;
  Lanes weight_{};
  Lanes width_{};
  Lanes limit_{};
  Lanes cross_reference_{};
  Lanes direction_size_{};
  Flags running_{};
  Flags lost_{};
  Flags found_{};
};

inline void fit_narrow(const NarrowGroup& group) { NarrowRecursion(group).fit(); }

}  // namespace
}  // namespace overtone::cpu
