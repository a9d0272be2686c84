#include "methods/shared/selector.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "engine/column_spread.h"

namespace overtone {
namespace {

bool varies(const ColumnSpread& spread) {
  return !std::ranges::equal(spread.squares, spread.floors, std::less_equal());
}

}  // namespace

void Selector::learn(const Context& context, const Inputs& in) {
  const MatrixView x = in.X();
  const bool spectra_vary = varies(column_spread(context, x));
  const bool response_varies = varies(column_spread(context, in.y()));
  const PlsProblem settings{.x = x,
                            .y = in.y(),
                            .components = std::min({most_components(), x.cols, x.rows}),
                            .autoscale_x = standardises()};
  SelectorRun run(context, in, settings, fold_ids(context, in, cv));
  Chosen chosen = select(run);
  scores_ = chosen.scores.empty() ? run.history.shares(x.cols) : std::move(chosen.scores);
  require(std::ranges::all_of(scores_, [](double score) { return std::isfinite(score); }),
          "X and y differ too much in size for float64; rescale them");

  if (!spectra_vary || !response_varies) {
    warn(context, text(spectra_vary ? "y" : "X", " is constant, so the selection means nothing"));
  } else if (chosen.kept.empty()) {
    warn(context, "no channel passed, so the one with the highest score was kept");
  }
  if (chosen.kept.empty()) chosen.kept = highest(scores_, 1);
  if (run.history.empty()) run.history.add(chosen.kept);
  Indices support(x.cols, 0);
  for (const int j : chosen.kept) support[j] = 1;
  keep(std::move(support));

  fold_ids_ = run.fold_ids;
  fits_by_width_ = run.counts.by_width();
  Record history;
  run.history.store(history);
  for (const StateInfo& field : info().state) {
    if (const Value* value = history.find(field.name)) field.set(*this, *value);
  }
  run.progress.report(context, 1);
}

}  // namespace overtone
