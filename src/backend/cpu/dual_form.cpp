// PLS from XX' (Rannar, Lindgren, Geladi and Wold 1994). Vectors run over all rows; held-out rows
// have no weight, so they are carried along and end up holding their own residuals.

#include <cmath>

#include "backend/cpu/blas.h"
#include "backend/cpu/cross_products.h"
#include "backend/cpu/pls_forms.h"
#include "backend/small_eigen.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

bool varies(double squares, double mean, double weight) {
  return squares > kNoiseFloor * (squares + weight * mean * mean);
}

/// XX' for one variant, packed for symmetric_product.
class RowKernel {
 public:
  /// `moments` matter only when autoscaling.
  RowKernel(const Run& run, const Variant& variant, Moments moments)
      : run_(run), variant_(variant), scale_(variant.scale) {
    const PlsProblem& problem = run.problem;
    if (problem.autoscale_x) autoscale(moments);
    for (const int column : variant.columns) origin_.push_back(problem.origin[column]);

    const Index n = problem.x.rows;
    const auto fill = [&](Index column, Index columns, Index row, Index rows, Matrix& out) {
      pack(row, rows, column, columns, true, out);
    };
    const Matrix kernel =
        std::move(cross_products(run.context, n, Transpose::kNo, {{variant.width(), fill}})[0]);
    for (Index i = 0; i < n; ++i) trace_ += kernel[i][i];

    Variant every_row;
    every_row.use_columns(0, n);
    const FitTask task = make_task(every_row, run.simd.lanes);
    length_ = task.length;
    packed_ = Storage(Index{length_} * (length_ + run.simd.lanes) / 2);
    const double* matrix = kernel.data();
    const double one = 1;
    run.simd.gather_gram(task, {&matrix, &one, 1, n}, packed_.data());
  }

  int length() const { return length_; }
  double trace() const { return trace_; }
  double scale(Index j) const { return scale_.empty() ? 1 : scale_[j]; }

  void multiply(const double* u, double* t) const {
    run_.simd.symmetric_product(length_, packed_.data(), u, t);
    std::fill(t + run_.problem.x.rows, t + length_, 0.0);
  }

  /// vectors * X, on the variant's unscaled columns.
  Matrix back_to_columns(MatrixView vectors) const {
    constexpr Index kBlock = 256;
    const Index n = run_.problem.x.rows;
    Matrix out = Matrix::unset(vectors.rows, variant_.width());
    parallel_ranges(run_.context, out.cols(), kBlock, [&](Index first, Index last) {
      Matrix panel = Matrix::unset(n, kBlock);
      pack(0, n, first, last - first, false, panel);
      gemm(vectors.column_range(0, n), Transpose::kNo, panel.view().column_range(0, last - first),
           Transpose::kNo, 0, out.data() + first, out.cols());
    });
    return out;
  }

 private:
  void autoscale(Moments moments) {
    scale_.resize(variant_.width(), 1.0);
    for (Index j = 0; j < variant_.width(); ++j) {
      const double squares = moments.squares()[variant_.columns[j]];
      const bool usable = varies(squares, moments.mean()[variant_.columns[j]], moments.weight());
      scale_[j] *= usable ? std::sqrt(moments.freedom() / squares) : 0;
    }
  }

  void pack(Index row, Index rows, Index column, Index columns, bool scaled, Matrix& out) const {
    FitTask part{};
    part.columns = variant_.columns.data() + column;
    part.width = part.length = static_cast<int>(columns);
    for (Index i = 0; i < rows; ++i) {
      run_.simd.pack_row(part, run_.problem.x[row + i], origin_.data() + column, 1, out[i]);
      for (Index j = 0; scaled && !scale_.empty() && j < columns; ++j)
        out[i][j] *= scale_[column + j];
    }
  }

  const Run& run_;
  const Variant& variant_;
  Vector scale_;
  Vector origin_;
  Storage packed_;
  int length_ = 0;
  double trace_ = 0;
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
        weights_(run.problem.plan.train_weights(ref.split, run.problem.sample_weight)),
        residuals_(q_, n_),
        trials_(2 * q_, n_),
        duals_(3 * most_, n_),
        scores_(most_, n_),
        y_loadings_(most_, q_),
        score_squares_(most_, 0.0),
        overlaps_(most_ + 8),
        eigen_((2 * q_ + 1) * q_) {
    weights_.resize(n_, 0.0);
    for (Index r = 0; r < q_; ++r) begin_response(r);
  }

  void fit() {
    const Index limit =
        std::min({most_, variant_.width(), static_cast<Index>(moments_.rows()) - 1});
    const bool any_response = *std::ranges::max_element(y_scale_) > 0;
    bool sound = true;
    while (any_response && sound && count_ < limit) {
      sound = add_component();
      if (n_ > 1000) run_.context.checkpoint();
    }
    run_.results.finish(ref_, count_, !sound);
    if (!sound) return;
    run_.results.test(ref_, [&](Index row, double* out) { predict(row, out); });
    if (run_.results.outputs().models) run_.results.model(ref_) = model();
  }

