// Moments of pieces of rows, each by two passes, merged for each split as in Chan, Golub and
// LeVeque (1979). Nothing is ever subtracted from a total, so no split loses digits to another's
// rows, and a column that is constant in training has a sum of squares of exactly zero.

#include "backend/cuda/launch.cuh"
#include "backend/cuda/pls_kernels.h"
#include "backend/row_sums.h"

namespace overtone::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kCentredRows = 16;
constexpr int kGramSide = 16;

__global__ void centre_kernel(Index first_block, double* x, MatrixView shape,
                              const double* origin) {
  Index block = first_block + blockIdx.x;
  const Index j = take_coordinate(block, tiles_of(shape.cols, kThreads)) * kThreads + threadIdx.x;
  if (j >= shape.cols) return;
  const Index top = block * kCentredRows;
  double* column = x + top * shape.stride + j;
  const double centre = origin[j];
  double values[kCentredRows];
#pragma unroll
  for (int i = 0; i < kCentredRows; ++i) {
    values[i] = top + i < shape.rows ? column[i * shape.stride] : 0;
  }
#pragma unroll
  for (int i = 0; i < kCentredRows; ++i) {
    if (top + i < shape.rows) column[i * shape.stride] = values[i] - centre;
  }
}

/// A column of x or, past those, of y. Both are measured from their origin.
class Variable {
 public:
  __device__ Variable(const DeviceProblem& problem, Index number)
      : in_x_(number < problem.x.cols),
        column_(in_x_ ? number : number - problem.x.cols),
        values_((in_x_ ? problem.x.data : problem.y.data) + column_),
        stride_(in_x_ ? problem.x.stride : problem.y.stride),
        shift_(in_x_ ? 0 : problem.y_origin[column_]) {}

  __device__ double operator[](Index row) const { return values_[row * stride_] - shift_; }
  __device__ double& mean(MomentsAt<double> moments) const {
    return (in_x_ ? moments.offset() : moments.y_mean())[column_];
  }
  __device__ double& squares(MomentsAt<double> moments) const {
    return (in_x_ ? moments.squares() : moments.y_squares())[column_];
  }

 private:
  bool in_x_;
  Index column_;
  const double* values_;
  Index stride_;
  double shift_;
};

/// A thread's share of the moments: one variable against one response, in one block of moments.
struct Place {
  __device__ Place(const DeviceProblem& problem, Index block, Index responses) {
    const Index variables = problem.x.cols + problem.y.cols;
    variable = take_coordinate(block, tiles_of(variables, kThreads)) * kThreads + threadIdx.x;
    response = take_coordinate(block, responses);
    item = block;
    exists = variable < (response == 0 ? variables : problem.x.cols);
  }

  __device__ void write(MomentsAt<double> out, Variable own, double squares, double cross) const {
    if (response == 0) own.squares(out) = squares;
    if (variable < out.p) out.cross(response)[variable] = cross;
  }

  Index variable;
  Index response;
  Index item;
  bool exists;
};

__global__ void piece_means_kernel(Index first_block, DeviceProblem problem, RowPieces pieces,
                                   double* blocks) {
  const Place place(problem, first_block + blockIdx.x, 1);
  if (!place.exists) return;
  const Variable own(problem, place.variable);
  const RowPiece piece = pieces.pieces[place.item];
  const TrainingRows& training = problem.training;
  const double anchor = own[training.rows[piece.first]];
  double weight = 0;
  double sum = 0;
#pragma unroll 8
  for (Index i = piece.first; i < piece.first + piece.count; ++i) {
    weight += training.weights[i];
    sum += training.weights[i] * (own[training.rows[i]] - anchor);
  }
  const MomentsAt<double> out = problem.moments_in(blocks, place.item);
  own.mean(out) = anchor + sum / weight;
  if (place.variable == 0) out.weight() = weight;
}

__global__ void piece_squares_kernel(Index first_block, DeviceProblem problem, RowPieces pieces,
                                     double* blocks) {
  const Place place(problem, first_block + blockIdx.x, problem.y.cols);
  if (!place.exists) return;
  const Variable own(problem, place.variable);
  const Variable y(problem, problem.x.cols + place.response);
  const RowPiece piece = pieces.pieces[place.item];
  const MomentsAt<double> out = problem.moments_in(blocks, place.item);
  const double mean = own.mean(out);
  const double y_mean = y.mean(out);
  double squares = 0;
  double cross = 0;
#pragma unroll 8
  for (Index i = piece.first; i < piece.first + piece.count; ++i) {
    const Index row = problem.training.rows[i];
    const double gap = own[row] - mean;
    squares += problem.training.weights[i] * gap * gap;
    cross += problem.training.weights[i] * gap * (y[row] - y_mean);
  }
  place.write(out, own, squares, cross);
}

template <class Visit>
__device__ void each_training_piece(const TrainingRows& training, RowPieces pieces, Index split,
                                    Visit visit) {
  for (Index set = training.first_set(split); set < training.last_set(split); ++set) {
    if (training.holds_out(split, set)) continue;
    for (Index slab = 0; slab < pieces.slabs; ++slab) {
      const Index* starts = pieces.set_starts + slab * training.sets + set;
      const Index last = starts[1];
#pragma unroll 4
      for (Index piece = starts[0]; piece < last; ++piece) visit(piece);
    }
  }
}

