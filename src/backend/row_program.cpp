#include "backend/row_program.h"

#include <algorithm>

#include "core/real.h"
#include "core/statistics.h"

namespace overtone {

RowStage& RowProgram::add(RowStage::Op op, Index outputs, Index operations) {
  // Each stage also reads, checks and writes its row.
  operations_ += real(operations + 2 * outputs_ + outputs);
  stages_.push_back({.op = op,
                     .inputs = static_cast<int>(outputs_),
                     .outputs = static_cast<int>(outputs),
                     .numbers = std::ssize(numbers_),
                     .places = std::ssize(places_)});
  outputs_ = outputs;
  widest_ = std::max(widest_, outputs);
  return stages_.back();
}

void RowProgram::keep(Span values, Index count) {
  numbers_.insert(numbers_.end(), values.begin(), values.end());
  numbers_.resize(numbers_.size() + count - values.size());
}

void RowProgram::apply(const BandOperator& map) {
  Index products = 0;
  for (const Band& band : map.bands()) products += Index{band.count} * band.width;
  const Index start = add(RowStage::Op::kBands, map.outputs(), products / 2).places;
  keep(map.taps(), std::ssize(map.taps()));
  places_.resize(start + 3 * outputs_);
  for (const Band& band : map.bands()) {
    int* own = &places_[start + band.output];
    for (int i = 0; i < band.count; ++i) {
      own[i] = band.input + i;
      own[outputs_ + i] = band.tap;
      own[2 * outputs_ + i] = band.width;
    }
  }
}

void RowProgram::standardise(const Indices& edges, Standardising how) {
  RowStage& stage = add(RowStage::Op::kStandardise, outputs_, 3 * outputs_);
  stage.count = static_cast<int>(edges.size() - 1);
  stage.standardising = how;
  for (const Index edge : edges) places_.push_back(static_cast<int>(edge));
}

void RowProgram::scale_columns(Span shifts, Span factors, double offset) {
  add(RowStage::Op::kColumns, outputs_, outputs_).constant = offset;
  keep(shifts, outputs_);
  keep(factors, outputs_);
}

void RowProgram::correct(const Correcting& how) {
  RowStage& stage = add(RowStage::Op::kCorrect, outputs_, 2 * (how.terms.size() + outputs_));
  stage.count = static_cast<int>(how.terms.rows);
  stage.constant = how.noise;
  keep(how.for_slope, outputs_);
  keep(how.reference_part, outputs_);
  for (Index k = 0; k < how.terms.rows; ++k) {
    keep(how.duals.row(k), outputs_);
    keep(how.terms.row(k), outputs_);
  }
}

void RowProgram::normalise(Measure measure, Span weights) {
  RowStage& stage = add(RowStage::Op::kNormalise, outputs_, 2 * outputs_);
  stage.measure = measure;
  stage.constant = mean(weights);
  keep(weights, outputs_);
}

void RowProgram::convert(const Converting& how) {
  add(RowStage::Op::kConvert, outputs_, 12 * outputs_).converting = how;
}

void RowProgram::project(Span centre, MatrixView directions, Span offset) {
  add(RowStage::Op::kProject, directions.rows, directions.size());
  keep(centre, directions.cols);
  keep(offset, directions.rows);
  for (Index a = 0; a < directions.rows; ++a) keep(directions.row(a), directions.cols);
}

}  // namespace overtone
