#pragma once

// What a RowProgram does to one spectrum, for a team of threads of any size.
//
// team.each(n, f) calls f(0) ... f(n - 1) and waits for them. team.sum(n, f) and team.largest(n, f)
// give every member the same bits.

#include <cmath>

#include "backend/noise.h"
#include "backend/row_program.h"
#include "core/checks.h"

namespace overtone {

/// A program's tables, on the device that runs it.
struct RowTables {
  const RowStage* stages;
  int count;
  const double* numbers;
  const int* places;
};

template <class Team>
class RowRun {
 public:
  /// Each buffer has room for the program's widest row.
  OVERTONE_INLINE RowRun(Team team, double* first, double* second)
      : team_(team), x_(first), out_(second) {}

  /// The result lies in one of the buffers.
  OVERTONE_INLINE const double* run(const RowTables& tables, const double* spectrum, int width) {
    write(width, [&](int j) { return spectrum[j]; });
    for (int s = 0; s < tables.count; ++s) {
      const RowStage& stage = tables.stages[s];
      run_stage(stage, tables.numbers + stage.numbers, tables.places + stage.places);
    }
    return x_;
  }

  /// Whether this member has met a value that a step or a model would refuse or warn of.
  OVERTONE_INLINE bool met_odd_value() const { return odd_; }

 private:
  OVERTONE_INLINE void run_stage(const RowStage& stage, const double* numbers, const int* places) {
    const int n = stage.outputs;
    switch (stage.op) {
      case RowStage::Op::kBands:
        return write(n, [&](int j) {
          const double* from = x_ + places[j];
          const double* taps = numbers + places[n + j];
          const int width = places[2 * n + j];
          double sum = 0;
          for (int t = 0; t < width; ++t) sum += taps[t] * from[t];
          return sum;
        });
      case RowStage::Op::kStandardise:
        for (int s = 0; s < stage.count; ++s)
          standardise(stage.standardising, places[s], places[s + 1] - places[s]);
        return turn();
      case RowStage::Op::kColumns:
        return write(n, [&, offset = stage.constant](int j) {
          return (x_[j] - numbers[j]) * numbers[n + j] + offset;
        });
      case RowStage::Op::kCorrect:
        return correct(stage, numbers);
      case RowStage::Op::kNormalise:
        return write(
            n, [&, factor = inverse_measure(stage, numbers)](int j) { return x_[j] * factor; });
      case RowStage::Op::kConvert:
        return write(n, [&, how = stage.converting](int j) { return converted(how, x_[j]); });
      case RowStage::Op::kProject:
        return project(stage, numbers);
    }
  }

  OVERTONE_INLINE void put(int j, double value) {
    odd_ |= !(fabs(value) <= kLargestValue);
    out_[j] = value;
  }

  /// Makes the output the next input.
  OVERTONE_INLINE void turn() {
    double* const done = out_;
    out_ = x_;
    x_ = done;
  }

  template <class Value>
  OVERTONE_INLINE void write(int count, Value value) {
    team_.each(count, [&](int j) { put(j, value(j)); });
    turn();
  }

  OVERTONE_INLINE double dot(int count, const double* other) const {
    return team_.sum(count, [&](int j) { return x_[j] * other[j]; });
  }

  OVERTONE_INLINE void standardise(Standardising how, int first, int count) {
    const double* x = x_ + first;
    const double mean = team_.sum(count, [&](int j) { return x[j]; }) / count;
    const double squares = above_noise(
        team_.sum(count, [&](int j) { return (x[j] - mean) * (x[j] - mean); }), count, mean);
    double factor = how.scales ? sqrt((count - how.ddof) / squares) : 1;
    if (squares == 0) factor = how.centres ? 0 : 1;
    const double shift = how.centres ? mean : 0;
    team_.each(count, [&](int j) { put(first + j, (x[j] - shift) * factor); });
  }

  OVERTONE_INLINE void correct(const RowStage& stage, const double* numbers) {
    const int n = stage.outputs;
    double squares = 0;
    for (int k = 0; k < stage.count; ++k) {
      const double* dual = numbers + Index{2} * (k + 1) * n;
      const double* rest = k == 0 ? x_ : out_;
      const double coefficient = dot(n, dual);
      squares += coefficient * coefficient;
      team_.each(n, [&](int j) { out_[j] = rest[j] - coefficient * dual[n + j]; });
    }
    const double slope = dot(n, numbers);
    const bool flat = slope * slope <= stage.constant * squares;
    const double factor = flat ? 1 : 1 / slope;
    write(n, [&](int j) { return out_[j] * factor + (flat ? 0 : numbers[n + j]); });
  }

  OVERTONE_INLINE double inverse_measure(const RowStage& stage, const double* weights) const {
    const int n = stage.inputs;
    const auto size = [&](int j) { return fabs(x_[j]); };
    if (stage.measure == Measure::kLength) return inverse_or_one(sqrt(dot(n, x_)), 0);
    if (stage.measure == Measure::kLargestSize) return inverse_or_one(team_.largest(n, size), 0);
    const double sizes = team_.sum(n, size);
    if (stage.measure == Measure::kSumOfSizes) return inverse_or_one(sizes, 0);
    return inverse_or_one(dot(n, weights), stage.constant * sizes);
  }

  OVERTONE_INLINE double converted(const Converting& how, double x) {
    odd_ |= x < how.usual.low || x > how.usual.high;
    const double u = fmin(fmax((x + how.offset) * how.scale, how.held.low), how.held.high);
    const double curve = how.curve == Converting::Curve::kLog   ? log(u)
                         : how.curve == Converting::Curve::kExp ? exp(u)
                                                                : (1 - u) * (1 - u) / (u + u);
    return how.factor * curve + how.added;
  }

  OVERTONE_INLINE void project(const RowStage& stage, const double* centre) {
    const int n = stage.inputs;
    const double* offset = centre + n;
    for (int a = 0; a < stage.outputs; ++a) {
      const double* direction = offset + stage.outputs + Index{a} * n;
      const double score = team_.sum(n, [&](int j) { return (x_[j] - centre[j]) * direction[j]; });
      team_.each(1, [&](int /*j*/) { put(a, score + offset[a]); });
    }
    turn();
  }

  Team team_;
  double* x_;
  double* out_;
  bool odd_ = false;
};

}  // namespace overtone
