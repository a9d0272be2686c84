#include "backend/cuda/row_sets.h"

#include "backend/cuda/pls_kernels.h"
#include "backend/cuda/transfer.h"
#include "backend/row_sums.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

/// Lists laid end to end.
template <class T>
struct Joined {
  std::vector<T> values;
  Indices starts{0};

  void add(const std::vector<T>& list) {
    values.insert(values.end(), list.begin(), list.end());
    starts.push_back(std::ssize(values));
  }
};

struct WeightedSet {
  Indices rows;
  Vector weights;
};

/// Empty weights are ones.
WeightedSet with_weights(Indices rows, Span weights) {
  if (!weights.empty()) std::erase_if(rows, [&](Index i) { return weights[i] == 0; });
  Vector own(rows.size(), 1.0);
  for (std::size_t i = 0; !weights.empty() && i < rows.size(); ++i) own[i] = weights[rows[i]];
  return {std::move(rows), std::move(own)};
}

std::vector<WeightedSet> weighted_sets(const Context& context, const PlsProblem& problem) {
  const FoldPlan& plan = problem.plan;
  std::vector<WeightedSet> sets;
  for (const Indices& fold : plan.folds())
    sets.push_back(with_weights(fold, problem.sample_weight));
  if (plan.is_partition()) return sets;
  sets.resize(plan.size());
  parallel_for(context, plan.size(), [&](Index split) {
    const Vector weights = plan.train_weights(split, problem.sample_weight);
    sets[split] = with_weights(rows_with_weight(weights), weights);
  });
  return sets;
}

/// The tested rows of each set. Any row will do as padding, since its results are dropped.
class PaddedSets {
 public:
  explicit PaddedSets(const FoldPlan& plan) {
    for (const Indices& fold : plan.folds()) add(fold);
    for (Index s = 0; !plan.is_partition() && s < plan.size(); ++s) add(plan[s].test);
    // The last four put neighbouring columns of the transposed copy in different banks of the
    // cache.
    rows_.resize(round_up(std::ssize(rows_), kFragmentRows) + kFragmentRows + 4);
  }

  const Indices& rows() const { return rows_; }
  Index start(Index set) const { return starts_[set]; }

 private:
  static constexpr Index kFragmentRows = 16;

  /// Rows are read in pairs, and faster in whole sectors of the cache.
  void add(const Indices& set) {
    rows_.resize(round_up(std::ssize(rows_), std::ssize(set) < kFragmentRows ? 2 : 4));
    starts_.push_back(std::ssize(rows_));
    rows_.insert(rows_.end(), set.begin(), set.end());
  }

  Indices rows_;
  Indices starts_;
};

/// A transposed copy is read about twice as fast. It is made if it is small and will be reused.
bool worth_transposing(const PlsProblem& problem, Index rows) {
  return problem.expected_variants >= 4 &&
         rows * problem.x.cols * Index{sizeof(double)} <= memory_limit() / 16;
}

}  // namespace

TrainingSets::TrainingSets(Queue& queue, const PlsProblem& problem) {
  Joined<Index> rows;
  Joined<double> weights;
  for (const WeightedSet& set : weighted_sets(queue.context(), problem)) {
    rows.add(set.rows);
    weights.add(set.weights);
  }
  Joined<Index> held_out;
  for (Index s = 0; s < problem.plan.size(); ++s) held_out.add(problem.plan[s].held_out);

  starts_ = rows.starts;
  weighted_ = std::ranges::any_of(weights.values, [](double weight) { return weight != 1; });
  rows_ = upload(queue, rows.values);
  weights_ = upload(queue, weights.values);
  set_starts_ = upload(queue, starts_);
  fold_of_row_ = upload(queue, problem.plan.fold_of_row());
  held_out_ = upload(queue, held_out.values);
  held_out_starts_ = upload(queue, held_out.starts);
}

TrainingRows TrainingSets::view() const {
  return {rows_.data(),        weights_.data(),  set_starts_.data(),     std::ssize(starts_) - 1,
          fold_of_row_.data(), held_out_.data(), held_out_starts_.data()};
}

TrainingSets::Cut TrainingSets::cut(Queue& queue, Index count, Index shortest) const {
  const Index length = std::max(shortest, ceil_div(starts_.back(), count));
  Cut cut;
  Indices set_starts{0};
  for (std::size_t set = 0; set + 1 < starts_.size(); ++set) {
    const Index size = starts_[set + 1] - starts_[set];
    const Index pieces = ceil_div(size, length);
    for (Index i = 0; i < pieces; ++i) {
      const Index first = size * i / pieces;
      cut.pieces.push_back({starts_[set] + first, size * (i + 1) / pieces - first});
    }
    set_starts.push_back(std::ssize(cut.pieces));
  }
  cut.device_pieces = upload(queue, cut.pieces);
  cut.set_starts = upload(queue, set_starts);
  cut.view = {cut.device_pieces.data(), cut.set_starts.data(), std::ssize(cut.pieces),
              std::ranges::max(cut.pieces, {}, &RowPiece::count).count};
  return cut;
}

TestedSets::TestedSets(Queue& queue, const PlsProblem& problem, MatrixView x) {
  const FoldPlan& plan = problem.plan;
  const PaddedSets sets(plan);
  std::vector<RowTile> tiles;
  std::vector<Indices> tiles_of_bin(plan.bin_count());
  Index position = 0;
  for (Index s = 0; s < plan.size(); ++s) {
    for (Index part = 0; part < plan.part_count(s); ++part) {
      const Index start = sets.start(plan.is_partition() ? plan[s].held_out[part] : s);
      const Index end = start + std::ssize(plan.part_rows(s, part));
      for (Index first = start; first < end; first += kTileRows) {
        tiles_of_bin[plan.part_bin(s, part)].push_back(std::ssize(tiles));
        tiles.push_back({first, std::min<Index>(kTileRows, end - first), position});
        position += tiles.back().count;
      }
    }
    first_tiles_.push_back(std::ssize(tiles));
    first_rows_.push_back(position);
  }
  Joined<Index> bins;
  for (const Indices& list : tiles_of_bin) bins.add(list);

  rows_ = upload(queue, sets.rows());
  tiles_ = upload(queue, tiles);
  split_starts_ = upload(queue, first_tiles_);
  bin_tiles_ = upload(queue, bins.values);
  bin_starts_ = upload(queue, bins.starts);
  if (!worth_transposing(problem, rows_.size())) return;
  try {
    columns_ = Buffer<double>(queue, x.cols * rows_.size());
  } catch (const OutOfMemory&) {
    return;
  }
  transpose_rows(queue, x, rows_.data(), rows_.size(), columns_.data());
}

TestedRows TestedSets::view() const {
  return {rows_.data(),      rows_.size(),       tiles_.data(),  split_starts_.data(),
          bin_tiles_.data(), bin_starts_.data(), columns_.data()};
}

}  // namespace overtone::cuda
