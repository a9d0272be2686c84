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

Index tile_length(std::span<const Index> rows, const Slabs& slabs) {
  rows = rows.first(std::min<std::size_t>(rows.size(), kTileRows));
  if (!slabs.streamed()) return std::ssize(rows);
  const auto apart = [&](Index row) { return row / slabs.height() != rows[0] / slabs.height(); };
  return std::ranges::find_if(rows, apart) - rows.begin();
}

/// A transposed copy is read about twice as fast. It is made if it is small and will be reused.
bool worth_transposing(const PlsProblem& problem, Index rows) {
  return problem.expected_variants >= 4 &&
         rows * problem.x.cols * Index{sizeof(double)} <= memory_limit() / 16;
}

}  // namespace

TrainingSets::TrainingSets(Queue& queue, const PlsProblem& problem, const Slabs& slabs)
    : spans_(slabs.count()) {
  Joined<Index> rows;
  Joined<double> weights;
  for (const WeightedSet& set : weighted_sets(queue.context(), problem)) {
    for (Index slab = 0, first = 0; slab < slabs.count(); ++slab) {
      const Index last =
          std::ranges::lower_bound(set.rows, (slab + 1) * slabs.height()) - set.rows.begin();
      spans_[slab].push_back({rows.starts.back() + first, last - first});
      first = last;
    }
    rows.add(set.rows);
    weights.add(set.weights);
  }
  Joined<Index> held_out;
  for (Index s = 0; s < problem.plan.size(); ++s) held_out.add(problem.plan[s].held_out);

  weighted_ = std::ranges::any_of(weights.values, [](double weight) { return weight != 1; });
  rows_ = upload(queue, rows.values);
  weights_ = upload(queue, weights.values);
  set_starts_ = upload(queue, rows.starts);
  fold_of_row_ = upload(queue, problem.plan.fold_of_row());
  held_out_ = upload(queue, held_out.values);
  held_out_starts_ = upload(queue, held_out.starts);
}

TrainingRows TrainingSets::view() const {
  return {rows_.data(),        weights_.data(),  set_starts_.data(),     set_starts_.size() - 1,
          fold_of_row_.data(), held_out_.data(), held_out_starts_.data()};
}

TrainingSets::Cut TrainingSets::cut(Queue& queue, Index first_slab, Index last_slab, Index count,
                                    Index shortest) const {
  Cut cut;
  Indices set_starts{0};
  for (const auto& spans : std::span(spans_).subspan(first_slab, last_slab - first_slab)) {
    Index rows = 0;
    for (const RowPiece& span : spans) rows += span.count;
    const Index length = std::max(shortest, ceil_div(rows, count));
    for (const RowPiece& span : spans) {
      const Index pieces = ceil_div(span.count, length);
      for (Index i = 0; i < pieces; ++i) {
        const Index first = span.count * i / pieces;
        cut.pieces.push_back({span.first + first, span.count * (i + 1) / pieces - first});
      }
      set_starts.push_back(std::ssize(cut.pieces));
    }
    cut.slab_starts.push_back(std::ssize(cut.pieces));
  }
  cut.device_pieces = upload(queue, cut.pieces);
  cut.set_starts = upload(queue, set_starts);
  cut.view = {cut.device_pieces.data(), cut.set_starts.data(), last_slab - first_slab,
              std::ssize(cut.pieces), 0};
  for (const RowPiece& piece : cut.pieces)
    cut.view.longest = std::max(cut.view.longest, piece.count);
  return cut;
}

TestedSets::TestedSets(Queue& queue, const PlsProblem& problem, const Slabs& slabs) {
  const FoldPlan& plan = problem.plan;
  const PaddedSets sets(plan);
  std::vector<RowTile> tiles;
  std::vector<Indices> tiles_of_bin(plan.bin_count());
  Index position = 0;
  for (Index s = 0; s < plan.size(); ++s) {
    for (Index part = 0; part < plan.part_count(s); ++part) {
      const Index start = sets.start(plan.is_partition() ? plan[s].held_out[part] : s);
      const Index end = start + std::ssize(plan.part_rows(s, part));
      for (Index first = start; first < end; first += tiles.back().count) {
        tiles_of_bin[plan.part_bin(s, part)].push_back(std::ssize(tiles));
        tiles.push_back({first,
                         tile_length(std::span(sets.rows()).subspan(first, end - first), slabs),
                         position});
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
  if (slabs.streamed() || !worth_transposing(problem, rows_.size())) return;
  try {
    columns_ = Buffer<double>(queue, problem.x.cols * rows_.size());
  } catch (const OutOfMemory&) {
    return;
  }
  transpose_rows(queue, slabs.whole(), rows_.data(), rows_.size(), columns_.data());
}

TestedRows TestedSets::view() const {
  return {rows_.data(),      rows_.size(),       tiles_.data(),  split_starts_.data(),
          bin_tiles_.data(), bin_starts_.data(), columns_.data()};
}

}  // namespace overtone::cuda
