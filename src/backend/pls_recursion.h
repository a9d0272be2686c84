#pragma once

// The PLS recursion without deflation of X (Dayal and MacGregor 1997), written once for the SIMD
// objects and the CUDA kernels. A form supplies only z = X'X r for each direction r.
//
// A Team is the lanes or threads that work on one fit. It provides dot, weighted_squares, largest,
// add (y += a x), assign (y = a x), project_out (x -= sum of (a_k . x) b_k), each (a loop whose
// writes all can read afterwards) and once (an action done by one member, likewise).

#include <cmath>

#include "backend/fit_layout.h"
#include "backend/small_eigen.h"

namespace overtone {

/// X'Y is made orthogonal to the rotations again once its squared size falls by this factor.
inline constexpr double kFadedCross = 1e-12;

OVERTONE_INLINE bool response_varies(Moments moments, int response) {
  const double mean = moments.y_mean()[response];
  return moments.y_squares()[response] > kNoiseFloor * moments.weight() * mean * mean;
}

// The two tests of a pivot t't, for numbers or for vectors of them. A direction's spread and size
// are its squares weighted by those of the columns: about the origin, and about zero. `first_size`
// is its size before it was orthogonalised.

/// Rounding G moves r'Gr by about roundoff * width * spread. On real spectra and their intervals,
/// the error of predictions stayed below four times that share of the pivot.
///
/// A column far larger than the rest also feeds rounding errors into X'Y, which grow at each step.
/// They show as a direction that loses nearly all its size in being orthogonalised.
template <class Real>
OVERTONE_INLINE auto gram_resolves(Real width, Real spread, Real size, Real first_size, Real pivot,
                                   double tolerance) {
  return 8 * kRoundoff * width * spread < tolerance * pivot && size > 1e-8 * first_size;
}

template <class Real>
OVERTONE_INLINE auto within_rank(Real width, Real size, Real first_size, Real pivot) {
  return size > 1e-16 * first_size &&
         pivot > kNoiseFloor * width * (size > first_size ? size : first_size);
}

/// The Dual form's test of t = XX'u, where `size` is trace(XX') |u| sqrt(mean weight). Rounding XX'
/// moves t by about roundoff * size. On real spectra and their intervals, the error of predictions
/// stayed below seven times that share of t.
OVERTONE_INLINE bool dual_resolves(double size, double pivot, double tolerance) {
  return 16 * kRoundoff * size < tolerance * sqrt(pivot);
}

template <class Team>
class PlsRecursion {
 public:
  OVERTONE_INLINE PlsRecursion(Team team, const FitLayout& layout, const FitTask& task,
                               double* memory, FitStatus& status)
      : team_(team), layout_(layout), task_(task), memory_(memory), status_(status) {}

  OVERTONE_INLINE double* rotation() const { return row(layout_.rotations, status_.components); }
  /// Where the form leaves z.
  OVERTONE_INLINE double* product() const { return row(layout_.loadings, status_.components); }

  /// Gathers the fit's share of its split's moments and finds the first direction.
  OVERTONE_INLINE void begin(Moments moments) {
    team_.each(task_.length, [&](int j) { begin_column(moments, j); });
    for (int r = 0; r < layout_.responses; ++r) begin_response(moments, r);

    const double limit = fmin(fmin(moments.rows() - 1, 1.0 * layout_.components),
                              fmin(1.0 * task_.width, 1.0 * view_limit()));
    status_ = {0, 0, 0, static_cast<int>(limit), true, false, false};
    find_direction();
  }

  /// Takes in z and t't = r'z, and finds the next direction.
  OVERTONE_INLINE void advance(double score_squares) {
    if (!pivot_is_sound(score_squares)) {
      status_.running = false;
      return;
    }
    if (task_.rule == Rule::kContribution && !settle_contributions(score_squares)) return;
    const int n = task_.length;
    const int a = status_.components;
    double* z = product();
    for (int r = 0; r < layout_.responses; ++r) {
      double* cross = row(layout_.cross, r);
      const double loading = team_.dot(n, cross, rotation()) / score_squares;
      team_.add(n, -loading, z, cross);
      team_.once([&] { memory_[layout_.y_loadings + Index{a} * layout_.responses + r] = loading; });
    }
    team_.assign(n, 1 / score_squares, z, z);
    team_.once([&] { memory_[layout_.score_squares + a] = score_squares; });
    if (layout_.simpls) extend_basis(z);
    ++status_.components;
    find_direction();
  }

