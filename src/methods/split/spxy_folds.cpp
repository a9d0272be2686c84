#include <algorithm>

#include "methods/shared/classes.h"
#include "methods/shared/distance_splitter.h"
#include "methods/shared/idle_options.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

struct SpxyFolds final : DistanceSplitter {
  std::optional<Index> n_splits;

  SpxyFolds() { y_metric = "euclidean"; }

  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index count = units.count();
    check_classes_can_be_split(in);
    if (n_splits == 1) {
      const Index wanted = training_count(test_size, count, units.name, 2);
      return single_split(units, spanning_units(context, in, units, wanted), SplitPart::kTrain);
    }
    warn_if_set(context, *this, {"test_size"}, "unless n_splits is 1");
    const Index folds = settle_fold_count(n_splits.value_or(0), kUsualSplits, count, units.name);
    const SelectionWork work{.picks = count, .sets = folds};
    const Indices picks = select(context, in, units, work, [&](HeldPoints& points) {
      Indices seeds = remotest_rows(context, points, folds);
      std::ranges::reverse(seeds);
      return max_min_order(context, points, std::move(seeds), folds, count);
    });
    Indices fold_of_unit(count);
    for (Index t = 0; t < count; ++t) fold_of_unit[picks[t]] = t % folds;
    return fold_splits(units, fold_of_unit, folds);
  }
};

}  // namespace

void declare_spxy_folds(Registry& registry) {
  Declaration<SpxyFolds> plain(registry, "split_spxy_fold", "SPXYFold", Kind::kSplitter);
  plain.describe(
      "Folds that each span the spectra and the responses, by the distance of split_spxy. The "
      "samples with the greatest mean distance start the folds, the most remote going to the last. "
      "The folds then take turns to pick the sample farthest from their own. Groups are picked "
      "whole, by their means.");
  plain.parameter("n_splits", &SpxyFolds::n_splits, kSplitsHelp).at_least(2);
  declare_joint_distance(plain);
  declare_splitter(plain);

  Declaration<SpxyFolds> grouped(registry, "split_spxy_g_fold", "SPXYGroupFold", Kind::kSplitter);
  grouped.describe(
      "Runs split_spxy_fold on one point for each group, with the group's most frequent class if y "
      "holds classes. It balances the number of groups, not of samples. Without groups, each "
      "sample is one.");
  grouped
      .parameter(
          "n_splits", &SpxyFolds::n_splits,
          text(kSplitsHelp, " 1 gives the single split of split_spxy on the groups.").c_str())
      .at_least(1);
  grouped.parameter("aggregation", &SpxyFolds::aggregation, "What stands for a group.")
      .one_of({"mean", "median"});
  declare_test_size(grouped, "The share of groups that a single split tests, rounded up.");
  declare_joint_distance(grouped);
  declare_splitter(grouped);
}

}  // namespace overtone
