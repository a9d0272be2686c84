#include "backend/scalar/nipals.h"

#include <algorithm>
#include <cmath>

#include "backend/fit_list.h"
#include "backend/row_sums.h"
#include "backend/scalar/plain_vectors.h"
#include "core/statistics.h"

namespace overtone::scalar {
namespace {

/// Training values in columns, each centred and with every row times the root of its weight.
struct Columns {
  Matrix values;  // columns x rows
  Vector mean;
  Vector squares;
  /// Sums of squares before centring.
  Vector magnitude;

  Columns(MatrixView data, const Indices& columns, const Indices& rows, Span weights)
      : values(transposed(take_columns(take_rows(data, rows), columns))) {
    const double total = sum(weights);
    const Index heaviest = std::ranges::find(rows, argmax(weights)) - rows.begin();
    for (Index j = 0; j < values.rows(); ++j) {
      double* column = values[j];
      const double anchor = column[heaviest];
      double shift = 0;
      for (Index i = 0; i < values.cols(); ++i) shift += weights[rows[i]] * (column[i] - anchor);
      mean.push_back(anchor + shift / total);
      for (Index i = 0; i < values.cols(); ++i) {
        column[i] = (column[i] - mean[j]) * std::sqrt(weights[rows[i]]);
      }
      squares.push_back(dot(values.row(j), values.row(j)));
      magnitude.push_back(squares[j] + total * mean[j] * mean[j]);
    }
  }

  bool varies(Index j) const { return squares[j] > kNoiseFloor * magnitude[j]; }
};

/// The dot product of each row of `a` with v.
Vector times(MatrixView a, Span v) {
  Vector out;
  for (Index j = 0; j < a.rows; ++j) out.push_back(dot(a.row(j), v));
  return out;
}

/// The rows of `a`, combined by v.
Vector combine(MatrixView a, Span v) {
  Vector out(a.cols, 0.0);
  for (Index j = 0; j < a.rows; ++j) add(v[j], a.row(j), out.data());
  return out;
}

/// Regresses each row of `a` on t, leaves the residuals in it, and returns the slopes.
Vector deflate(Matrix& a, Span t, double squares) {
  Vector slopes = times(a, t);
  for (Index j = 0; j < a.rows(); ++j) {
    slopes[j] /= squares;
    add(-slopes[j], t, a[j]);
  }
  return slopes;
}

class Nipals {
 public:
  Nipals(const Context& context, const PlsProblem& problem, const Variant& variant, Span weights)
      : context_(context),
        problem_(problem),
        variant_(variant),
        rows_(rows_with_weight(weights)),
        x_(problem.x, {variant.columns.begin(), variant.columns.end()}, rows_, weights),
        y_(problem.y,
           index_range(variant.first_response, variant.first_response + problem.responses), rows_,
           weights) {
    const Index most = problem.components;
    fit_.weights = Matrix(most, variant.view_width());
    fit_.rotations = fit_.loadings = Matrix(most, variant.width());
    fit_.y_loadings = Matrix(most, problem.responses);
    fit_.score_squares.assign(most, 0.0);
    fit_.x_mean = x_.mean;
    fit_.y_mean = y_.mean;
    fit_.x_squares = x_.squares;
    fit_.y_squares = y_.squares;
    fit_.freedom = degrees_of_freedom(sum(weights), static_cast<double>(rows_.size()));
    choose_scales();
  }

  PlsFit fit() && {
    const Index seen =
        variant_.bank != nullptr ? std::ssize(variant_.stages) : variant_.view_width();
    const Index limit =
        std::min({problem_.components, variant_.width(), seen, std::ssize(rows_) - 1});
    while (fit_.components < limit && add_component()) context_.checkpoint();
    return std::move(fit_);
  }

 private:
  void choose_scales() {
    for (Index j = 0; j < variant_.width(); ++j) {
      const double unit = x_.varies(j) ? std::sqrt(fit_.freedom / x_.squares[j]) : 0;
      fit_.x_scale.push_back((variant_.scale.empty() ? 1 : variant_.scale[j]) *
                             (problem_.autoscale_x ? unit : 1));
    }
    for (Index r = 0; r < problem_.responses; ++r) {
      const double unit = problem_.autoscale_y ? std::sqrt(fit_.freedom / y_.squares[r]) : 1;
      fit_.y_scale.push_back(y_.varies(r) ? unit : 0);
      if (!y_.varies(r)) std::fill_n(y_.values[r], y_.values.cols(), 0.0);
    }
  }

  Index stage() const { return variant_.stages[fit_.components].number; }

  Vector to_view(Vector v) const {
    for (std::size_t j = 0; j < v.size(); ++j) v[j] *= fit_.x_scale[j];
    if (variant_.bank != nullptr) return variant_.bank->apply(stage(), std::move(v));
    return variant_.view != nullptr ? variant_.view->apply(v) : v;
  }

  Vector from_view(Span w) const {
    Vector v =
        variant_.view != nullptr ? variant_.view->apply_transposed(w) : Vector(w.begin(), w.end());
    if (variant_.bank != nullptr) v = variant_.bank->apply_transposed(stage(), w);
    for (std::size_t j = 0; j < v.size(); ++j) v[j] *= fit_.x_scale[j];
    return v;
  }

