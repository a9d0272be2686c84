#pragma once

// Matrix products whose order of sums is fixed by the depth alone. cuBLAS picks its kernel by the
// whole shape, so a fit's bits would depend on how many fits run beside it.

#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// One factor, as entries (i, k) with k the index that is summed over. Values are read in pairs, so
/// the stride must be even, and a row of odd length must be followed by a zero.
struct Factor {
  const double* data;
  Index stride;
  /// Entry (i, k) is in row k of the data, as opposed to row i.
  bool depth_major = false;
};

/// A range of rows of the result, summed over a range of k.
struct GemmPart {
  Index first_row;
  Index rows;
  /// Even, unless both factors are depth-major.
  Index first_depth;
  Index depth;
  /// Added to the addresses of b and of the result.
  Index b_offset = 0;
  Index out_offset = 0;
};

/// out[i][j] = the sum over k of a(i, k) b(j, k).
struct GemmSpec {
  Factor a;
  Factor b;
  double* out;
  Index cols;
  Index out_stride;
  /// For two depth-major factors, the row and the weight of each k. Either may be null.
  const Index* rows = nullptr;
  const double* weights = nullptr;
  /// Entries above the diagonal may be left unset.
  bool lower_only = false;
};

/// A product that can be run many times.
class Gemm {
 public:
  Gemm(Queue& queue, const GemmSpec& spec, const std::vector<GemmPart>& parts);
  void run(Queue& queue) const;

 private:
  GemmSpec spec_;
  Buffer<GemmPart> parts_;
  Index most_rows_ = 0;
  Index most_depth_ = 0;
};

/// A product with a dense result, cut along k so that a small result still fills the GPU.
class SlicedGemm {
 public:
  /// The number of slices for results of about this shape.
  static Index slices_for(Index rows, Index cols, Index depth);

  SlicedGemm(Queue& queue, Factor a, Factor b, double* out, Index rows, Index cols, Index depth,
             Index slices, bool lower_only = false);
  void run(Queue& queue) const;

 private:
  double* out_;
  Index size_;
  std::vector<GemmPart> parts_;
  Buffer<double> partials_;
  Gemm gemm_;
};

/// The largest tile of a result. Parts of this many rows waste none of it.
inline constexpr Index kGemmRows = 128;
inline constexpr Index kGemmCols = 64;

void run_gemm(Queue& queue, const GemmSpec& spec, const Buffer<GemmPart>& parts, Index most_rows,
              Index most_depth);
/// out[i] = the sum over s of slices[s * size + i].
void sum_slices(Queue& queue, const double* slices, Index count, Index size, double* out);
/// The whole symmetric matrix of the sums over k of a(i, k) a(j, k), dense.
Buffer<double> cross_products(Queue& queue, Factor a, Index order, Index depth);

}  // namespace overtone::cuda
