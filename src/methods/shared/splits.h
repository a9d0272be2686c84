#pragma once

// What the splitters have in common. They split units, which are groups or single rows.

#include "core/declaration.h"
#include "core/units.h"

namespace overtone {

/// It works on the samples of each call, and learns nothing.
struct Splitter : Step {
  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}
};

/// What `split` returns: a record of train and test rows for each fold in turn.
List fold_splits(const Units& units, std::span<const Index> fold_of_unit, Index folds);

enum class SplitPart { kTrain, kTest };
/// The same for one split, in which the chosen units make up one part.
List single_split(const Units& units, std::span<const Index> chosen, SplitPart part);

/// How many of `count` things are for training when the share `test_size`, rounded up, is for
/// testing. Refuses to leave fewer than `fewest` to train on, or none to test.
Index training_count(double test_size, Index count, const char* name, Index fewest = 1);

/// The first `count` PCA scores, or as many as the rank allows.
Matrix principal_scores(const Context& context, MatrixView x, Index count, bool whitened = false);

/// Each unit's mean of a single response, or its most frequent class.
Vector unit_responses(const Inputs& in, const Units& units);

/// Call it after declaring y, which is then the first of the inputs.
template <class Method>
void declare_splitter(Declaration<Method>& m) {
  m.info.learns = false;
  m.accepts_groups();
  m.operation("split", &Method::split, {}, "The training and test rows of each split.");
}

template <class Method>
ParameterInfo& declare_test_size(Declaration<Method>& m, const char* help) {
  return m.parameter("test_size", &Method::test_size, help).strictly_between(0, 1);
}

inline constexpr Index kUsualSplits = 5;
inline constexpr const char* kSplitsHelp =
    "The number of folds; none means 5, or fewer for a small set.";
inline constexpr const char* kShareOfUnits =
    "The share of samples, or of groups if there are any, left for testing, rounded up.";

}  // namespace overtone