  /// Takes off the earlier loadings, which only SIMPLS collects.
  void leave_basis(Vector& v) const {
    for (int pass = 0; pass < 2; ++pass) {
      for (const Vector& unit : basis_) add(-dot(unit, v), unit, v.data());
    }
  }

  Vector find_weights() {
    Matrix cross(problem_.responses, variant_.view_width());
    for (Index r = 0; r < cross.rows(); ++r) {
      Vector seen = to_view(times(x_.values, y_.values.row(r)));
      leave_basis(seen);
      add(fit_.y_scale[r], seen, cross[r]);
    }
    Backend& plain = scalar_backend();
    const Matrix square = plain.product(context_, cross, Transpose::kNo, cross, Transpose::kYes);
    Vector w = combine(cross, plain.symmetric_eigen(context_, square).vectors.row(0));
    if (variant_.rule == Rule::kNone) return w;
    if (variant_.rule == Rule::kContribution) return cut_by_contribution(std::move(w));

    double cut = 0;
    for (const double value : w) cut = std::max(cut, variant_.threshold * std::abs(value));
    const double shrink = variant_.rule == Rule::kSoftThreshold ? cut : 0;
    for (double& value : w)
      value = std::abs(value) > cut ? value - std::copysign(shrink, value) : 0;
    return w;
  }

  Vector cut_by_contribution(Vector w) {
    if (!normalise(w)) return w;
    const Vector t = combine(x_.values, from_view(w));
    const double slope = fit_.y_scale[0] * dot(t, y_.values.row(0)) / dot(t, t);
    contributions_.resize(w.size(), 0.0);
    Vector totals = contributions_;
    for (std::size_t j = 0; j < w.size(); ++j)
      totals[j] += std::pow(slope, 4) * dot(t, t) * w[j] * w[j];
    const double largest = std::ranges::max(totals);
    for (std::size_t j = 0; j < w.size(); ++j) {
      if (std::sqrt(totals[j] / largest) < variant_.threshold) {
        w[j] = 0;
      } else {
        contributions_[j] = totals[j];
      }
    }
    return w;
  }

  bool add_component() {
    const Index a = fit_.components;
    Vector w = find_weights();
    if (!normalise(w)) return false;
    const Vector direction = from_view(w);
    Vector rotation = direction;
    for (Index k = 0; k < a; ++k) {
      add(-dot(fit_.loadings.row(k), direction), fit_.rotations.row(k), rotation.data());
    }

    const Vector t = combine(x_.values, direction);
    const double squares = dot(t, t);
    double size = 0;
    for (Index j = 0; j < variant_.width(); ++j) {
      size +=
          std::pow(std::max(std::abs(rotation[j]), std::abs(direction[j])), 2) * x_.magnitude[j];
    }
    if (!(squares > kNoiseFloor * static_cast<double>(variant_.width()) * size)) return false;

    const Vector loading = deflate(x_.values, t, squares);
    std::ranges::copy(deflate(y_.values, t, squares), fit_.y_loadings[a]);
    std::ranges::copy(w, fit_.weights[a]);
    std::ranges::copy(rotation, fit_.rotations[a]);
    std::ranges::copy(loading, fit_.loadings[a]);
    fit_.score_squares[fit_.components++] = squares;
    if (problem_.simpls) {
      Vector next = to_view(loading);
      leave_basis(next);
      normalise(next);
      basis_.push_back(std::move(next));
    }
    return true;
  }

  const Context& context_;
  const PlsProblem& problem_;
  const Variant& variant_;
  Indices rows_;
  Columns x_;
  Columns y_;
  std::vector<Vector> basis_;
  PlsFit fit_;
  /// Of the weights that Rule::kContribution has left.
  Vector contributions_;
};

void predict(const PlsFit& fit, const Variant& variant, const double* spectrum, double* out) {
  Vector centred;
  for (Index j = 0; j < variant.width(); ++j) {
    centred.push_back(spectrum[variant.columns[j]] - fit.x_mean[j]);
  }
  const Vector scores = times(fit.rotations, centred);
  for (Index r = 0; r < fit.y_loadings.cols(); ++r) {
    double value = fit.y_mean[r];
    *out++ = value;
    for (Index a = 0; a < std::ssize(scores); ++a)
      *out++ = value += fit.y_loadings[a][r] * scores[a];
  }
}

class NipalsWorkspace final : public PlsWorkspace {
 public:
  explicit NipalsWorkspace(const PlsProblem& problem) : problem_(problem) {}

  void run(const Context& context, Form /*form*/, Outputs outputs, Jobs jobs) override {
    FitResults results(problem_, outputs, jobs);
    for (const FitRef ref : results.list().fits()) {
      const Variant& variant = results.list().job(ref).variant;
      const Vector weights = problem_.plan.train_weights(ref.split, problem_.sample_weight);
      PlsFit fit = Nipals(context, problem_, variant, weights).fit();
      results.finish(ref, fit.components, false);
      results.test(ref,
                   [&](Index row, double* out) { predict(fit, variant, problem_.x[row], out); });
      if (outputs.models) results.model(ref) = std::move(fit);
    }
    results.pool();
  }

 private:
  const PlsProblem& problem_;
};

}  // namespace

std::unique_ptr<PlsWorkspace> nipals_workspace(const PlsProblem& problem) {
  return std::make_unique<NipalsWorkspace>(problem);
}

}  // namespace overtone::scalar
