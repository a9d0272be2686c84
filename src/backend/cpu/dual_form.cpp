// PLS from XX' (Rännar, Lindgren, Geladi and Wold 1994). Vectors run over all rows; held-out rows
// have no weight, so they are carried along and end up holding their own residuals. The splits of a
// variant advance together, so that they share each pass over XX'.

#include <cmath>

#include "backend/cpu/row_kernel.h"
#include "backend/pls_recursion.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

constexpr Index kSplitsPerPass = 16;

/// The products with XX' that fits are waiting for.
struct Products {
  std::vector<const double*> factors;
  std::vector<double*> results;
};

class DualFit {
 public:
  DualFit(const Run& run, const RowKernel& kernel, FitRef ref)
      : run_(run),
        kernel_(kernel),
        ref_(ref),
        variant_(run.results.list().job(ref).variant),
        moments_(run.moments[ref.split]),
        n_(kernel.length()),
        q_(run.problem.responses),
        most_(run.problem.components),
        limit_(std::min({most_, variant_.width(), static_cast<Index>(moments_.rows()) - 1})),
        weights_(run.problem.plan.train_weights(ref.split, run.problem.sample_weight)),
        vectors_(Matrix::unset(3 * q_ + 2 + most_, n_)),
        duals_(run.results.outputs().models ? 3 * most_ : 0, n_),
        y_loadings_(most_, q_),
        score_squares_(most_, 0.0),
        overlaps_(most_ + 8),
        eigen_((2 * q_ + 1) * q_) {
    weights_.resize(n_, 0.0);
    for (Index r = 0; r < q_; ++r) begin_response(r);
    if (std::ranges::max(y_scale_) == 0) limit_ = 0;
  }

  bool running() const { return !lost_ && count_ < limit_; }

  /// Asks for XX' times each response's weighted residuals.
  void propose(Products& products) {
    for (Index r = 0; r < q_; ++r) {
      centre(residuals(r));
      run_.simd.multiply(n_, y_scale_[r], weights_.data(), residuals(r), trial(r));
      products.factors.push_back(trial(r));
      products.results.push_back(product(r));
    }
  }

  void advance() { lost_ = !add_component(); }

  void finish() {
    run_.results.finish(ref_, count_, lost_);
    if (lost_) return;
    run_.results.test(ref_, [&](Index row, double* out) { predict(row, out); });
    if (!duals_.empty()) run_.results.model(ref_) = model();
  }

 private:
  double* residuals(Index r) { return vectors_[r]; }
  double* trial(Index r) { return vectors_[q_ + r]; }
  double* product(Index r) { return vectors_[2 * q_ + r]; }
  double* direction() { return vectors_[3 * q_]; }
  double* weighted_scores() { return vectors_[3 * q_ + 1]; }
  double* scores(Index a) { return vectors_[3 * q_ + 2 + a]; }
  double dot(const double* a, const double* b) const { return run_.simd.dot(n_, a, b); }

  void begin_response(Index r) {
    const int response = static_cast<int>(variant_.first_response + r);
    const bool varies = response_varies(moments_, response);
    const double squares = moments_.y_squares()[response];
    const double scale = run_.problem.autoscale_y ? std::sqrt(moments_.freedom() / squares) : 1;
    y_scale_.push_back(varies ? scale : 0);
    std::fill_n(residuals(r), n_, 0.0);
    for (Index i = 0; varies && i < run_.problem.y.rows; ++i) {
      residuals(r)[i] = run_.problem.y[i][response] - moments_.y_mean()[response];
    }
  }

  void centre(double* values) const {
    const double mean = dot(weights_.data(), values) / moments_.weight();
    run_.simd.shift_and_scale(run_.problem.x.rows, values, mean, 1, values);
  }

  /// Finds u, with weights X'u of unit length, and t = XX'u. False if rounding has swamped them.
  bool find_direction(double* u, double* t) {
    double* leading = eigen_.data() + 2 * q_ * q_;
    for (Index r = 0; r < q_; ++r) {
      for (Index s = 0; s <= r; ++s) {
        eigen_[r * q_ + s] = eigen_[s * q_ + r] = dot(trial(s), product(r));
      }
    }
    leading_eigenvector(q_, eigen_.data(), eigen_.data() + q_ * q_, leading);
    double squares = 0;
    for (Index r = 0; r < q_; ++r) squares = std::max(squares, eigen_[r * q_ + r]);
    if (!(squares > 0)) return false;
    const double unit = 1 / std::sqrt(squares);
    run_.simd.shift_and_scale(n_, trial(0), 0, leading[0] * unit, u);
    run_.simd.shift_and_scale(n_, product(0), 0, leading[0] * unit, t);
    for (Index r = 1; r < q_; ++r) {
      run_.simd.add(n_, leading[r] * unit, trial(r), u);
      run_.simd.add(n_, leading[r] * unit, product(r), t);
    }
    return true;
  }

  /// Takes the earlier scores out of t, and their rotations out of `rotation` unless it is null.
  void orthogonalise(double* t, double* rotation) {
    const int earlier = static_cast<int>(count_);
    centre(t);
    run_.simd.multiply(n_, 1, weights_.data(), t, weighted_scores());
    run_.simd.dots(n_, earlier, scores(0), n_, weighted_scores(), overlaps_.data());
    for (Index k = 0; k < count_; ++k) overlaps_[k] /= score_squares_[k];
    run_.simd.take_out(n_, earlier, scores(0), n_, overlaps_.data(), t);
    if (rotation != nullptr) {
      run_.simd.take_out(n_, earlier, duals_[2 * most_], n_, overlaps_.data(), rotation);
    }
  }

