#pragma once

#include "backend/row_sums.h"
#include "overtone/context.h"

namespace overtone::cpu {

/// Rows given by address, each with a weight.
struct WeightedRows {
  const double* const* rows;
  const double* weights;
  Index count;
};

/// A sum of symmetric matrices, of which only the lower triangles are filled in.
struct GramTerms {
  const double* const* matrices;
  const double* factors;
  int count;
  Index stride;
};

/// The rows of one tested part, and where their results go.
struct TestedRows {
  const double* x;
  Index x_stride;
  const double* y;
  Index y_stride;
  /// May be null.
  const double* sample_weight;
  const Index* rows;
  Index count;
  /// A + 1 sums, added to.
  double* errors;
  /// May be null.
  double* predictions;
  Index prediction_stride;
};

/// The inner loops, compiled once for each instruction set. A "length" is a multiple of `lanes`,
/// and its vectors are padded with zeros; a "count" or "width" is any number.
struct Kernels {
  const char* name;
  int lanes;

  double (*dot)(Index count, const double* a, const double* b);
  double (*sum)(Index count, const double* x);
  /// The sum of (x - centre)^2.
  double (*squares_about)(Index count, const double* x, double centre);
  /// y += factor * x
  void (*add)(Index count, double factor, const double* x, double* y);
  /// out = (x - shift) * factor
  void (*shift_and_scale)(Index count, const double* x, double shift, double factor, double* out);
  /// out[i] = sum over t of taps[t] * x[i + t]
  void (*correlate)(Index count, const double* x, const double* taps, Index width, double* out);
  /// From one row to `count` others.
  void (*squared_distances)(Index width, const double* row, const double* others, Index stride,
                            Index count, double* out);
  /// x -= sum over k of (a_k . x) b_k, leaving the dot products in `overlaps`, which has room for
  /// count + 8.
  void (*project_out)(int length, int count, const double* a, const double* b, int stride,
                      double* x, double* overlaps);

  /// out = (row[columns] - centre) * factor, padded to `length`.
  void (*pack_row)(const FitTask& task, const double* row, const double* centre, double factor,
                   double* out);
  /// Adds to the x sums and cross-products. `y` holds each row's responses, less their anchor.
  void (*accumulate)(WeightedRows rows, const double* anchor, const double* y, SumsAt<double> sums);
  /// With t = (row - centre) . r - offset, adds weight * t * (row - centre) to z and returns the
  /// sum of weight * t^2. Without a centre, `width` must be a length.
  double (*sweep)(WeightedRows rows, int width, const double* centre, const double* r,
                  double offset, double* z);
  /// Copies a fit's sub-matrix into length * (length + lanes) / 2 values, for symmetric_product.
  void (*gather_gram)(const FitTask& task, GramTerms terms, double* packed);
  /// z is not padded with zeros.
  void (*symmetric_product)(int length, const double* packed, const double* r, double* z);

  void (*begin_fit)(const FitLayout& layout, const FitTask& task, double* memory, FitStatus& status,
                    Moments moments);
  void (*advance_fit)(const FitLayout& layout, const FitTask& task, double* memory,
                      FitStatus& status, double score_squares);
  /// Fills (width + 1) rows of padded length A + 1: each column's coefficient for every component
  /// count, then the intercepts.
  void (*coefficient_paths)(const FitLayout& layout, const FitTask& task, const double* memory,
                            int components, int response, Moments moments, double* paths);
  void (*test_rows)(const FitTask& task, const double* paths, int curve_length,
                    const TestedRows& rows);
};

/// Refuses an instruction set that this processor or build lacks.
const Kernels& kernels(const Context& context);
bool has_instruction_set(InstructionSet set);

extern const Kernels kPortableKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;

}  // namespace overtone::cpu
