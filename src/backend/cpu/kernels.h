#pragma once

#include "backend/cpu/dispatch.h"
#include "backend/row_sums.h"

namespace overtone::cpu {

/// Rows given by address, each with a weight.
struct WeightedRows {
  const double* const* rows;
  const double* weights;
  Index count;
};

/// Where a row starts in a triangle: the lower half of a symmetric matrix, with its order and each
/// of its rows padded to whole vectors.
OVERTONE_INLINE Index triangle_row(Index row, Index lanes) {
  const Index top = row & -lanes;
  return (top + lanes) * (row - top / 2);
}

/// A sum of triangles.
struct GramTerms {
  const double* const* matrices;
  const double* factors;
  int count;
};

/// A panel holds a depth x count matrix as strips of this many vectors, each stored depth by depth.
inline constexpr int kStripVectors = 3;

/// Its values, and the part of a larger matrix's order that it covers.
struct Panel {
  const double* values;
  Index first;
  Index count;
};

/// Column d is (row[columns[d]] - centre[columns[d]]) * scale[d]. `scale` may be null.
struct ScaledColumns {
  const int* columns;
  Index count;
  const double* centre;
  const double* scale;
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

/// The same for a fold in a panel, with `y` and `weights` padded by zeros.
struct TestedPanels {
  const double* x;
  Index channels;
  const double* y;
  const double* weights;
  Index count;
  Index curve_length;
  double* errors;
  double* predictions;
  Index prediction_stride;
  /// curve_length x lanes
  double* scratch;
};

/// A fit of one response: y_mean plus, for each component, y loading * (score - mean score), where
/// scores are taken about the problem's origin.
struct ScoreModel {
  const int* columns;
  int width;
  int components;
  const double* rotations;
  Index component_stride;
  /// Also the stride of the mean scores.
  Index column_stride;
  const double* mean_scores;
  const double* y_loadings;
  Index y_loading_stride;
  double y_mean;
};

/// One lane of a NarrowGroup. The kernel sets the last two members.
struct NarrowFit {
  const int* columns;
  int width;
  int response;
  Moments moments;
  GramTerms terms;
  int components;
  bool lost;
};

/// A narrow group's length is a multiple of this.
inline constexpr int kNarrowStep = 4;

/// A fit for each lane. Its arrays hold a value for each lane in every place, and are aligned.
struct NarrowGroup {
  NarrowFit* fits;
  int length;
  int components;
  double tolerance;
  double* y_loadings;   // A
  double* mean_scores;  // A
  double* rotations;    // A x length
  double* scratch;      // narrow_scratch
};

OVERTONE_INLINE Index narrow_scratch(Index length, Index components) {
  return components * (length + 1) + 5 * length + length * (length + kNarrowStep) / 2;
}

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
  /// out = factor * a * b, element by element
  void (*multiply)(Index count, double factor, const double* a, const double* b, double* out);
  void (*exp)(Index count, const double* x, double* out);
  /// Of positive, finite numbers.
  void (*log)(Index count, const double* x, double* out);
  /// From one row to `count` others.
  void (*squared_distances)(Index width, const double* row, const double* others, Index stride,
                            Index count, double* out);
  /// out[k] = rows_k . x, where `out` has room for count + 8.
  void (*dots)(int length, int count, const double* rows, int stride, const double* x, double* out);
  /// x -= sum over k of factors[k] rows_k
  void (*take_out)(int length, int count, const double* rows, int stride, const double* factors,
                   double* x);

  /// Makes a panel whose depth runs over the rows: (row[first + j] - centre[j]) * weight.
  void (*pack_along_rows)(WeightedRows rows, Index first, Index width, const double* centre,
                          double* panel);
  /// Makes a panel whose depth runs over the columns.
  void (*pack_across_rows)(const double* const* rows, Index count, ScaledColumns columns,
                           double* panel);
  /// Writes rows' * columns into their part of a triangle, or adds it.
  void (*cross_panels)(Panel rows, Panel columns, Index depth, bool adds, double* triangle);

  /// out = row[columns] - centre, padded to `length`.
  void (*pack_row)(const FitTask& task, const double* row, const double* centre, double* out);
  /// Adds to the x sums and cross-products. `y` holds each row's responses, less their anchor.
  void (*accumulate)(WeightedRows rows, const double* anchor, const double* y, SumsAt<double> sums);
  /// With t = (row - centre) . r - offset, adds weight * t * (row - centre) to z and returns the
  /// sum of weight * t^2. Without a centre, `width` must be a length.
  double (*sweep)(WeightedRows rows, int width, const double* centre, const double* r,
                  double offset, double* z);
  /// Copies a fit's sub-matrix into length * (length + lanes) / 2 values, for symmetric_product.
  void (*gather_gram)(const FitTask& task, GramTerms terms, double* packed);
  /// z is not padded with zeros. Passes in alternate directions start on what is still in cache.
  void (*symmetric_product)(int length, const double* packed, bool backwards, const double* r,
                            double* z);
  /// The same for several vectors in one pass. Each gets the bits that it would get alone.
  void (*symmetric_products)(int length, const double* packed, bool backwards, int count,
                             const double* const* r, double* const* z);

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
  void (*test_panels)(const ScoreModel& model, const TestedPanels& panels);
  void (*fit_narrow)(const NarrowGroup& group);

  static const Kernels kPortable, kAvx2, kAvx512;
};

inline const Kernels& kernels(const Context& context) { return table_for<Kernels>(context); }

}  // namespace overtone::cpu
