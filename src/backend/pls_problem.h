#pragma once

#include "backend/fit_layout.h"
#include "backend/row_kernels.h"
#include "backend/view_bank.h"
#include "overtone/band_operator.h"
#include "overtone/folds.h"

namespace overtone {

class PendingSpectra;

/// How X'X times a vector is obtained. All give the same model.
enum class Form {
  kAuto,
  /// From cross-products made once; a fit gathers its own sub-matrix.
  kGram,
  /// From a pass over the rows. The most accurate of the fast forms.
  kData,
  /// From XX', made once for each set of columns.
  kDual,
  /// NIPALS, which deflates a copy of X. Only the scalar back end has it.
  kDeflation
};
const char* form_name(Form form);

/// What all the fits of a batch share.
struct PlsProblem {
  MatrixView x;  // n x p
  /// If set, it has the values, and x only their shape. Borrowed.
  const PendingSpectra* pending = nullptr;
  MatrixView y;  // n x all responses
  /// Weighs both training rows and held-out errors. May be empty.
  Span sample_weight;
  FoldPlan plan;
  Index components = 0;
  /// How many neighbouring columns of y each fit predicts.
  Index responses = 1;
  /// Divide by standard deviations taken from each split's training rows.
  bool autoscale_x = false;
  bool autoscale_y = false;
  /// Take each weight vector as SIMPLS does. This matters only for several responses.
  bool simpls = false;
  Form form = Form::kAuto;
  /// Fits whose predictions may be further off than this, in standard deviations of y, are done
  /// again in the Data form.
  double tolerance = 1e-7;
  /// About how many variants will share this problem. A form depends on this and on the fit's own
  /// width, never on the fits beside it.
  Index expected_variants = 1;
  /// How many will in fact, if that is known and differs. It affects only the choice of device.
  Index actual_variants = 0;
  /// Over how many calls they come, each of which waits for the last.
  Index expected_calls = 1;
  /// How many such problems the caller will pose, which share the cost of starting a device.
  Index expected_problems = 1;
  /// If variants are unions of intervals: where each interval starts, and where the last ends.
  Indices interval_edges;
  /// Whether the plan's lists name most of the rows, each once and without weights. Their sums may
  /// then be found by taking the other rows off the totals.
  bool lists_most_rows = false;

  /// Points near the means of x and y, subtracted before any product. The engine sets them.
  Vector origin;
  Vector y_origin;
  /// If it has a program, a back end makes x from it. The engine sets it.
  RowSource source;

  bool starts_from_totals() const { return plan.is_partition() || lists_most_rows; }
  Index curve_length() const { return components + 1; }
  Index errors_per_part() const { return responses * curve_length(); }
};

/// One model of a batch, fitted once on each of its splits.
struct Variant {
  /// In ascending order.
  std::vector<int> columns;
  /// Columns that differ little from these, and whose products its neighbours in the batch share.
  /// Borrowed; may be null. Not for a variant with a scale.
  const std::vector<int>* base = nullptr;
  /// A factor for each listed column; may be empty.
  Vector scale;
  /// The model sees this map of the listed, scaled columns. Borrowed; may be null.
  const BandOperator* view = nullptr;
  /// In place of a view: component a takes its weights through the operator stages[a] of this bank,
  /// and the model ends with the last stage. Borrowed; may be null.
  const ViewBank* bank = nullptr;
  std::vector<ViewStage> stages;
  Rule rule = Rule::kNone;
  /// As a fraction of the largest weight, or contribution.
  double threshold = 0;
  Index first_response = 0;
  Index first_split = 0;
  /// One past the last; the engine presets it to cover them all.
  Index last_split = 0;

  Index width() const { return std::ssize(columns); }
  bool has_view() const { return view != nullptr || bank != nullptr; }
  Index view_width() const { return view != nullptr ? view->outputs() : width(); }
  bool contiguous() const { return columns.back() - columns.front() + 1 == width(); }
  void use_columns(Index first, Index last);
};

/// A fitted model. Rotations and loadings are in the units of the listed columns of x, whatever the
/// scaling or view. Rows from `components` on are zero.
struct PlsFit {
  Index components = 0;
  Matrix weights;     // A x view width, of unit length
  Matrix rotations;   // A x k: scores = (x - x_mean) * rotations'
  Matrix loadings;    // A x k
  Matrix y_loadings;  // A x q
  Vector score_squares;
  Vector x_mean;
  Vector y_mean;
  /// Weighted sums of squares about the means.
  Vector x_squares;
  Vector y_squares;
  /// The factors that were applied; zero for a constant response or an autoscaled constant channel.
  Vector x_scale;
  Vector y_scale;
  /// Turns sums of squares into variances.
  double freedom = 0;

  /// q x k, from the first `count` components.
  Matrix coefficients(Index count) const;
  Vector intercepts(MatrixView coefficients) const;
};

struct Outputs {
  bool errors = false;
  bool predictions = false;
  bool models = false;
};

/// A variant and the places for its results, which the engine sizes.
struct Job {
  Variant variant;
  /// bins x q x (A + 1) weighted sums of squared held-out errors, from zero components up.
  double* errors = nullptr;
  /// A row for each tested row, split by split; q x (A + 1) columns.
  Matrix predictions;
  /// One for each split.
  std::vector<PlsFit> fits;
  /// The fewest components that any split could extract.
  Index components = 0;
  /// Set if the form could not hold the tolerance. The results are then not to be used.
  int lost = 0;
};
using Jobs = std::span<Job* const>;

}  // namespace overtone
