#include "methods/shared/survival.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Sums of w, w x and w x x' over some samples.
struct RiskSums {
  explicit RiskSums(Index size) : first(size, 0.0), second(size, size) {}

  void add(double w, Span x) {
    weight += w;
    for (Index a = 0; a < second.rows(); ++a) {
      first[a] += w * x[a];
      for (Index b = 0; b <= a; ++b) second[a][b] += w * x[a] * x[b];
    }
  }

  double weight = 0;
  Vector first;
  Matrix second;
};

/// Counts of whole numbers below a bound, for quick totals (Fenwick 1994).
class RankCounts {
 public:
  explicit RankCounts(Index bound) : tree_(bound + 1, 0) {}
  void add(Index rank) {
    for (++rank; rank < std::ssize(tree_); rank += rank & -rank) ++tree_[rank];
  }
  Index below(Index rank) const {
    Index total = 0;
    for (; rank > 0; rank -= rank & -rank) total += tree_[rank];
    return total;
  }

 private:
  Indices tree_;
};

}  // namespace

SurvivalTimes::SurvivalTimes(MatrixView y) : samples_(y.rows) {
  require(y.cols <= 2, "y must have a column of times and perhaps one of events; it has ", y.cols);
  const Indices order = ascending_order(column_of(y, 0));
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    const Index i = *place;
    const double flag = y.cols == 2 ? y[i][1] : 1;
    require(flag == 0 || flag == 1,
            "y's second column must be 1 for an event and 0 for censoring; ", "sample ", i, " has ",
            flag);
    if (ties_.empty() || ties_.back().time != y[i][0]) ties_.push_back({y[i][0]});
    (flag == 1 ? ties_.back().events : ties_.back().censored).push_back(i);
  }
  require(!event_times().empty(), "y has no event: every sample is censored");
}

Vector SurvivalTimes::event_times() const {
  Vector times;
  for (auto place = ties_.rbegin(); place != ties_.rend(); ++place) {
    const Tie& tie = *place;
    if (!tie.events.empty()) times.push_back(tie.time);
  }
  return times;
}

Vector SurvivalTimes::cumulative_hazard(Span risk) const {
  Vector jumps;
  double at_risk = 0;
  for (const Tie& tie : ties_) {
    for (const Indices* rows : {&tie.events, &tie.censored}) {
      for (const Index i : *rows) at_risk += std::exp(std::clamp(risk[i], -300.0, 300.0));
    }
    if (!tie.events.empty()) jumps.push_back(real(std::ssize(tie.events)) / at_risk);
  }
  std::ranges::reverse(jumps);
  std::partial_sum(jumps.begin(), jumps.end(), jumps.begin());
  return jumps;
}

Vector SurvivalTimes::deviance_residuals() const {
  Vector residuals(samples_, 0.0);
  const Vector hazards = cumulative_hazard(residuals);
  double hazard = 0;
  for (Index next = 0, place = std::ssize(ties_) - 1; place >= 0; --place) {
    const Tie& tie = ties_[place];
    if (!tie.events.empty()) hazard = hazards[next++];
    for (const Index i : tie.censored) residuals[i] = -std::sqrt(2 * hazard);
    for (const Index i : tie.events) {
      const double square = std::max(0.0, -2 * (1 - hazard + std::log(hazard)));
      residuals[i] = std::copysign(std::sqrt(square), 1 - hazard);
    }
  }
  return residuals;
}

Quadratic SurvivalTimes::partial_likelihood(MatrixView design, Span point, bool efron) const {
  const Index size = design.rows;
  const Matrix x = transposed(design);
  const Vector risk = weighted_rows(point, design);
  const double top = std::ranges::max(risk);
  Quadratic out{.gradient = Vector(size, 0.0), .hessian = Matrix(size, size)};
  RiskSums all(size);
  RiskSums tied(size);
  Vector centre(size);
  for (const Tie& tie : ties_) {
    const Index count = std::ssize(tie.events);
    const bool shares = efron && count > 1;
    if (shares) tied = RiskSums(size);
    for (const Index i : tie.censored) all.add(std::exp(risk[i] - top), x.row(i));
    for (const Index i : tie.events) {
      all.add(std::exp(risk[i] - top), x.row(i));
      if (shares) tied.add(std::exp(risk[i] - top), x.row(i));
    }
    for (Index k = 0; k < count; ++k) {
      const Index i = tie.events[k];
      const double gone = shares ? real(k) / real(count) : 0;
      const double weight = std::max(all.weight - gone * tied.weight, 1e-300);
      out.value += std::log(weight) - (risk[i] - top);
      for (Index a = 0; a < size; ++a) {
        centre[a] = (all.first[a] - gone * tied.first[a]) / weight;
        out.gradient[a] += centre[a] - x[i][a];
        for (Index b = 0; b <= a; ++b) {
          out.hessian[a][b] +=
              (all.second[a][b] - gone * tied.second[a][b]) / weight - centre[a] * centre[b];
        }
      }
    }
  }
  return out;
}

double SurvivalTimes::concordance(Span risk) const {
  Vector sorted(risk.begin(), risk.end());
  std::ranges::sort(sorted);
  const auto rank = [&](Index i) {
    return std::ranges::lower_bound(sorted, risk[i]) - sorted.begin();
  };
  RankCounts later(samples_);
  double agreeing = 0;
  double pairs = 0;
  for (const Tie& tie : ties_) {
    for (const Index i : tie.censored) later.add(rank(i));
    for (const Index i : tie.events) {
      agreeing += real(later.below(rank(i)) + later.below(rank(i) + 1)) / 2;
      pairs += real(later.below(samples_));
    }
    for (const Index i : tie.events) later.add(rank(i));
  }
  return pairs > 0 ? agreeing / pairs : 0.5;
}

}  // namespace overtone