 private:
  // Row combinations that give, through X', a component's weights, loadings and rotation.
  double* dual_weights(Index a) { return duals_[a]; }
  double* dual_loadings(Index a) { return duals_[most_ + a]; }
  double* dual_rotation(Index a) { return duals_[2 * most_ + a]; }
  double dot(const double* a, const double* b) const { return run_.simd.dot(n_, a, b); }

  void begin_response(Index r) {
    const Index response = variant_.first_response + r;
    const double squares = moments_.y_squares()[response];
    const double mean = moments_.y_mean()[response];
    const bool usable = varies(squares, mean, moments_.weight());
    const double scale = run_.problem.autoscale_y ? std::sqrt(moments_.freedom() / squares) : 1;
    y_scale_.push_back(usable ? scale : 0);
    for (Index i = 0; usable && i < run_.problem.y.rows; ++i) {
      residuals_[r][i] = run_.problem.y[i][response] - mean;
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
      centre(residuals_[r]);
      for (Index i = 0; i < n_; ++i) trials_[r][i] = y_scale_[r] * weights_[i] * residuals_[r][i];
      kernel_.multiply(trials_[r], trials_[q_ + r]);
      for (Index s = 0; s <= r; ++s) {
        eigen_[r * q_ + s] = eigen_[s * q_ + r] = dot(trials_[s], trials_[q_ + r]);
      }
    }
    leading_eigenvector(q_, eigen_.data(), eigen_.data() + q_ * q_, leading);
    double squares = 0;
    for (Index r = 0; r < q_; ++r) squares = std::max(squares, eigen_[r * q_ + r]);
    if (!(squares > 0)) return false;
    for (Index r = 0; r < q_; ++r) {
      run_.simd.add(n_, leading[r] / std::sqrt(squares), trials_[r], u);
      run_.simd.add(n_, leading[r] / std::sqrt(squares), trials_[q_ + r], t);
    }
    return true;
  }

  bool add_component() {
    const Index a = count_;
    double* u = dual_weights(a);
    double* t = scores_[a];
    if (!find_direction(u, t)) return false;

    const bool models = run_.results.outputs().models;
    if (models) std::copy_n(u, n_, dual_rotation(a));
    for (int pass = 0; pass < 2; ++pass) {
      centre(t);
      run_.simd.project_out(n_, static_cast<int>(a), dual_loadings(0), scores_[0], n_, t,
                            overlaps_.data());
      for (Index k = 0; models && k < a; ++k) {
        run_.simd.add(n_, -overlaps_[k], dual_rotation(k), dual_rotation(a));
      }
    }
    double* weighted = dual_loadings(a);
    for (Index i = 0; i < n_; ++i) weighted[i] = weights_[i] * t[i];
    const double squares = dot(weighted, t);

    // Rounding XX' moves t by about this much. On real spectra and their intervals, the error of
    // predictions stayed below seven times that share of t.
    const double error =
        kRoundoff * kernel_.trace() * std::sqrt(dot(u, u) * moments_.weight() / moments_.rows());
    if (!(16 * error < run_.problem.tolerance * std::sqrt(squares))) return false;

    run_.simd.shift_and_scale(n_, weighted, 0, 1 / squares, weighted);
    for (Index r = 0; r < q_; ++r) {
      y_loadings_[a][r] = dot(weighted, residuals_[r]);
      run_.simd.add(n_, -y_loadings_[a][r], t, residuals_[r]);
    }
    score_squares_[count_++] = squares;
    return true;
  }

  void predict(Index row, double* out) const {
    for (Index r = 0; r < q_; ++r) {
      double value = moments_.y_mean()[variant_.first_response + r];
      *out++ = value;
      for (Index a = 0; a < most_; ++a) *out++ = value += y_loadings_[a][r] * scores_[a][row];
    }
  }

  PlsFit model() const {
    PlsFit fit = empty_fit(run_.problem, variant_, moments_);
    const Matrix columns = kernel_.back_to_columns(duals_);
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
  Index count_ = 0;
  Vector weights_;
  Vector y_scale_;
  Matrix residuals_;
  Matrix trials_;
  Matrix duals_;
  Matrix scores_;
  Matrix y_loadings_;
  Vector score_squares_;
  Vector overlaps_;
  Vector eigen_;
};

void fit_job(const Run& run, int job, const Variant& variant) {
  // Autoscaling gives each split its own kernel.
  const Index sharing = run.problem.autoscale_x ? 1 : variant.last_split - variant.first_split;
  for (Index first = variant.first_split; first < variant.last_split; first += sharing) {
    const RowKernel kernel(run, variant, run.moments[first]);
    parallel_for(run.context, sharing, [&](Index s) {
      const FitRef ref{job, static_cast<int>(first + s)};
      if (!run.results.lost(ref)) DualFit(run, kernel, ref).fit();
    });
  }
}

}  // namespace

void run_dual_form(const Run& run, Jobs jobs) {
  // Threads take whole jobs if there are enough, and otherwise share the work of each.
  const Index count = std::ssize(jobs);
  const Index grain = count >= Index{2} * run.context.thread_count() ? run.grain(count) : count;
  parallel_ranges(run.context, count, grain, [&](Index first, Index last) {
    for (Index j = first; j < last; ++j) fit_job(run, static_cast<int>(j), jobs[j]->variant);
  });
}

}  // namespace overtone::cpu
