#include <algorithm>
#include <cmath>
#include <limits>

#include "core/random.h"
#include "core/real.h"
#include "core/statistics.h"
#include "methods/shared/bins.h"
#include "methods/shared/classes.h"
#include "methods/shared/splits.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

struct Stratified : Splitter {
  Index n_bins = 10;
  std::string strategy = "quantile";

  /// The bin or class of each value, numbered upwards with none empty.
  Units strata(const Inputs& in, Span values) const {
    if (!in.classes.empty()) return {dense_codes(Indices(values.begin(), values.end())), "class"};
    Indices labels = bin_labels(values, inner_edges(bin_edges(values, n_bins, strategy)));
    Indices code(n_bins, 0);
    for (const Index label : labels) code[label] = 1;
    Index next = 0;
    for (Index& own : code) next += std::exchange(own, next);
    for (Index& label : labels) label = code[label];
    return {std::move(labels), "bin"};
  }
};

/// From the lowest up, a bin of one member joins the neighbour that has the nearer value.
void merge_lone_members(std::vector<Indices>& bins, Span values) {
  const auto value = [&](Index member) { return values[member]; };
  std::vector<Indices> kept;
  for (std::size_t b = 0; b < bins.size(); ++b) {
    if (bins[b].size() > 1) {
      kept.push_back(std::move(bins[b]));
      continue;
    }
    constexpr double kFar = std::numeric_limits<double>::infinity();
    const Index lone = bins[b][0];
    const double below =
        kept.empty() ? kFar : value(lone) - value(std::ranges::max(kept.back(), {}, value));
    const double above =
        b + 1 == bins.size() ? kFar : value(std::ranges::min(bins[b + 1], {}, value)) - value(lone);
    (below <= above ? kept.back() : bins[b + 1]).push_back(lone);
  }
  bins = std::move(kept);
}

struct KBinsStratified final : Stratified {
  double test_size = 0.25;

  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index n = units.count();
    const Index wanted = n - training_count(test_size, n, units.name);
    check_classes_can_be_split(in);
    const Vector y = unit_responses(in, units);
    std::vector<Indices> bins = strata(in, y).members();
    if (in.classes.empty()) merge_lone_members(bins, y);

    Indices shares;
    Vector remainders;
    Index left = wanted;
    for (const Indices& bin : bins) {
      shares.push_back(std::ssize(bin) * wanted / n);
      remainders.push_back(-real(std::ssize(bin) * wanted % n));
      left -= shares.back();
    }
    const Indices largest = ascending_order(remainders);
    for (Index i = 0; i < left; ++i) ++shares[largest[i]];

    Indices test;
    for (std::size_t b = 0; b < bins.size(); ++b) {
      Random random(context.seed, b);
      Indices& bin = bins[b];
      for (Index i = 0; i < shares[b]; ++i) {
        std::swap(bin[i], bin[i + random.below(std::ssize(bin) - i)]);
        test.push_back(bin[i]);
      }
    }
    return single_split(units, test, SplitPart::kTest);
  }
};

/// How many rows of each bin each unit has, leaving out the zeros.
class BinCounts {
 public:
  struct Entry {
    Index bin;
    Index rows;
  };

  BinCounts(const Units& units, const Units& bins)
      : entries_(units.of_row.size()), starts_(units.count()) {
    for (Index unit = 1; unit < units.count(); ++unit) {
      starts_[unit] = starts_[unit - 1] + units.sizes[unit - 1];
    }
    ends_ = starts_;
    Index bin = 0;
    for (const Indices& rows : bins.members()) {
      for (const Index row : rows) {
        const Index unit = units.of_row[row];
        Index& end = ends_[unit];
        if (end == starts_[unit] || entries_[end - 1].bin != bin) entries_[end++] = {bin, 0};
        ++entries_[end - 1].rows;
      }
      ++bin;
    }
  }

  std::span<const Entry> of(Index unit) const {
    return {entries_.data() + starts_[unit], entries_.data() + ends_[unit]};
  }

 private:
  std::vector<Entry> entries_;
  Indices starts_;
  Indices ends_;
};

