#pragma once

#include "engine/subset_scorer.h"
#include "overtone/value.h"

namespace overtone {

/// The subsets that a selector passed through, each stored as its difference from the one before.
class SelectionHistory {
 public:
  /// The run of the steps that compare the prefixes of a ranking.
  static constexpr Index kRanking = -1;

  /// A selector scores all its steps or none.
  void add(const Subset& subset, std::optional<Score> score = {}, Index run = 0);

  bool empty() const { return runs_.empty(); }
  /// The first step of lowest error.
  const Subset& best() const { return best_; }
  /// The share of the steps that hold each channel.
  Vector shares(Index channels) const;
  /// Sets the four entries of a selector's state that hold its history.
  void store(Record& state) const;

 private:
  Subset last_;
  Subset best_;
  double least_ = 0;
  /// Triples: a step, and the start and end of a stretch of channels that it adds or drops.
  Indices changes_;
  Indices runs_;
  Vector rmse_;
  Indices components_;
};

}  // namespace overtone
