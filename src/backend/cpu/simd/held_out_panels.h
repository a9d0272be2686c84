#pragma once

// Predictions for held-out rows that have been packed into panels. The lanes run over rows, so a
// fit reads only its own columns, and takes its rotations as they lie.

#include "backend/cpu/simd/tile.h"

namespace overtone::cpu {
namespace {

/// One strip of rows, whose predictions grow by a component at a time.
template <int kVectors>
class TestedStrip {
 public:
  OVERTONE_INLINE TestedStrip(const ScoreModel& model, const TestedPanels& tested, Index first)
      : model_(model), tested_(tested), first_(first) {
    unrolled<kVectors>([&](int v) { predicted_[v] = model.y_mean + Lanes{}; });
  }

  OVERTONE_INLINE void test() {
    record(0);
    int done = 0;
    // In runs of even length, since a short one would leave the processor waiting on its sums.
    for (int runs = (model_.components + kLongestRun - 1) / kLongestRun; runs > 0; --runs) {
      const int count = (model_.components - done + runs - 1) / runs;
      with_count<kLongestRun>(count, [&](auto own) { add_components<own.value>(done); });
      done += count;
    }
    while (++done < tested_.curve_length) record(done);
  }

 private:
  /// As many sums as the registers hold.
  static constexpr int kLongestRun = kVectors == 1 ? 12 : kLanes;

  template <int kCount>
  __attribute__((flatten)) void add_components(int done) {
    const double* rotations = model_.rotations + done * model_.component_stride;
    const double* x = tested_.x + first_ * tested_.channels;
    Lanes scores[kCount][kVectors] = {};
    multiply_tile(
        model_.width,
        [&](Index d, Index i) {
          return rotations[i * model_.component_stride + d * model_.column_stride];
        },
        [&](Index d) { return x + Index{model_.columns[d]} * kStrip; }, scores);
    unrolled<kCount>([&](int i) {
      const double mean = model_.mean_scores[(done + i) * model_.column_stride];
      const double slope = model_.y_loadings[(done + i) * model_.y_loading_stride];
      unrolled<kVectors>([&](int v) { predicted_[v] += slope * (scores[i][v] - mean); });
      record(done + i + 1);
    });
  }

  OVERTONE_INLINE void record(Index count) {
    Lanes squares = load(tested_.scratch + count * kLanes);
    unrolled<kVectors>([&](Index v) {
      const Lanes error = load(tested_.y + first_ + v * kLanes) - predicted_[v];
      squares += load(tested_.weights + first_ + v * kLanes) * error * error;
    });
    store(tested_.scratch + count * kLanes, squares);
    if (tested_.predictions != nullptr) keep_predictions(count);
  }

  __attribute__((noinline)) void keep_predictions(Index count) const {
    for (Index i = 0; i < Index{kVectors} * kLanes && first_ + i < tested_.count; ++i) {
      tested_.predictions[(first_ + i) * tested_.prediction_stride + count] =
          predicted_[i / kLanes][i % kLanes];
    }
  }

  const ScoreModel& model_;
  const TestedPanels& tested_;
  Index first_;
  Lanes predicted_[kVectors];
};

inline void test_panels(const ScoreModel& model, const TestedPanels& tested) {
  for (Index a = 0; a < tested.curve_length; ++a) store(tested.scratch + a * kLanes, Lanes{});
  for (Index first = 0; first < tested.count; first += kStrip) {
    with_count<kStripVectors>((tested.count - first + kLanes - 1) / kLanes, [&](auto vectors) {
      TestedStrip<vectors.value>(model, tested, first).test();
    });
  }
  Index a = 0;
  for (; a + kLanes <= tested.curve_length; a += kLanes) {
    const auto* parts = reinterpret_cast<const Lanes*>(tested.scratch) + a;
    store(tested.errors + a, load(tested.errors + a) + totals(parts));
  }
  for (; a < tested.curve_length; ++a) tested.errors[a] += total(load(tested.scratch + a * kLanes));
}

}  // namespace
}  // namespace overtone::cpu
