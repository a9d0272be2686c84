#include <algorithm>
#include <cmath>

#include "engine/krylov.h"
#include "engine/small_algebra.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

/// The criterion (w's)^2 (w'Sw)^(gamma - 1) in the eigenvectors of S, whose largest eigenvalue is
/// one. Its stationary points lie on a ridge path, at places that one number names.
class Criterion {
 public:
  Criterion(Vector eigenvalues, Vector cross, double gamma)
      : d_(std::move(eigenvalues)), s_(std::move(cross)), gamma_(gamma) {}

  Vector best() const {
    constexpr int kPoints = 96;
    // The place is the logarithm of the ridge: for gamma above one, of its excess over one.
    const double high = std::log(gamma_ < 1 ? gamma_ / (1 - gamma_) : 1 / (gamma_ - 1));
    const double low = high + std::log(gamma_ < 1 ? d_.back() : 1e-30);
    Vector places{low, high};
    // There can be several roots, and the largest criterion may lie at any.
    bool above = excess(low) > 0;
    for (int k = 1; k <= kPoints; ++k) {
      double left = std::lerp(low, high, (k - 1.0) / kPoints);
      double right = std::lerp(low, high, 1.0 * k / kPoints);
      if ((excess(right) > 0) == above) continue;
      for (int step = 0; step < 50; ++step) {
        const double middle = (left + right) / 2;
        ((excess(middle) > 0) == above ? left : right) = middle;
      }
      places.push_back(left);
      above = !above;
    }
    if (places.size() > 2) places.erase(places.begin(), places.begin() + 2);
    return weights(std::ranges::max(places, {}, [&](double place) { return logarithm(place); }));
  }

 private:
  Vector weights(double place) const {
    const double ridge = std::exp(place);
    Vector w = s_;
    for (std::size_t k = 0; k < w.size(); ++k) w[k] /= ridge + (gamma_ < 1 ? d_[k] : 1 - d_[k]);
    return unit(std::move(w));
  }
  double variance(Span w) const {
    double total = 0;
    for (std::size_t k = 0; k < w.size(); ++k) total += w[k] * w[k] * d_[k];
    return total;
  }
  /// Zero where the criterion is stationary.
  double excess(double place) const {
    const double ridge = std::exp(place) + (gamma_ < 1 ? 0 : 1);
    return ridge * std::abs(1 - gamma_) - gamma_ * variance(weights(place));
  }
  double logarithm(double place) const {
    const Vector w = weights(place);
    return 2 * std::log(std::abs(VectorOps({}).dot(w, s_))) + (gamma_ - 1) * std::log(variance(w));
  }

  Vector d_;
  Vector s_;
  double gamma_;
};

/// The best mix of some orthonormal directions, given their scores.
Vector best_mix(const std::vector<Vector>& scores, Span y, double alpha) {
  // Singular values keep the digits that the eigenvalues of X'X would lose.
  const Svd parts = small_svd(stacked(scores, std::ssize(y)));
  Vector d;
  Vector s;
  for (Index k = 0; k < std::ssize(parts.values) && parts.values[k] > 1e-12 * parts.values[0];
       ++k) {
    const double root = parts.values[k] / parts.values[0];
    d.push_back(root * root);
    s.push_back(root * VectorOps({}).dot(parts.right.row(k), y));
  }
  Vector w(d.size(), 0.0);
  if (d.empty()) return Vector(scores.size(), 0.0);
  if (alpha < 1e-100) {
    std::ranges::transform(s, d, w.begin(), std::divides());
  } else if (alpha == 1) {
    w[0] = 1;
  } else {
    w = Criterion(std::move(d), unit(std::move(s)), alpha / (1 - alpha)).best();
  }
  return times({}, parts.left.view().column_range(0, std::ssize(w)), w);
}

struct ContinuumRegression final : LoopStep {
  double alpha = 0.5;

  void learn(const Context& context, const Inputs& in) override {
    const VectorOps ops(context);
    const CentredData data = centre(context, in);
    const Vector y = column_of(data.y.values, 0);
    PlsLoop loop(context, data);
    // Orthonormal, and spanning the loadings: a weight vector must be orthogonal to them.
    std::vector<Vector> barred;
    const auto allowed = [&](Vector v) {
      for (int pass = 0; pass < 2; ++pass) {
        for (const Vector& axis : barred) ops.add(-ops.dot(axis, v), axis, v.data());
      }
      return v;
    };
    // Least squares leaves nothing for a second component.
    const Index count = alpha == 0 ? 1 : asked_components();
    loop.run(count, [&] {
      if (loop.components() > 0)
        barred.push_back(unit(allowed(loop[loop.components() - 1].loading)));
      Vector start = allowed(copy_of(loop.cross().row(0)));
      if (alpha == 0.5) return start;
      std::vector<Vector> scores;
      return allowed(krylov_limit(
          context, start,
          [&](Span v) {
            return allowed(loop.gram_times(allowed(copy_of(v)), scores.emplace_back()));
          },
          [&](MatrixView) { return best_mix(scores, y, alpha); }));
    });
    PlsFit fit = loop.fit();
    warn_of_fit(context, *this, fit, count, in.X());
    adopt(std::move(fit));
  }
};

}  // namespace

void declare_continuum_regression(Registry& registry) {
  Declaration<ContinuumRegression> m(registry, "continuum_regression", "ContinuumRegression",
                                     Kind::kRegressor);
  m.describe(
      "Continuum regression. Each component maximises its squared covariance with y times a power "
      "of its variance, which leads from least squares through PLS to principal components.",
      "Stone and Brooks (1990)");
  LoopStep::declare(m, false);
  m.info.example = {{"n_components", 5}, {"alpha", 0.3}};
  m.parameter("alpha", &ContinuumRegression::alpha,
              "0 is least squares, which has one component; 0.5 is PLS; 1 is PCR.")
      .between(0, 1);
}

}  // namespace overtone
