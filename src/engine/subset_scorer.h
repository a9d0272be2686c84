#pragma once

#include <unordered_map>

#include "engine/pls_batch.h"

namespace overtone {

/// Columns, in ascending order.
using Subset = std::vector<int>;

/// A subset's cross-validated error at its best count of components.
struct Score {
  double rmse = 0;
  Index components = 0;
};

/// The least of a curve that starts at zero components, not counting that.
Score best_of(Span curve);
/// The first of the lowest errors.
Index lowest(std::span<const Score> scores);
Subset column_range(Index first, Index last);
Subset united(const Subset& a, const Subset& b);
/// The columns that are in just one of the two.
Subset differing(const Subset& a, const Subset& b);

/// How many fits were made with each number of columns. Safe on several threads.
class FitCounts {
 public:
  explicit FitCounts(Index columns) : counts_(columns, 0) {}
  /// More columns than there are count as all of them.
  void add(Index width, Index fits);
  const Indices& by_width() const { return counts_; }

 private:
  Indices counts_;
};

/// Cross-validates and fits PLS on subsets of the columns, for a search that branches on the
/// results.
///
/// Subsets are described as they are needed, a block at a time. One that was scored before is not
/// fitted again. An empty one gets the error of the mean. Callbacks run on several threads at once.
class SubsetScorer {
 public:
  /// What is to come, from which the engine chooses its device and forms.
  struct Load {
    double subsets = 1;
    /// Calls, each of which waits for the last.
    Index calls = 1;
    Indices interval_edges;
    /// If given, all subsets lie within these columns, and the others are set aside.
    Subset within;
  };
  using Describe = std::function<void(Index i, Subset& subset)>;
  using Propose = std::function<void(Index searcher, std::vector<Subset>& subsets)>;

  /// Takes x, y, the components and any scaling from `settings`.
  SubsetScorer(const Context& context, PlsProblem settings, const Indices& fold_ids,
               FitCounts& counts);

  void expect(Load load);

  std::vector<Score> score(Index count, const Describe& describe, Progress progress = {});
  std::vector<Score> score(std::span<const Subset> subsets, Progress progress = {});
  Score score(const Subset& subset);
  /// Each of several searchers fills its list of subsets, and all are scored together, in order.
  std::vector<Score> score_proposals(std::span<std::vector<Subset>> lists, const Propose& propose);
  /// bases x changes: each base with the columns of one change added if it lacks them, and dropped
  /// if it has them.
  std::vector<Score> score_neighbours(std::span<const Subset> bases,
                                      std::span<const Subset> changes, Progress progress = {});
  /// The unions of the first one, two and so on of some disjoint sets.
  std::vector<Score> score_growing(std::span<const Subset> additions, Progress progress = {});

  /// Errors from zero components up, for variants that have a scale or a rule.
  Matrix curves(Index count, const PlsBatch::Describe& describe);
  /// Fits each variant to all the rows.
  void fit(Index count, const PlsBatch::Describe& describe,
           const std::function<void(Index, PlsFit&)>& collect);
  PlsFit fit(Variant variant);

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  struct KeyHash {
    std::size_t operator()(Key key) const { return key.first; }
  };

  PlsBatch& batch();
  /// Renumbers the columns as those of the batch.
  void narrow(Subset& subset) const;
  Matrix posed_curves(Index count, const PlsBatch::Describe& describe, Progress progress);
  void score_block(std::span<Subset> subsets, std::span<const Key> keys, Score* out,
                   Progress progress);
  Score of_mean();

  const Context& context_;
  PlsProblem settings_;
  Index folds_;
  FitCounts& counts_;
  Load load_;
  Matrix narrowed_;
  std::vector<int> place_of_column_;
  std::unique_ptr<PlsBatch> batch_;
  std::unordered_map<Key, Score, KeyHash> known_;
};

}  // namespace overtone
