#include <algorithm>

#include "methods/shared/classes.h"
#include "methods/shared/distance_splitter.h"

namespace overtone {
namespace {

constexpr const char* kShareOfSamples =
    "The share of samples left for testing, rounded up. With groups it is still a share of the "
    "samples, which whole groups meet only roughly.";

struct Spanning : DistanceSplitter {
  /// Units are picked until they hold enough rows.
  Indices training_units(const Context& context, const Inputs& in, const Units& units) const {
    const Index wanted = training_count(test_size, in.X().rows, "sample(s)", 2);
    require(units.count() >= 3, "test_size of ", test_size, " on ", units.count(), " ", units.name,
            " must leave at least 2 to train on and 1 to test");
    check_classes(context, in);
    Indices picks = spanning_units(context, in, units, std::min(wanted, units.count() - 1));
    std::size_t kept = 0;
    for (Index rows = 0; kept < picks.size() && (kept < 2 || rows < wanted); ++kept) {
      rows += units.sizes[picks[kept]];
    }
    picks.resize(kept);
    return picks;
  }

  virtual void check_classes(const Context& /*context*/, const Inputs& in) const {
    check_classes_can_be_split(in);
  }

  Indices selection_order(const Context& context, const Inputs& in) const {
    const Units units(in);
    const std::vector<Indices> members = units.members();
    Indices rows;
    for (const Index unit : training_units(context, in, units)) {
      rows.insert(rows.end(), members[unit].begin(), members[unit].end());
    }
    return rows;
  }

  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    return single_split(units, training_units(context, in, units), SplitPart::kTrain);
  }
};

struct KennardStone final : Spanning {
  /// Its split holds whatever y is, so a lone class is only pointed out.
  void check_classes(const Context& context, const Inputs& in) const override {
    try {
      check_classes_can_be_split(in);
    } catch (const InvalidInput& fault) {
      warn(context, fault.what());
    }
  }
};

struct Spxy final : Spanning {
  Spxy() { y_metric = "euclidean"; }
};

struct Duplex final : DistanceSplitter {
  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index train = training_count(test_size, in.X().rows, "sample(s)");
    const std::array wanted{train, in.X().rows - train};
    require(std::min(wanted[0], wanted[1]) >= 2 && units.count() >= 4, "test_size of ", test_size,
            " on ", units.count(), " ", units.name,
            " must leave at least 2 to train on and 2 to test");
    check_classes_can_be_split(in);

    const Index count = std::min(2 * std::min(wanted[0], wanted[1]), units.count());
    const SelectionWork work{.picks = count, .sets = 2, .farthest_pairs = 2};
    const Indices picks = select(context, in, units, work, [&](HeldPoints& points) {
      Indices rest = index_range(0, units.count());
      const auto first = points.farthest_pair(rest).rows;
      std::erase_if(rest, [&](Index unit) { return unit == first[0] || unit == first[1]; });
      const auto second = points.farthest_pair(rest).rows;
      return max_min_order(context, points, {first[0], second[0], first[1], second[1]}, 2, count);
    });

    // The first set to be full stays as it is, and the other takes the rest.
    std::array<Indices, 2> sets;
    std::array<Index, 2> rows{};
    const auto full = [&](Index set) { return rows[set] >= wanted[set]; };
    for (Index t = 0; t < count && (t < 4 || !(full(0) || full(1))); ++t) {
      sets[t % 2].push_back(picks[t]);
      rows[t % 2] += units.sizes[picks[t]];
    }
    return full(1) ? single_split(units, sets[1], SplitPart::kTest)
                   : single_split(units, sets[0], SplitPart::kTrain);
  }
};

template <class Method>
void declare_without_y(Declaration<Method>& m) {
  m.accepts("y", "Only read to name a class that has one member.");
  m.info.may_be_missing = {"y"};
  declare_test_size(m, kShareOfSamples);
  declare_distance(m);
  declare_splitter(m);
}

template <class Method>
void declare_order(Declaration<Method>& m) {
  m.operation("selection_order", &Method::selection_order, {"picks"},
              "The training rows in the order they were picked.");
}

}  // namespace

void declare_kennard_stone(Registry& registry) {
  Declaration<KennardStone> plain(registry, "split_kennard_stone", "KennardStone", Kind::kSplitter);
  plain.describe(
      "Picks a training set that spans the spectra; groups are picked whole, by their means. It "
      "takes the extremes, so the test error tends to be optimistic.",
      "Kennard and Stone (1969)");
  declare_without_y(plain);
  declare_order(plain);

  Declaration<Spxy> joint(registry, "split_spxy", "SPXY", Kind::kSplitter);
  joint.describe(
      "Kennard-Stone selection on the sum of the distances in X and in y, each divided by its "
      "greatest value, so that the training set spans the responses too. A constant y gives "
      "Kennard-Stone. Groups are picked whole, by their means.",
      "Galvão, Araújo, José, Pontes, Silva and Saldanha (2005)");
  declare_test_size(joint, kShareOfSamples);
  declare_joint_distance(joint);
  declare_splitter(joint);
  declare_order(joint);

  Declaration<Duplex> duplex(registry, "split_duplex", "Duplex", Kind::kSplitter);
  duplex.describe(
      "Makes training and test sets that both span the spectra. The farthest pair starts the "
      "training set and the farthest of the rest the test set. They then take turns to pick the "
      "sample farthest from their own, until one is full. Groups are picked whole, by their means.",
      "Snee (1977)");
  declare_without_y(duplex);
}

}  // namespace overtone
