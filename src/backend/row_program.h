#pragma once

// Steps that treat each spectrum alone, as plain data that a GPU runs in one pass.

#include <limits>

#include "core/interval.h"
#include "overtone/band_operator.h"

namespace overtone {

inline constexpr Interval kAnyValue{-std::numeric_limits<double>::infinity(),
                                    std::numeric_limits<double>::infinity()};

/// Of each segment of a spectrum. A flat one is not scaled.
struct Standardising {
  bool centres = true;
  bool scales = true;
  double ddof = 1;
};

enum class Measure { kWeightedSum, kSumOfSizes, kLength, kLargestSize };

/// factor * curve((x + offset) * scale, held to a range) + added
struct Converting {
  enum class Curve { kLog, kExp, kKubelkaMunk };
  Curve curve = Curve::kLog;
  double offset = 0;
  double scale = 1;
  Interval held = kAnyValue;
  double factor = 1;
  double added = 0;
  /// Beyond these, x draws an error or a warning from the step.
  Interval usual = kAnyValue;
};

/// Removes a spectrum's part along some terms, and divides it by its slope on a reference.
struct Correcting {
  MatrixView terms;
  /// A spectrum's dot product with each is its coefficient on that term.
  MatrixView duals;
  /// Likewise for the slope. Empty if there is no reference.
  Span for_slope;
  /// The reference's part along the terms, which the slope accounts for.
  Span reference_part;
  /// A squared slope up to this share of the squared coefficients counts as none.
  double noise = 0;
};

struct RowStage {
  enum class Op { kBands, kStandardise, kColumns, kCorrect, kNormalise, kConvert, kProject };
  Op op;
  int inputs = 0;
  int outputs = 0;
  /// Of segments or terms.
  int count = 0;
  /// Where its own part of each of the program's tables starts.
  Index numbers = 0;
  Index places = 0;
  double constant = 0;
  Standardising standardising;
  Measure measure = Measure::kLength;
  Converting converting;
};

class RowProgram {
 public:
  explicit RowProgram(Index inputs) : outputs_(inputs), widest_(inputs) {}

  void apply(const BandOperator& map);
  /// `edges` has the start of each segment, and the end of the last.
  void standardise(const Indices& edges, Standardising how);
  /// (x - shifts) * factors + offset
  void scale_columns(Span shifts, Span factors, double offset);
  void correct(const Correcting& how);
  /// Divides by the measure, unless that is only rounding error.
  void normalise(Measure measure, Span weights);
  void convert(const Converting& how);
  /// (x - centre) * directions' + offset, for a few directions. An empty centre or offset is zero.
  void project(Span centre, MatrixView directions, Span offset);

  Index outputs() const { return outputs_; }
  Index widest() const { return widest_; }
  /// For one row, in the time of so many additions.
  double operations() const { return operations_; }
  const std::vector<RowStage>& stages() const { return stages_; }
  const Vector& numbers() const { return numbers_; }
  const std::vector<int>& places() const { return places_; }

 private:
  RowStage& add(RowStage::Op op, Index outputs, Index operations);
  /// Appends `count` numbers: these, and then zeros.
  void keep(Span values, Index count);

  Index outputs_;
  Index widest_;
  double operations_ = 0;
  std::vector<RowStage> stages_;
  Vector numbers_;
  std::vector<int> places_;
};

}  // namespace overtone
