#pragma once

// The kernels of a PLS batch. Every pointer here is to the GPU's memory.

#include "backend/cuda/row_sets.h"
#include "backend/fit_list.h"

namespace overtone::cuda {

/// Vectors are padded to a multiple of this, and aligned likewise.
inline constexpr Index kLanes = 8;

struct DeviceProblem {
  /// Less the origin, and zero from its width up to its stride.
  MatrixView x;
  /// The rows of x that are there to read.
  Index first_row;
  Index last_row;
  MatrixView y;
  const double* origin;
  const double* y_origin;
  /// May be null.
  const double* sample_weight;
  Index splits;
  TrainingRows training;
  double* moments;

  /// The problem with just these rows of x, under their usual numbers.
  DeviceProblem within(const Slab& slab) const {
    DeviceProblem part = *this;
    part.x.data = slab.x.data - slab.first_row * x.stride;
    part.first_row = slab.first_row;
    part.last_row = slab.first_row + slab.x.rows;
    return part;
  }
  /// Block i of an array of moments.
  OVERTONE_INLINE MomentsAt<double> moments_in(double* blocks, Index i) const {
    return {blocks + i * Moments{nullptr, x.cols, y.cols}.length(), x.cols, y.cols};
  }
  OVERTONE_INLINE Moments moments_of(Index split) const {
    return {moments_in(moments, split).block, x.cols, y.cols};
  }
};

struct DeviceJob {
  FitTask task;
  Index first_split;
  Index last_split;
  /// The tiles of its splits.
  Index first_tile;
  Index last_tile;
  /// Added to a tile's number, and to its position, these give rows of GroupResults.
  Index error_shift;
  Index prediction_shift;
};

/// Marks a job whose form lost accuracy. It is below any count of components.
inline constexpr int kLost = -1;

/// Where a group of jobs leaves its results. Rows are q x (A + 1) long.
struct GroupResults {
  /// A row for each tile of each job. Null if errors are not wanted.
  double* tile_errors;
  /// Null if they are not wanted.
  double* predictions;
  /// For each job, the fewest components of its fits, or kLost.
  int* outcomes;
};

/// Fits that advance together, ordered by split.
struct FitChunk {
  FitLayout layout;
  const DeviceJob* jobs;
  const FitRef* fits;
  Index count;
  double* memory;
  FitStatus* statuses;
  GroupResults results;
  /// A row for each fit, laid out as a row of x: r, and X'X r.
  double* directions;
  double* products;

  // For the Data form only.
  /// The mean of each fit's scores about the origin.
  double* mean_scores;
  /// count x score_parts terms of t't.
  double* score_squares;
  Index score_parts;

  OVERTONE_INLINE double* memory_of(Index fit) const { return memory + fit * layout.size; }
};

/// Consecutive fits of a chunk that share a split.
struct FitRun {
  Index first;
  Index count;
  Index split;
};

// moments.cu

/// Subtracts the origin from each row.
void centre_rows(Queue& queue, double* x, MatrixView shape, const double* origin);
/// Writes a block of moments for each of `count` pieces from `first` on, at its place in `blocks`.
void find_piece_moments(Queue& queue, const DeviceProblem& problem, RowPieces pieces, Index first,
                        Index count, double* blocks);
/// Fills in the problem's moments from those of all the pieces.
void merge_moments(Queue& queue, const DeviceProblem& problem, RowPieces pieces, double* blocks);
/// Adds the lower triangles of one slab's pieces to each split's X'X, which the last slab centres.
/// All are stride x stride.
void merge_grams(Queue& queue, const DeviceProblem& problem, RowPieces pieces,
                 const double* piece_grams, double* grams);

// recursion.cu

/// How many threads work on each fit.
enum class TeamSize { kWarp, kBlock };
/// Writes the fits' first directions.
void begin_fits(Queue& queue, const DeviceProblem& problem, const FitChunk& chunk, TeamSize size);
/// Takes in their products and writes the next directions.
void advance_fits(Queue& queue, const DeviceProblem& problem, const FitChunk& chunk, TeamSize size);

// data_form.cu

/// Each row's weight in training, for each run. `weights` is runs x n and zero at first.
void write_row_weights(Queue& queue, const DeviceProblem& problem, const FitRun* runs, Index count,
                       double* weights);
/// The row of those weights that each fit of a chunk uses.
struct FitWeights {
  const double* weights;
  const Index* run_of_fit;
  Index stride;

  OVERTONE_INLINE const double* of(Index fit) const { return weights + run_of_fit[fit] * stride; }
};
/// Centres and weighs each fit's scores, which lie `stride` apart, and sums their squares.
void weigh_scores(Queue& queue, const FitChunk& chunk, FitWeights weights, Index rows,
                  double* scores, Index stride);

/// total += part
void add_to(Queue& queue, double* total, const double* part, Index size);

/// The widest x for sweep_rows.
inline constexpr Index kWidestSweep = 4096;
/// How many slices of rows fill the GPU in sweep_rows.
Index sweep_slices(MatrixView x);
/// Makes each fit's product in one pass over x. `slices` is score_parts x count x stride.
void sweep_rows(Queue& queue, MatrixView x, const FitChunk& chunk, FitWeights weights,
                double* slices);

// held_out.cu

void transpose_rows(Queue& queue, MatrixView x, const Index* rows, Index count, double* columns);

/// Numbers the pairs of a fit and a tile of its split, run by run.
struct TestList {
  const FitRun* runs;
  const Index* run_starts;
  Index run_count;
  Index pairs;
};
void test_fits(Queue& queue, const DeviceProblem& problem, const FitChunk& chunk, TestedRows tested,
               TestList list);

// pooling.cu

/// `errors` is jobs x bins x length.
void pool_errors(Queue& queue, const DeviceJob* jobs, Index job_count, TestedRows tested,
                 Index bins, Index length, const double* tile_errors, double* errors);

}  // namespace overtone::cuda