 private:
  OVERTONE_INLINE double* row(Index start, int i) const {
    return memory_ + start + Index{i} * layout_.stride;
  }
  OVERTONE_INLINE double* view_row(Index start, int i) const {
    return memory_ + start + Index{i} * layout_.view_stride;
  }
  /// The most components that the view allows.
  OVERTONE_INLINE int view_limit() const {
    if (task_.stages != nullptr) return task_.stage_count;
    if (task_.bands == nullptr) return task_.width;
    return task_.bands[task_.band_count - 1].output + task_.bands[task_.band_count - 1].count;
  }
  OVERTONE_INLINE ViewStage stage() const {
    if (task_.stages != nullptr) return task_.stages[status_.components];
    return {0, 0, task_.band_count, 0, 0, 0};
  }
  OVERTONE_INLINE bool scaled() const { return layout_.autoscale_x || task_.scale != nullptr; }

  OVERTONE_INLINE void begin_column(Moments moments, int j) const {
    double spread = 0;
    double magnitude = 0;
    double scale = 0;
    if (j < task_.width) {
      const int column = task_.columns[j];
      const double squares = moments.squares()[column];
      spread = moments.spread()[column];
      magnitude = squares + moments.weight() * moments.mean()[column] * moments.mean()[column];
      scale = task_.scale != nullptr ? task_.scale[j] : 1;
      if (layout_.autoscale_x) {
        scale *= squares > kNoiseFloor * magnitude ? sqrt(moments.freedom() / squares) : 0;
      }
    }
    memory_[layout_.spread + j] = spread;
    memory_[layout_.magnitude + j] = magnitude;
    memory_[layout_.scale + j] = scale;
    if (task_.rule == Rule::kContribution) memory_[layout_.spare + j] = 0;
  }

  OVERTONE_INLINE void begin_response(Moments moments, int r) const {
    const int response = task_.first_response + r;
    const double squares = moments.y_squares()[response];
    const bool varies = response_varies(moments, response);
    const double* source = moments.cross(response);
    double* cross = row(layout_.cross, r);
    team_.each(task_.length,
               [&](int j) { cross[j] = varies && j < task_.width ? source[task_.columns[j]] : 0; });
    const double scale = layout_.autoscale_y ? sqrt(moments.freedom() / squares) : 1;
    team_.once([&] { memory_[layout_.y_scale + r] = varies ? scale : 0; });
  }

  /// False once the rank is reached, or the Gram matrix no longer resolves the direction.
  OVERTONE_INLINE bool pivot_is_sound(double score_squares) {
    const double* r = rotation();
    const double width = task_.width;
    const double size = team_.weighted_squares(task_.length, r, memory_ + layout_.magnitude);
    if (!layout_.from_rows) {
      const double spread = team_.weighted_squares(task_.length, r, memory_ + layout_.spread);
      status_.lost = !gram_resolves(width, spread, size, status_.direction_size, score_squares,
                                    layout_.tolerance);
      if (status_.lost) return false;
    }
    return within_rank(width, size, status_.direction_size, score_squares);
  }

  OVERTONE_INLINE void find_direction() {
    const int n = task_.length;
    const int a = status_.components;
    status_.running = a < status_.limit;
    if (!status_.running) return;

    const double cross_squares = refresh_cross();
    const bool plain = layout_.responses == 1 && !scaled() && task_.bands == nullptr &&
                       task_.rule == Rule::kNone && !layout_.keep_weights;
    status_.running = cross_squares > 0;
    if (!status_.running) return;
    if (plain) {
      team_.assign(n, 1 / sqrt(cross_squares), row(layout_.cross, 0), rotation());
    } else {
      status_.running = find_weights(current_weights());
      if (!status_.running) return;
      from_view(current_weights(), rotation());
    }
    orthogonalise();
  }