  bool add_component() {
    const Index a = count_;
    const bool model = !duals_.empty();
    double* u = model ? duals_[a] : direction();
    double* t = scores(a);
    if (!find_direction(u, t)) return false;

    double* rotation = model ? duals_[2 * most_ + a] : nullptr;
    if (model) std::copy_n(u, n_, rotation);
    for (int pass = 0; pass < 2; ++pass) orthogonalise(t, rotation);
    double* weighted = weighted_scores();
    run_.simd.multiply(n_, 1, weights_.data(), t, weighted);
    const double squares = dot(weighted, t);

    const double size =
        kernel_.trace() * std::sqrt(dot(u, u) * moments_.weight() / moments_.rows());
    if (!dual_resolves(size, squares, run_.problem.tolerance)) return false;

    if (model) run_.simd.shift_and_scale(n_, weighted, 0, 1 / squares, duals_[most_ + a]);
    for (Index r = 0; r < q_; ++r) {
      y_loadings_[a][r] = dot(weighted, residuals(r)) / squares;
      run_.simd.add(n_, -y_loadings_[a][r], t, residuals(r));
    }
    score_squares_[count_++] = squares;
    return true;
  }

  void predict(Index row, double* out) {
    for (Index r = 0; r < q_; ++r) {
      double value = moments_.y_mean()[variant_.first_response + r];
      *out++ = value;
      for (Index a = 0; a < count_; ++a) *out++ = value += y_loadings_[a][r] * scores(a)[row];
      out = std::fill_n(out, most_ - count_, value);
    }
  }

  PlsFit model() const {
    PlsFit fit = empty_fit(run_.problem, variant_, moments_);
    const Matrix columns = kernel_.back_to_columns(run_, duals_);
    for (Index j = 0; j < variant_.width(); ++j) fit.x_scale.push_back(kernel_.scale(j));
    for (Index a = 0; a < count_; ++a) {
      for (Index j = 0; j < variant_.width(); ++j) {
        fit.weights[a][j] = fit.x_scale[j] * columns[a][j];
        fit.loadings[a][j] = columns[most_ + a][j];
        fit.rotations[a][j] = fit.x_scale[j] * fit.x_scale[j] * columns[2 * most_ + a][j];
      }
    }
    fit.components = count_;
    fit.y_loadings = y_loadings_;
    fit.score_squares = score_squares_;
    fit.y_scale = y_scale_;
    return fit;
  }

  const Run& run_;
  const RowKernel& kernel_;
  FitRef ref_;
  const Variant& variant_;
  Moments moments_;
  int n_;
  Index q_;
  Index most_;
  Index limit_;
  Index count_ = 0;
  bool lost_ = false;
  Vector weights_;
  Vector y_scale_;
  Matrix vectors_;
  /// Row combinations that give, through X', the weights, then the loadings, then the rotations.
  /// Empty unless the model is wanted.
  Matrix duals_;
  Matrix y_loadings_;
  Vector score_squares_;
  Vector overlaps_;
  Vector eigen_;
};

void fit_together(const Run& run, const RowKernel& kernel, FitRef first, Index count) {
  std::vector<DualFit> fits;
  fits.reserve(count);
  for (int s = 0; s < count; ++s)
    fits.emplace_back(run, kernel, FitRef{first.job, first.split + s});
  Products products;
  while (std::ranges::any_of(fits, &DualFit::running)) {
    products.factors.clear();
    products.results.clear();
    for (DualFit& fit : fits) {
      if (fit.running()) fit.propose(products);
    }
    kernel.multiply(run, products.factors, products.results);
    for (DualFit& fit : fits) {
      if (fit.running()) fit.advance();
    }
    if (kernel.length() > 500) run.context.checkpoint();
  }
  for (DualFit& fit : fits) fit.finish();
}

void fit_job(const Run& run, RowKernels& kernels, RowKernels::Recent& recent, int job,
             const Variant& variant) {
  // Autoscaling gives each split its own kernel.
  const Index sharing = run.problem.autoscale_x ? 1 : variant.last_split - variant.first_split;
  const Index groups = std::max(ceil_div(sharing, kSplitsPerPass), free_threads(run.context));
  for (Index start = variant.first_split; start < variant.last_split; start += sharing) {
    const auto kernel = kernels.get(run, variant, start, recent);
    parallel_ranges(run.context, sharing, ceil_div(sharing, groups), [&](Index first, Index last) {
      const FitRef ref{job, static_cast<int>(start + first)};
      if (!run.results.lost(ref)) fit_together(run, *kernel, ref, last - first);
    });
  }
}

}  // namespace

void run_dual_form(const Run& run, RowKernels& kernels, Jobs jobs) {
  kernels.prepare(run);
  // Threads take whole jobs if there are enough, or if each is too small to share.
  const Index count = std::ssize(jobs);
  const bool whole = count >= Index{2} * run.context.thread_count() ||
                     jobs[0]->variant.last_split - jobs[0]->variant.first_split < count;
  // A task makes its own kernel of a base, which many jobs must repay.
  const Index grain = jobs[0]->variant.base != nullptr
                          ? ceil_div(count, Index{2} * run.context.thread_count())
                          : run.grain(count);
  parallel_ranges(run.context, count, whole ? grain : count, [&](Index first, Index last) {
    RowKernels::Recent recent;
    for (Index j = first; j < last; ++j)
      fit_job(run, kernels, recent, static_cast<int>(j), jobs[j]->variant);
  });
}

}  // namespace overtone::cpu
