#include "methods/shared/fold_choice.h"

#include <algorithm>
#include <cmath>

#include "core/units.h"

namespace overtone {

Indices fold_ids(const Context& context, const Inputs& in, std::optional<Index> cv) {
  const Units units(in);
  if (!in.has("folds")) {
    require(cv.value_or(0) <= units.count(), "cv: cannot make ", cv.value_or(0), " folds from ",
            units.count(), " ", units.name);
    const Index count = settle_fold_count(cv.value_or(0), 5, units.count(), units.name);
    return random_folds(in.X().rows, in.has("groups") ? units.of_row : Indices(), count,
                        context.seed);
  }
  require(in.get("folds").cols == 1, "folds must be a single column");
  Indices ids;
  for (const double id : column_of(in.get("folds"), 0)) {
    require(id == std::floor(id) && std::abs(id) < 0x1p53, "folds must be whole numbers; got ", id);
    ids.push_back(static_cast<Index>(id));
  }
  ids = dense_codes(ids);
  require(code_count(ids) >= 2, "folds must name at least 2 folds");
  for (const Indices& rows : units.members()) {
    for (const Index row : rows) {
      require(ids[row] == ids[rows[0]], "folds parts samples ", rows[0], " and ", row,
              ", which are of one group");
    }
  }
  return ids;
}

Index supported_components(const FoldPlan& plan, Index channels, Index asked) {
  Index most = std::min(asked, channels);
  for (Index s = 0; s < plan.size(); ++s) most = std::min(most, plan.train_count(s) - 1);
  return std::max<Index>(most, 1);
}

Index searched_components(const Context& context, const Step& step, const FoldPlan& plan,
                          Index channels, Index max_components) {
  const Index most = supported_components(plan, channels, max_components);
  if (most < max_components) {
    context.warn(text(step.info().name, ": tried ", most, " of the ", max_components,
                      " components asked for, since the folds of these ", plan.rows(),
                      " samples of ", channels, " channels support no more"));
  }
  return most;
}

}  // namespace overtone
