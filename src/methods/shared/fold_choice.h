#pragma once

#include "core/declaration.h"
#include "overtone/folds.h"

namespace overtone {

/// For a method that cross-validates, and has the member cv.
template <class Method>
void declare_folds(Declaration<Method>& m) {
  m.accepts_groups();
  m.accepts("folds", "A whole number for each sample, naming its fold, in place of random folds.");
  m.parameter("cv", &Method::cv,
              "The number of random folds; none means 5, or fewer for a small set.")
      .at_least(2);
  m.is_random();
}

/// Each sample's fold, counted from zero: as given, or at random with groups kept together.
Indices fold_ids(const Context& context, const Inputs& in, std::optional<Index> cv);

/// The most components, up to `asked`, that every training set of the plan can support.
Index supported_components(const FoldPlan& plan, Index channels, Index asked);

/// The same, with a warning if that is fewer.
Index searched_components(const Context& context, const Step& step, const FoldPlan& plan,
                          Index channels, Index max_components);

}  // namespace overtone