  OVERTONE_INLINE double* current_weights() const {
    return view_row(layout_.weights, layout_.keep_weights ? status_.components : 0);
  }

  OVERTONE_INLINE void orthogonalise() {
    const int n = task_.length;
    status_.direction_size = team_.weighted_squares(n, rotation(), memory_ + layout_.magnitude);
    team_.project_out(n, status_.components, row(layout_.loadings, 0), row(layout_.rotations, 0),
                      layout_.stride, rotation(), memory_ + layout_.overlaps);
  }

  /// After the product of uncut weights it cuts them, and returns false to ask for another. What is
  /// left of them joins the contributions, at the gain that they had uncut.
  OVERTONE_INLINE bool settle_contributions(double score_squares) {
    status_.cut = !status_.cut;
    if (!status_.cut) return true;
    const int n = task_.length;
    double* weights = current_weights();
    double* earlier = memory_ + layout_.spare;
    const double slope =
        memory_[layout_.y_scale] * team_.dot(n, row(layout_.cross, 0), rotation()) / score_squares;
    const double gain = slope * slope * (slope * slope * score_squares);
    double* totals = view_row(layout_.view_cross, 0);
    team_.each(n, [&](int j) { totals[j] = earlier[j] + gain * weights[j] * weights[j]; });
    const double least = task_.threshold * task_.threshold * team_.largest(n, totals);
    team_.each(n, [&](int j) {
      weights[j] = totals[j] < least ? 0 : weights[j];
      earlier[j] = totals[j] < least ? earlier[j] : totals[j];
    });
    status_.running = normalise(weights);
    if (!status_.running) return false;
    const double* scale = memory_ + layout_.scale;
    double* direction = rotation();
    team_.each(n, [&](int j) { direction[j] = scale[j] * weights[j]; });
    orthogonalise();
    return false;
  }

  OVERTONE_INLINE double cross_size() const {
    double total = 0;
    for (int r = 0; r < layout_.responses; ++r) {
      total += team_.dot(task_.length, row(layout_.cross, r), row(layout_.cross, r));
    }
    return total;
  }

  /// Deflation leaves rounding errors of the size X'Y once had, which swamp it as it shrinks. The
  /// Data form removes them at every step; the Gram form only needs to when they could dominate.
  OVERTONE_INLINE double refresh_cross() {
    const int a = status_.components;
    if (!layout_.from_rows || a == 0) {
      const double size = cross_size();
      if (a == 0) status_.cross_reference = size;
      if (size >= kFadedCross * status_.cross_reference) return size;
    }
    for (int r = 0; r < layout_.responses; ++r) {
      team_.project_out(task_.length, a, row(layout_.rotations, 0), row(layout_.loadings, 0),
                        layout_.stride, row(layout_.cross, r), memory_ + layout_.overlaps);
    }
    status_.cross_reference = cross_size();
    return status_.cross_reference;
  }

  /// The leading left singular vector of X'Y as the model sees it. False if there is none.
  OVERTONE_INLINE bool find_weights(double* weights) const {
    const int m = task_.view_length;
    const int q = layout_.responses;
    for (int r = 0; r < q; ++r) {
      double* seen = view_row(layout_.view_cross, r);
      to_view(row(layout_.cross, r), seen);
      team_.assign(m, memory_[layout_.y_scale + r], seen, seen);
      if (layout_.simpls) leave_basis(seen);
    }
    double* square = memory_ + layout_.eigen;
    double* leading = square + Index{2} * q * q;
    for (int r = 0; q > 1 && r < q; ++r) {
      for (int s = 0; s <= r; ++s) {
        const double entry =
            team_.dot(m, view_row(layout_.view_cross, r), view_row(layout_.view_cross, s));
        team_.once([&] { square[r * q + s] = square[s * q + r] = entry; });
      }
    }
    team_.once([&] { leading_eigenvector(q, square, square + Index{q} * q, leading); });
    team_.assign(m, leading[0], view_row(layout_.view_cross, 0), weights);
    for (int r = 1; r < q; ++r) team_.add(m, leading[r], view_row(layout_.view_cross, r), weights);

    if (task_.rule == Rule::kSoftThreshold || task_.rule == Rule::kHardThreshold)
      apply_rule(weights);
    return normalise(weights);
  }

