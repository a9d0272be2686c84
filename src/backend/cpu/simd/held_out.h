#pragma once

// Predictions for held-out rows. The lanes run over component counts, so rows are read in place
// whatever columns a fit uses, and the errors need no sums across lanes.

#include "backend/cpu/simd/tile.h"

namespace overtone::cpu {
namespace {

OVERTONE_INLINE int padded(int count) { return (count + kLanes - 1) / kLanes * kLanes; }

inline void coefficient_paths(const FitLayout& layout, const FitTask& task, const double* memory,
                              int components, int response, Moments moments, double* paths) {
  const Index length = padded(layout.components + 1);
  const double* rotations = memory + layout.rotations;
  const double* y_loadings = memory + layout.y_loadings + response;
  for (int top = 0; top < task.width; top += kLanes) {
    const int rows = task.width - top < kLanes ? task.width - top : kLanes;
    Lanes running = {};
    for (Index a = 0; a < length; ++a) {
      for (int i = 0; i < rows; ++i) paths[(top + i) * length + a] = running[i];
      if (a < components) {
        running += y_loadings[a * layout.responses] * load(rotations + a * layout.stride + top);
      }
    }
  }
  for (int a = 0; a < length; a += kLanes) {
    Lanes shift = {};
    for (int j = 0; j < task.width; ++j) {
      shift += moments.mean()[task.columns[j]] * load(paths + j * length + a);
    }
    store(paths + task.width * length + a,
          moments.y_mean()[task.first_response + response] - shift);
  }
}

/// Tests every row at kVectors * kLanes component counts, from `start` on. It is flattened because
/// any lambda left out of line would keep the sums in memory.
template <int kVectors>
__attribute__((flatten)) void test_tile(const FitTask& task, const double* paths, int curve_length,
                                        int start, const TestedRows& tested) {
  constexpr int kAccumulators = kLanes == 8 ? 24 : 12;
  constexpr int kRows = kAccumulators / kVectors < 8 ? kAccumulators / kVectors : 8;
  const Index length = padded(curve_length);
  const int counts =
      curve_length - start < kVectors * kLanes ? curve_length - start : kVectors * kLanes;
  const double* intercepts = paths + task.width * length + start;
  Lanes errors[kVectors] = {};

  for (Index first = 0; first < tested.count; first += kRows) {
    const auto row_at = [&](Index i) {
      return tested.rows[i < tested.count ? i : tested.count - 1];
    };
    const double* rows[kRows];
    unrolled<kRows>([&](int i) { rows[i] = tested.x + row_at(first + i) * tested.x_stride; });
    // Each column fetches for one of the next rows, which covers every line of an interval.
    const double* coming[8];
    unrolled<8>(
        [&](int i) { coming[i] = tested.x + row_at(first + kRows + i % kRows) * tested.x_stride; });
    Lanes sums[kRows][kVectors] = {};
    const auto coefficients = [&](Index j) {
      __builtin_prefetch(coming[j & 7] + task.columns[j], 0, 2);
      return paths + start + j * length;
    };
    multiply_tile(
        task.width, [&](Index j, int i) { return rows[i][task.columns[j]]; }, coefficients, sums);

    unrolled<kRows>([&](int i) {
      if (first + i >= tested.count) return;
      const Index row = tested.rows[first + i];
      const double weight = tested.sample_weight != nullptr ? tested.sample_weight[row] : 1;
      double predicted[kVectors * kLanes];
      unrolled<kVectors>([&](Index v) {
        const Lanes value = sums[i][v] + load(intercepts + v * kLanes);
        const Lanes error = tested.y[row * tested.y_stride] - value;
        errors[v] += weight * error * error;
        store(predicted + v * kLanes, value);
      });
      if (tested.predictions != nullptr) {
        __builtin_memcpy(tested.predictions + (first + i) * tested.prediction_stride + start,
                         predicted, counts * sizeof(double));
      }
    });
  }
  double totals[kVectors * kLanes];
  unrolled<kVectors>([&](Index v) { store(totals + v * kLanes, errors[v]); });
  for (int a = 0; a < counts; ++a) tested.errors[start + a] += totals[a];
}

inline void test_rows(const FitTask& task, const double* paths, int curve_length,
                      const TestedRows& tested) {
  for (int start = 0; start < curve_length;) {
    const int left = padded(curve_length - start) / kLanes;
    const int vectors = left == 5 || left == 6 ? 3 : left < 4 ? left : 4;
    const auto tile = vectors == 1   ? test_tile<1>
                      : vectors == 2 ? test_tile<2>
                      : vectors == 3 ? test_tile<3>
                                     : test_tile<4>;
    tile(task, paths, curve_length, start, tested);
    start += vectors * kLanes;
  }
}

}  // namespace
}  // namespace overtone::cpu
