#pragma once

#include "backend/cuda/queue.h"
#include "backend/point_set.h"

namespace overtone::cuda {

/// A block of rows, the others that they are compared with, and their dot products. Everything is
/// on the GPU.
struct Comparison {
  MatrixView x;
  /// The squared length of each row of x.
  const double* squares;
  Responses responses;
  const Index* rows;
  Index count;
  const Index* others;
  Index other_count;
  /// count x other_count
  const double* products;
};

void squared_lengths(Queue& queue, MatrixView x, double* out);
/// Copies rows with their padding.
void gather_rows(Queue& queue, MatrixView x, const Index* rows, Index count, double* out);

// The searches of PointSet. The products rule pairs out, and the rest are measured.
void find_nearer(Queue& queue, const Comparison& block, double* nearest);
void find_farther(Queue& queue, const Comparison& block, Partner* farthest);
/// The block's rows are the others from `first` on. Counts every pair, and lists those that fit.
void list_close_pairs(Queue& queue, const Comparison& block, Index first, const double* limits,
                      ClosePair* pairs, Index room, unsigned long long* count);

}  // namespace overtone::cuda
