#include <algorithm>
#include <cmath>

#include "engine/small_algebra.h"
#include "methods/shared/line_search.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

/// A matrix's columns span no direction that is weaker than this, once they have equal lengths.
constexpr double kRank = 1e-10;

/// Orthonormal rows that span the given ones.
Matrix span_of(std::vector<Vector> rows) {
  for (Vector& row : rows) row = unit(std::move(row));
  const Svd parts = small_svd(stacked(rows, std::ssize(rows[0])));
  const Index rank =
      std::ranges::count_if(parts.values, [](double value) { return value > kRank; });
  return Matrix(parts.right.view().row_range(0, rank));
}

struct Candidate {
  Vector weights;
  double correlation = 0;
};

/// The weights of one component at any power.
class PoweredWeights {
 public:
  /// `targets` are orthonormal rows that span the primary responses.
  PoweredWeights(PlsLoop& loop, MatrixView targets) : loop_(loop), targets_(targets) {}

  Candidate at(double gamma) const {
    std::vector<Vector> trials = powered(gamma);
    if (trials.size() == 1 && !measures) return {trials[0]};
    std::vector<Vector> scores;
    for (Vector& trial : trials) {
      scores.push_back(loop_.scores(trial = unit(std::move(trial))));
      const double length = length_of(scores.back());
      for (double& value : trial) value = length > 0 ? value / length : 0;
      scores.back() = unit(std::move(scores.back()));
    }
    // With scores' = U D V', the first canonical variate is the mix of V's rows nearest the
    // targets.
    const Svd parts = small_svd(stacked(scores, targets_.cols));
    const Index rank = std::ranges::count_if(parts.values, [](double d) { return d > kRank; });
    if (rank == 0 || targets_.empty()) return {Vector(loop_.width(), 0.0)};
    const Svd canonical = small_svd(small_product(targets_, parts.right.view().row_range(0, rank),
                                                  Transpose::kNo, Transpose::kYes));
    Vector mix = copy_of(canonical.right.row(0));
    for (Index k = 0; k < rank; ++k) mix[k] /= parts.values[k];
    return {weighted_rows(times({}, parts.left.view().column_range(0, rank), mix),
                          stacked(trials, loop_.width())),
            canonical.values[0]};
  }

  /// Whether the correlation is wanted even where there is nothing to mix.
  bool measures = true;

 private:
  std::vector<Vector> powered(double gamma) const {
    const Matrix& cross = loop_.cross();
    std::vector<Vector> rows;
    for (Index k = 0; k < cross.rows(); ++k) rows.push_back(copy_of(cross.row(k)));
    if (gamma == 0.5) return rows;

    const Vector& squares = loop_.squares();
    const double widest = std::ranges::max(squares);
    const CentredTable& y = loop_.data().y;
    double strongest = 0;
    for (Index k = 0; k < cross.rows(); ++k) {
      for (Index j = 0; j < cross.cols(); ++j) {
        const double size = std::sqrt(squares[j]) * std::sqrt(y.squares[k]) * y.scale[k];
        rows[k][j] = size > 0 ? rows[k][j] / size : 0;
        strongest = std::max(strongest, std::abs(rows[k][j]));
      }
    }
    if (gamma == 0 || gamma == 1) {
      Vector picked(cross.cols(), 0.0);
      for (Index j = 0; j < cross.cols(); ++j) {
        const auto best = [&](const Vector& row) { return std::abs(row[j]) == strongest; };
        if (gamma == 0 ? squares[j] == widest : std::ranges::any_of(rows, best)) picked[j] = 1;
      }
      return {picked};
    }
    // In logarithms, since the powers grow without bound towards either end.
    for (Vector& row : rows) {
      Vector sizes;
      for (Index j = 0; j < cross.cols(); ++j) {
        sizes.push_back(gamma / (1 - gamma) * std::log(std::abs(row[j])) +
                        (1 - gamma) / (2 * gamma) * std::log(squares[j]));
      }
      const double top = std::ranges::max(sizes);
      for (Index j = 0; j < cross.cols(); ++j)
        row[j] = std::isfinite(sizes[j]) ? std::copysign(std::exp(sizes[j] - top), row[j]) : 0;
    }
    return rows;
  }

  PlsLoop& loop_;
  MatrixView targets_;
};

struct Cppls final : LoopStep {
  double lower = 0.5;
  double upper = 0.5;
  Vector gammas;

  void learn(const Context& context, const Inputs& in) override {
    require(lower <= upper, "lower must not be above upper; got ", lower, " and ", upper);
    const Index q = in.y().cols;
    const MatrixView extra = in.get("Y_add");
    Matrix responses = Matrix::unset(in.X().rows, q + extra.cols);
    for (Index i = 0; i < responses.rows(); ++i) {
      std::ranges::copy(in.y().row(i), responses[i]);
      if (!extra.empty()) std::ranges::copy(extra.row(i), responses[i] + q);
    }
    const CentredData data = centre_data(context, in.X(), responses, in.sample_weight(), scales());
    std::vector<Vector> primary;
    for (Index k = 0; k < q; ++k) primary.push_back(column_of(data.y.values, k));
    const Matrix targets = span_of(std::move(primary));
    if (responses.cols() > 1 && responses.cols() + targets.rows() >= data.x.rows) {
      warn(context, text("with ", responses.cols(), " responses and ", data.x.rows,
                         " samples, a perfect canonical correlation is automatic"));
    }

    PlsLoop loop(context, data);
    gammas.clear();
    loop.run(targets.empty() ? 0 : asked_components(), [&] {
      PoweredWeights weights(loop, targets);
      gammas.push_back(maximise([&](double gamma) { return weights.at(gamma).correlation; }, lower,
                                upper, 1e-7));
      weights.measures = false;
      return weights.at(gammas.back()).weights;
    });
    gammas.resize(loop.components());

    PlsFit fit = loop.fit();
    fit.y_loadings = Matrix(fit.y_loadings.view().column_range(0, q));
    for (Vector* part : {&fit.y_mean, &fit.y_squares, &fit.y_scale}) part->resize(q);
    finish_fit(context, std::move(fit), in.X());
  }
};

}  // namespace

void declare_cppls(Registry& registry) {
  Declaration<Cppls> m(registry, "cppls", "CanonicalPoweredPLS", Kind::kRegressor);
  m.describe(
      "Canonical powered PLS. Weights are powers of each channel's correlation and spread, mixed "
      "for the largest canonical correlation with y. A power of 0 takes the channel that varies "
      "most, 1 the best correlated, and 0.5 is PLS for one response.",
      "Indahl, Liland and Næs (2009)");
  LoopStep::declare(m, true);
  m.info.example = {{"n_components", 5}, {"lower", 0.3}, {"upper", 0.9}};
  m.accepts("Y_add", "Further responses, which help to find the weights and are not predicted.");
  m.parameter("lower", &Cppls::lower, "The least power that a component may take.").between(0, 1);
  m.parameter("upper", &Cppls::upper, "The greatest.").between(0, 1);
  m.state("gammas", &Cppls::gammas, {"components"}, "The power of each component.");
}

}  // namespace overtone
