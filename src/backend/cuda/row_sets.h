#pragma once

// A fold plan as kernels see it. Its rows form sets: the folds of a partition, or else each split's
// own list. A split trains on whole sets, so whatever is summed over rows is summed once for each.

#include "backend/cuda/slabs.h"
#include "backend/pls_problem.h"

namespace overtone::cuda {

/// The rows that have weight, set by set.
struct TrainingRows {
  const Index* rows;
  const double* weights;
  const Index* set_starts;
  Index sets;
  /// Null unless the sets are folds.
  const Index* fold_of_row;
  const Index* held_out;
  const Index* held_out_starts;

  /// A split trains on the sets in this range, less those it holds out.
  OVERTONE_INLINE Index first_set(Index split) const { return fold_of_row != nullptr ? 0 : split; }
  OVERTONE_INLINE Index last_set(Index split) const {
    return fold_of_row != nullptr ? sets : split + 1;
  }
  OVERTONE_INLINE bool holds_out(Index split, Index set) const {
    for (Index i = held_out_starts[split]; i < held_out_starts[split + 1]; ++i) {
      if (held_out[i] == set) return true;
    }
    return false;
  }
};

/// Consecutive entries of TrainingRows, within one set and one slab.
struct RowPiece {
  Index first;
  Index count;
};

struct RowPieces {
  const RowPiece* pieces;
  /// For each set within each slab.
  const Index* set_starts;
  Index slabs;
  Index count;
  Index longest;
};

class TrainingSets {
 public:
  /// The sets, cut into pieces that blocks can sum side by side.
  struct Cut {
    std::vector<RowPiece> pieces;
    Buffer<RowPiece> device_pieces;
    Buffer<Index> set_starts;
    RowPieces view;
    Indices slab_starts{0};
  };

  TrainingSets(Queue& queue, const PlsProblem& problem, const Slabs& slabs);

  TrainingRows view() const;
  bool weighted() const { return weighted_; }
  /// Each of these slabs gets about `count` pieces, or one for each set. None is cut shorter than
  /// `shortest` rows.
  Cut cut(Queue& queue, Index first_slab, Index last_slab, Index count, Index shortest) const;

 private:
  /// slabs x sets.
  std::vector<std::vector<RowPiece>> spans_;
  bool weighted_ = false;
  Buffer<Index> rows_;
  Buffer<double> weights_;
  Buffer<Index> set_starts_;
  Buffer<Index> fold_of_row_;
  Buffer<Index> held_out_;
  Buffer<Index> held_out_starts_;
};

/// A warp tests a fit on up to this many rows, all from one part of its split and one slab.
inline constexpr int kTileRows = 64;

struct RowTile {
  /// Where its rows start in TestedRows::rows.
  Index first;
  Index count;
  /// How many rows the tiles before it hold.
  Index position;
};

struct TestedRows {
  /// Set by set, with padding that aligns them and lets a tile be read in whole fragments.
  const Index* rows;
  Index count;
  const RowTile* tiles;
  const Index* split_starts;
  /// The numbers of the tiles that each bin pools, in ascending order.
  const Index* bin_tiles;
  const Index* bin_starts;
  /// p x count: the listed rows of x, transposed. May be null.
  const double* columns;
};

class TestedSets {
 public:
  TestedSets(Queue& queue, const PlsProblem& problem, const Slabs& slabs);

  TestedRows view() const;
  /// Tiles, and the rows that they hold, are numbered through the splits.
  Index first_tile(Index split) const { return first_tiles_[split]; }
  Index first_row(Index split) const { return first_rows_[split]; }

 private:
  Indices first_tiles_{0};
  Indices first_rows_{0};
  Buffer<Index> rows_;
  Buffer<RowTile> tiles_;
  Buffer<Index> split_starts_;
  Buffer<Index> bin_tiles_;
  Buffer<Index> bin_starts_;
  Buffer<double> columns_;
};

}  // namespace overtone::cuda
