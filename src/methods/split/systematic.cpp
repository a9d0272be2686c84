#include <algorithm>

#include "core/random.h"
#include "core/statistics.h"
#include "methods/shared/classes.h"
#include "methods/shared/splits.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

struct Venetian final : Splitter {
  Index n_splits = 5;
  Index thickness = 1;
  bool sort_by_y = false;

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
    Index fold = 0;
    Index dealt = 0;
    for (const Index unit : order) {
      fold_of_unit[unit] = fold;
      if (++dealt < thickness) continue;
      dealt = 0;
      fold = fold + 1 < n_splits ? fold + 1 : 0;
    }
    return fold_splits(units, fold_of_unit, n_splits);
  }
};

struct SystematicCircular final : Splitter {
  double test_size = 0.25;

  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index n = units.count();
    const Index wanted = training_count(test_size, n, units.name);
    check_classes_can_be_split(in);
    Indices order = ascending_order(unit_responses(in, units));
    std::rotate(order.begin(), order.begin() + Random(context.seed, 0).below(n), order.end());
    Indices train(wanted);
    for (Index i = 0; i < wanted; ++i) train[i] = order[i * n / wanted];
    return single_split(units, train, SplitPart::kTrain);
  }
};

}  // namespace

void declare_systematic(Registry& registry) {
  Declaration<Venetian> m(registry, "split_venetian", "VenetianBlinds", Kind::kSplitter);
  m.describe(
      "Deals the samples, or the groups, to the folds in turn. It does not read the spectra.");
  m.info.several_responses = true;
  m.info.may_be_missing = {"X"};
  m.accepts("y", "Needed for sorting.");
  m.parameter("n_splits", &Venetian::n_splits, "The number of folds.").at_least(2);
  m.parameter("thickness", &Venetian::thickness, "How many neighbours go to a fold at a time.")
      .at_least(1);
  m.parameter("sort_by_y", &Venetian::sort_by_y, "Deal in order of response.");
  declare_splitter(m);

  Declaration<SystematicCircular> circular(registry, "split_systematic_circular",
                                           "SystematicCircular", Kind::kSplitter);
  circular.describe(
      "Sorts the samples by y, and trains on evenly spaced ones from a random start, going round "
      "from the last to the first. Every sample has the same chance. Groups are sorted by their "
      "mean, or their most frequent class. It does not read the spectra.");
  circular.info.may_be_missing = {"X"};
  circular.needs("y", "The response or the classes.");
  declare_test_size(circular, kShareOfUnits);
  circular.is_random();
  declare_splitter(circular);
}

}  // namespace overtone
