#include "methods/shared/baseline_step.h"

#include "core/parallel.h"

namespace overtone {
namespace {

/// Counts the spectra that lack the quality, in words; empty if there are none.
std::string those_without(const std::vector<Outcome>& outcomes, bool Outcome::*quality) {
  const auto count = std::ranges::count(outcomes, false, quality);
  if (count == 0) return "";
  return text(count, " of ", outcomes.size(), " spectra, first at sample ",
              std::ranges::find(outcomes, false, quality) - outcomes.begin(), " (counting from 0)");
}

}  // namespace

Matrix BaselineStep::baseline(const Context& context, const Inputs& in) const {
  const MatrixView x = in.X();
  Matrix z = transform(context, in);
  parallel_ranges(context, x.rows, row_grain(x.cols), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < x.cols; ++j) z[i][j] = x[i][j] - z[i][j];
    }
  });
  return z;
}

Matrix IterativeBaseline::transform(const Context& context, const Inputs& in) const {
  return reported(context, correct(context, in.X()));
}

Indices IterativeBaseline::iterations(const Context& context, const Inputs& in) const {
  Indices counts;
  for (const Outcome& outcome : correct(context, in.X()).outcomes) {
    counts.push_back(outcome.iterations);
  }
  return counts;
}

Matrix IterativeBaseline::reported(const Context& context, Correction correction) const {
  const std::string unsettled = those_without(correction.outcomes, &Outcome::converged);
  if (!unsettled.empty()) {
    warn(context, text("the baseline did not converge within max_iter=", max_iter, " for ",
                       unsettled, "; the last fit is used. Raise max_iter or tol"));
  }
  const std::string inaccurate = those_without(correction.outcomes, &Outcome::accurate);
  if (!inaccurate.empty()) {
    warn(context, text("the solve lost accuracy for ", inaccurate, ": ", accuracy_advice()));
  }
  return std::move(correction.spectra);
}

}  // namespace overtone