__global__ void merge_moments_kernel(Index first_block, DeviceProblem problem, RowPieces pieces,
                                     double* blocks) {
  const Place place(problem, first_block + blockIdx.x, problem.y.cols);
  if (!place.exists) return;
  const Variable own(problem, place.variable);
  const Variable y(problem, problem.x.cols + place.response);
  double weight = 0, rows = 0, mean = 0, y_mean = 0, squares = 0, cross = 0;
  each_training_piece(problem.training, pieces, place.item, [&](Index i) {
    const MomentsAt<double> piece = problem.moments_in(blocks, i);
    const double share = piece.weight() / (weight + piece.weight());
    const double gap = own.mean(piece) - mean;
    const double y_gap = y.mean(piece) - y_mean;
    squares += own.squares(piece) + weight * share * gap * gap;
    if (place.variable < piece.p) {
      cross += piece.cross(place.response)[place.variable] + weight * share * gap * y_gap;
    }
    mean += share * gap;
    y_mean += share * y_gap;
    weight += piece.weight();
    rows += static_cast<double>(pieces.pieces[i].count);
  });

  const MomentsAt<double> out = problem.moments_in(problem.moments, place.item);
  place.write(out, own, squares, cross);
  if (place.response != 0) return;
  const Index j = place.variable;
  own.mean(out) = j < out.p ? mean : problem.y_origin[j - out.p] + mean;
  if (j < out.p) {
    out.mean()[j] = problem.origin[j] + mean;
    out.spread()[j] = squares + weight * mean * mean;
  }
  if (j == 0) {
    out.weight() = weight;
    out.rows() = rows;
    out.freedom() = degrees_of_freedom(weight, rows);
  }
}

// Splits come first in the order of blocks, so that they find the pieces' tiles in cache.
__global__ void merge_grams_kernel(Index first_block, DeviceProblem problem, RowPieces pieces,
                                   const double* piece_grams, double* grams) {
  const Index side = problem.x.stride;
  Index block = first_block + blockIdx.x;
  const Index split = take_coordinate(block, problem.splits);
  const Index j =
      take_coordinate(block, tiles_of(side, kGramSide)) * kGramSide + threadIdx.x % kGramSide;
  const Index i = block * kGramSide + threadIdx.x / kGramSide;
  if (i >= side || j > i) return;
  double sum = 0;
  if (i < problem.x.cols) {
    if (problem.first_row > 0) sum = grams[(split * side + i) * side + j];
    each_training_piece(problem.training, pieces, split,
                        [&](Index piece) { sum += piece_grams[(piece * side + i) * side + j]; });
    const Moments moments = problem.moments_of(split);
    if (problem.last_row == problem.x.rows)
      sum -= moments.weight() * moments.offset()[i] * moments.offset()[j];
  }
  grams[(split * side + i) * side + j] = sum;
  grams[(split * side + j) * side + i] = sum;
}

Index pieces_per_split(const DeviceProblem& problem, RowPieces pieces) {
  return ceil_div(pieces.count * problem.training.last_set(0), problem.training.sets);
}

}  // namespace

void centre_rows(Queue& queue, double* x, MatrixView shape, const double* origin) {
  launch(queue,
         {ceil_div(shape.rows, kCentredRows) * ceil_div(shape.cols, kThreads), kThreads,
          2 * kCentredRows * kThreads * kAccessWork},
         centre_kernel, x, shape, origin);
}

void find_piece_moments(Queue& queue, const DeviceProblem& problem, RowPieces pieces, Index first,
                        Index count, double* blocks) {
  const Index tiles = ceil_div(problem.x.cols + problem.y.cols, kThreads);
  const Index work = pieces.longest * kThreads * kAccessWork;
  pieces.pieces += first;
  blocks = problem.moments_in(blocks, first).block;
  launch(queue, {count * tiles, kThreads, work}, piece_means_kernel, problem, pieces, blocks);
  launch(queue, {count * problem.y.cols * tiles, kThreads, work}, piece_squares_kernel, problem,
         pieces, blocks);
}

void merge_moments(Queue& queue, const DeviceProblem& problem, RowPieces pieces, double* blocks) {
  const Index tiles = ceil_div(problem.x.cols + problem.y.cols, kThreads);
  launch(queue,
         {problem.splits * problem.y.cols * tiles, kThreads,
          pieces_per_split(problem, pieces) * kThreads * 2 * kAccessWork},
         merge_moments_kernel, problem, pieces, blocks);
}

void merge_grams(Queue& queue, const DeviceProblem& problem, RowPieces pieces,
                 const double* piece_grams, double* grams) {
  const Index tiles = ceil_div(problem.x.stride, kGramSide);
  constexpr int kEntries = kGramSide * kGramSide;
  launch(queue,
         {problem.splits * tiles * tiles, kEntries,
          pieces_per_split(problem, pieces) * kEntries * kAccessWork / 2},
         merge_grams_kernel, problem, pieces, piece_grams, grams);
}

}  // namespace overtone::cuda
