#pragma once

#include "core/random.h"
#include "core/units.h"
#include "methods/shared/selection_history.h"

namespace overtone {

/// The `count` highest, in ascending order of place. Of equal ones, the first are taken.
Subset highest(Span scores, Index count);
/// The places from the highest score down, with the same ties.
Indices descending_order(Span scores);
/// The places of the scores that are at least `threshold`.
Subset reaching(Span scores, double threshold);
/// The entries of `subset` at these places.
Subset entries(const Subset& subset, const Subset& places);
/// A group for each entry.
std::vector<Subset> singles(const Subset& subset);
/// Contiguous groups, given where each starts and where the last ends.
std::vector<Subset> groups_between(const Indices& edges);
/// The edges of near-equal intervals. No count means 20, or one for each channel.
Indices interval_edges(Index channels, std::optional<Index> count);

/// A parameter that counts channels: as given, or else `usual` as far as the channels allow.
Index channel_count(const char* name, std::optional<Index> given, Index usual, Index channels);

/// What one fit of a selector works with, and the moves that several selectors share.
class SelectorRun {
 public:
  /// `settings` has x, y, the most components and any scaling.
  SelectorRun(const Context& context, const Inputs& in, const PlsProblem& settings, Indices folds);

  /// A stream of its own for each pair, so that the order of work does not matter.
  Random random(Index item, Index draw = 0) const;
  /// The rows of this share of the samples or groups, ascending. A share below one leaves some out.
  Indices draw_rows(double share, Index item, Index draw = 0) const;

  /// The count as given, or else the one of lowest error on the whole spectrum.
  Index settle_components(std::optional<Index> given);
  /// On all rows and channels.
  PlsFit fit_all(Index count);

  /// The best of the unions of the first few groups, which may overlap. They go in the history.
  Subset best_prefix(std::span<const Subset> groups, Progress progress);
  /// The `top_k` highest, or if that is not given, as many as give the lowest error.
  Subset cut_ranking(Span scores, std::optional<Index> top_k, Progress progress);

  enum class Until { kFewest, kNoGain };
  /// Again and again drops the group whose absence gives the lowest error, and returns the channels
  /// of those that are left. The groups are ascending and disjoint. Each step goes in the history.
  Subset eliminate(std::vector<Subset> groups, Index fewest, Until until, Progress progress);

  const Context& context;
  const MatrixView x;
  const MatrixView y;
  /// The most that a model may have.
  const Index components;
  const Units units;
  const Indices fold_ids;
  /// The whole of the selector's progress.
  const Progress progress = "selecting";
  FitCounts counts;
  SubsetScorer scorer;
  SelectionHistory history;

 private:
  bool standardised_;
};

}  // namespace overtone