  OVERTONE_INLINE bool normalise(double* weights) const {
    const int m = task_.view_length;
    const double squares = team_.dot(m, weights, weights);
    if (squares > 0) team_.assign(m, 1 / sqrt(squares), weights, weights);
    return squares > 0;
  }

  OVERTONE_INLINE void apply_rule(double* weights) const {
    const double cut = task_.threshold * team_.largest(task_.view_length, weights);
    const double shrink = task_.rule == Rule::kSoftThreshold ? cut : 0;
    team_.each(task_.view_length, [&](int j) {
      weights[j] = fabs(weights[j]) > cut ? weights[j] - copysign(shrink, weights[j]) : 0;
    });
  }

  /// SIMPLS (de Jong 1993) keeps weights orthogonal to the loadings found so far.
  OVERTONE_INLINE void leave_basis(double* vector) const {
    const double* basis = view_row(layout_.basis, 0);
    for (int pass = 0; pass < 2; ++pass) {
      team_.project_out(task_.view_length, status_.components, basis, basis, layout_.view_stride,
                        vector, memory_ + layout_.overlaps);
    }
  }

  OVERTONE_INLINE void extend_basis(const double* loading) const {
    double* next = view_row(layout_.basis, status_.components);
    to_view(loading, next);
    leave_basis(next);
    const double squares = team_.dot(task_.view_length, next, next);
    team_.assign(task_.view_length, squares > 0 ? 1 / sqrt(squares) : 0, next, next);
  }

  // PLS on X D M' is PLS on X with weights D M' w, where w comes from M D X'Y. So neither a scaling
  // D nor a view M needs a copy of the data.
  OVERTONE_INLINE void to_view(const double* source, double* target) const {
    const double* scale = memory_ + layout_.scale;
    double* in = task_.bands != nullptr ? memory_ + layout_.spare : target;
    team_.each(task_.length, [&](int j) { in[j] = scale[j] * source[j]; });
    if (task_.bands == nullptr) return;
    const ViewStage own = stage();
    remove_directions(own, in);
    team_.each(task_.view_length, [&](int i) { target[i] = 0; });
    for (int b = 0; b < own.band_count; ++b) {
      const Band band = task_.bands[own.first_band + b];
      team_.each(band.count, [&](int i) {
        double total = 0;
        for (int t = 0; t < band.width; ++t)
          total += task_.taps[band.tap + t] * in[band.input + i + t];
        target[band.output + i] = total;
      });
    }
  }

  OVERTONE_INLINE void from_view(const double* source, double* target) const {
    if (task_.bands != nullptr) {
      team_.each(task_.length, [&](int j) { target[j] = 0; });
      const ViewStage own = stage();
      for (int b = 0; b < own.band_count; ++b) {
        scatter(task_.bands[own.first_band + b], source, target);
      }
      remove_directions(own, target);
      source = target;
    }
    const double* scale = memory_ + layout_.scale;
    team_.each(task_.length, [&](int j) { target[j] = scale[j] * source[j]; });
  }

  OVERTONE_INLINE void remove_directions(ViewStage own, double* vector) const {
    for (int k = 0; k < own.removed_count; ++k) {
      const double* unit = task_.taps + own.first_removed + Index{k} * own.removed_stride;
      team_.add(task_.length, -team_.dot(task_.length, unit, vector), unit, vector);
    }
  }

  OVERTONE_INLINE void scatter(Band band, const double* source, double* target) const {
    team_.each(band.count + band.width - 1, [&](int j) {
      const int last = j < band.width ? j : band.width - 1;
      for (int t = j < band.count ? 0 : j - band.count + 1; t <= last; ++t) {
        target[band.input + j] += task_.taps[band.tap + t] * source[band.output + j - t];
      }
    });
  }

  Team team_;
  const FitLayout& layout_;
  const FitTask& task_;
  double* memory_;
  FitStatus& status_;
};

}  // namespace overtone