/// Gives each unit in turn to the fold that leaves the bins most evenly shared. Only the bins that
/// the unit has rows in can tell the folds apart. The variances are whole numbers, so exact.
Indices deal_evenly(const Units& units, const Units& bins, const BinCounts& counts,
                    const Indices& order, Index folds) {
  Matrix held(bins.count(), folds);
  Vector totals(bins.count());
  Vector squares(bins.count());
  Indices sizes(folds, 0);
  Indices fold_of_unit(units.count());
  Vector unevenness(folds);
  for (const Index unit : order) {
    std::ranges::fill(unevenness, 0.0);
    for (const auto [bin, rows] : counts.of(unit)) {
      const double own = real(rows);
      totals[bin] += own;
      squares[bin] += own * own;
      const double base = real(folds) * squares[bin] - totals[bin] * totals[bin];
      const double weight = 1 / real(bins.sizes[bin]);
      for (Index f = 0; f < folds; ++f) {
        unevenness[f] += weight * std::sqrt(std::abs(base + 2 * real(folds) * own * held[bin][f]));
      }
    }
    const double least = std::ranges::min(unevenness) * (1 + 1e-12);
    Index best = -1;
    for (Index f = 0; f < folds; ++f) {
      if (unevenness[f] <= least && (best < 0 || sizes[f] < sizes[best])) best = f;
    }
    for (const auto [bin, rows] : counts.of(unit)) {
      squares[bin] += 2 * real(rows) * held[bin][best];
      held[bin][best] += real(rows);
    }
    sizes[best] += units.sizes[unit];
    fold_of_unit[unit] = best;
  }
  return fold_of_unit;
}

struct BinnedStratifiedGroupKFold final : Stratified {
  std::optional<Index> n_splits;
  bool shuffle = false;

  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index folds =
        settle_fold_count(n_splits.value_or(0), kUsualSplits, units.count(), units.name);
    check_classes_can_be_split(in);
    const Units bins = strata(in, column_of(in.y(), 0));
    const BinCounts counts(units, bins);

    const Indices listed = shuffle ? Random(context.seed, 0).permutation(units.count())
                                   : index_range(0, units.count());
    Vector negated_variances;
    for (const Index unit : listed) {
      double squares = 0;
      for (const auto entry : counts.of(unit)) squares += real(entry.rows * entry.rows);
      negated_variances.push_back(real(units.sizes[unit] * units.sizes[unit]) -
                                  real(bins.count()) * squares);
    }
    Indices order = ascending_order(negated_variances);
    for (Index& place : order) place = listed[place];
    return fold_splits(units, deal_evenly(units, bins, counts, order, folds), folds);
  }
};

template <class Method>
void declare_bins(Declaration<Method>& m) {
  m.info.may_be_missing = {"X"};
  m.needs("y", "The response. Labels that are not numbers have a bin each.");
  m.parameter("n_bins", &Method::n_bins, "The most bins; edges that coincide are merged.")
      .between(2, kMostBins);
  m.parameter("strategy", &Method::strategy, "How the edges are placed, as in pp_kbins_disc.")
      .one_of({"quantile", "uniform", "kmeans"});
  declare_splitter(m);
}

}  // namespace

void declare_stratified(Registry& registry) {
  Declaration<KBinsStratified> single(registry, "split_kbins_stratified", "KBinsStratified",
                                      Kind::kSplitter);
  single.describe(
      "A random split that tests the same share of each bin of y, to within one sample. A bin of "
      "one sample joins its nearer neighbour. Groups are binned by their mean, or their most "
      "frequent class. It does not read the spectra.");
  declare_test_size(single, kShareOfUnits);
  declare_bins(single);
  single.is_random();

  using Folds = BinnedStratifiedGroupKFold;
  Declaration<Folds> folds(registry, "split_bsgk", "BinnedStratifiedGroupKFold", Kind::kSplitter);
  folds.describe(
      "Folds that keep groups whole and share each bin of y as evenly as they can. Groups are "
      "placed one by one, those most unevenly spread over the bins first; ties go to the fold with "
      "the fewest samples. Without groups, each sample is one. It does not read the spectra.");
  folds.parameter("n_splits", &Folds::n_splits, kSplitsHelp).at_least(2);
  declare_bins(folds);
  folds.parameter("shuffle", &Folds::shuffle, "Place equally uneven groups in random order.");
  folds.is_random();
}

}  // namespace overtone
