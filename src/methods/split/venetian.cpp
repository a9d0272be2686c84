#include "core/declaration.h"
#include "core/statistics.h"
#include "core/units.h"
#include "methods/shared/classes.h"
#include "methods/shared/splits.h"

namespace overtone {
namespace {

struct Venetian final : Step {
  Index n_splits = 5;
  Index thickness = 1;
  bool sort_by_y = false;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}

  List split(const Context& /*context*/, const Inputs& in) const {
    const Units units(in);
    settle_fold_count(n_splits, n_splits, units.count(), units.name);
    require(n_splits <= 1 + (units.count() - 1) / thickness, "cannot make ", n_splits,
            " folds of thickness ", thickness, " from ", units.count(), " ", units.name);
    require(!sort_by_y || in.y().cols == 1, "sort_by_y needs y, with one column");
    check_classes_can_be_split(in);

    const Indices order = sort_by_y ? ascending_order(column_of(units.means(in.y()), 0))
                                    : index_range(0, units.count());
    Indices fold_of_unit(units.count());
    for (Index i = 0; i < units.count(); ++i) fold_of_unit[order[i]] = i / thickness % n_splits;
    Indices fold_ids;
    for (const Index unit : units.of_row) fold_ids.push_back(fold_of_unit[unit]);
    return listed_splits(FoldPlan::from_ids(fold_ids));
  }
};

}  // namespace

void declare_venetian(Registry& registry) {
  Declaration<Venetian> m(registry, "split_venetian", "VenetianBlinds", Kind::kSplitter);
  m.describe("Deals the samples, or the groups, to the folds in turn.");
  m.info.learns = false;
  m.info.several_responses = true;
  m.accepts("y", "Needed for sorting.");
  m.accepts_groups();
  m.parameter("n_splits", &Venetian::n_splits, "The number of folds.").at_least(2);
  m.parameter("thickness", &Venetian::thickness, "How many neighbours go to a fold at a time.")
      .at_least(1);
  m.parameter("sort_by_y", &Venetian::sort_by_y, "Deal in order of response.");
  m.operation("split", &Venetian::split, {}, "The training and test rows of each fold.");
}

}  // namespace overtone
