#include "methods/shared/selection_history.h"

#include "core/real.h"

namespace overtone {

void SelectionHistory::add(const Subset& subset, std::optional<Score> score, Index run) {
  for (Index end = -1; const int column : differing(last_, subset)) {
    if (column != end) changes_.insert(changes_.end(), {std::ssize(runs_), column, column});
    end = ++changes_.back();
  }
  last_ = subset;
  runs_.push_back(run);
  if (!score) return;
  if (rmse_.empty() || score->rmse < least_) {
    best_ = subset;
    least_ = score->rmse;
  }
  rmse_.push_back(score->rmse);
  components_.push_back(score->components);
}

Vector SelectionHistory::shares(Index channels) const {
  const double steps = real(std::ssize(runs_));
  Vector held(channels, 0.0);
  std::vector<bool> present(channels, false);
  for (std::size_t k = 0; k < changes_.size(); k += 3) {
    const double remaining = steps - real(changes_[k]);
    for (Index j = changes_[k + 1]; j < changes_[k + 2]; ++j) {
      held[j] += present[j] ? -remaining : remaining;
      present[j] = !present[j];
    }
  }
  for (double& count : held) count /= steps;
  return held;
}

void SelectionHistory::store(Record& state) const {
  state.set("history_changes", IntegerArray{{std::ssize(changes_) / 3, 3}, changes_});
  state.set("history_runs", runs_);
  state.set("history_rmse", rmse_);
  state.set("history_components", components_);
}

}  // namespace overtone
