#include "backend/cpu/outline.h"

#include <array>

#include "backend/cpu/blas.h"
#include "backend/cpu/kernels.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/real.h"
#include "core/statistics.h"

namespace overtone::cpu {
namespace {

constexpr Index kCentreRows = 21;
constexpr Index kAxisRows = 160;
constexpr Index kTrialRows = 1024;
constexpr Index kProbes = 24;
constexpr std::array<Index, 7> kWidths{3, 7, 11, 15, 23, 35, 63};

// In double-precision multiply-adds at the peak rate.
constexpr double kBoundPerColumn = 0.33;
constexpr double kDistancePerColumn = 25;
constexpr double kPlanningPerColumn = 3e5;

/// Rows drawn at random, since a regular pattern could match one in the data.
Matrix sample_of(MatrixView x, Index count, std::uint64_t stream) {
  Random random(0, stream);
  Indices rows = index_range(0, std::min(count, x.rows));
  const Index step = x.rows / std::ssize(rows);
  for (Index& row : rows) row = row * step + random.below(step);
  return take_rows(x, rows);
}

void standardise(const Kernels& simd, const Outline& outline, Matrix& rows) {
  for (Index i = 0; i < rows.rows(); ++i) {
    simd.add(rows.cols(), -1, outline.centre.data(), rows[i]);
    simd.shift_and_scale(rows.cols(), rows[i], 0, outline.scale, rows[i]);
  }
}

/// Medians, so that a wild spectrum costs the others no precision.
Outline centre_and_scale(const Kernels& simd, MatrixView x) {
  const Matrix sample = sample_of(x, kCentreRows, 0);
  Outline outline;
  Vector values(sample.rows());
  const auto middle = [&] {
    std::ranges::nth_element(values, values.begin() + sample.rows() / 2);
    return values[sample.rows() / 2];
  };
  for (Index j = 0; j < x.cols; ++j) {
    for (Index i = 0; i < sample.rows(); ++i) values[i] = sample[i][j];
    outline.centre.push_back(middle());
  }
  simd.squared_distances(x.cols, outline.centre.data(), sample.data(), x.cols, sample.rows(),
                         values.data());
  const double square = middle() > 0 ? middle() : std::ranges::max(values);
  if (square > 0) outline.scale = std::ldexp(1.0, std::clamp(-std::ilogb(square) / 2, -300, 300));
  return outline;
}

/// The leading axes of a sample whose rows all have the same length.
Matrix leading_axes(const Kernels& simd, MatrixView x, const Outline& outline, Index count) {
  Matrix sample = sample_of(x, kAxisRows, 1);
  standardise(simd, outline, sample);
  for (Index i = 0; i < sample.rows(); ++i) {
    const double length = std::sqrt(simd.dot(x.cols, sample[i], sample[i]));
    simd.shift_and_scale(x.cols, sample[i], 0, 1 / std::max(length, 1e-100), sample[i]);
  }
  Matrix gram = Matrix::unset(sample.rows(), sample.rows());
  gemm(sample, Transpose::kNo, sample, Transpose::kYes, 0, gram.data(), gram.cols());
  Matrix axes = Matrix::unset(x.cols, count);
  gemm(sample, Transpose::kYes, lapack_eigen(gram).vectors.view().row_range(0, count),
       Transpose::kYes, 0, axes.data(), count);
  return transposed(lapack_qr(axes).q);
}

/// For each width, how many rows of a sample the bounds leave in the running for a probe's 2nd and
/// 16th nearest. The two counts show how they will grow in the whole set.
struct Survivors {
  std::array<double, kWidths.size()> near{};
  std::array<double, kWidths.size()> far{};
};

Survivors count_survivors(const Context& context, MatrixView trial, MatrixView axes) {
  const Kernels& simd = kernels(context);
  Matrix scores = Matrix::unset(trial.rows, axes.rows);
  parallel_ranges(context, trial.rows, 128, [&](Index first, Index last) {
    gemm(trial.row_range(first, last - first), Transpose::kNo, axes, Transpose::kYes, 0,
         scores[first], axes.rows);
  });
  std::vector<Survivors> found(kProbes);
  parallel_for(context, kProbes, [&](Index probe) {
    const Index own = probe * trial.rows / kProbes;
    Vector squares(trial.rows);
    simd.squared_distances(trial.cols, trial[own], trial.data, trial.stride, trial.rows,
                           squares.data());
    std::ranges::partial_sort(squares, squares.begin() + 17);
    for (Index i = 0; i < trial.rows; ++i) {
      double bound = 0;
      for (Index w = 0, a = 0; i != own && a < axes.rows && bound < squares[16]; ++w) {
        for (; a < kWidths[w]; ++a) bound += std::pow(scores[i][a] - scores[own][a], 2);
        found[probe].near[w] += bound < squares[2] ? 1 : 0;
        found[probe].far[w] += bound < squares[16] ? 1 : 0;
      }
    }
  });
  Survivors mean;
  for (const Survivors& own : found) {
    for (std::size_t w = 0; w < kWidths.size(); ++w) {
      mean.near[w] += own.near[w] / kProbes;
      mean.far[w] += own.far[w] / kProbes;
    }
  }
  return mean;
}

}  // namespace

Outline outline_of(const Context& context, MatrixView x, double pairs, Index k) {
  const Kernels& simd = kernels(context);
  Outline outline = centre_and_scale(simd, x);
  const double n = real(x.rows);
  const double p = real(x.cols);
  outline.pair_cost = kBoundPerColumn * (p + 8);
  if (x.cols < 48 || x.rows < kTrialRows ||
      pairs * outline.pair_cost < 1.5 * p * (kPlanningPerColumn + 32 * n)) {
    return outline;
  }

  const Index widths = std::ranges::upper_bound(kWidths, x.cols / 2) - kWidths.begin();
  const Matrix axes = leading_axes(simd, x, outline, kWidths[widths - 1]);
  Matrix trial = sample_of(x, kTrialRows, 2);
  standardise(simd, outline, trial);
  const Survivors survivors = count_survivors(context, trial, axes);
  for (Index w = 0; w < widths; ++w) {
    const double near = std::max(2.0, survivors.near[w]);
    const double power = std::clamp(std::log2(survivors.far[w] / near) / 3, 0.0, 1.0);
    const double share = near / kTrialRows * std::pow(real(k) * kTrialRows / (2 * n), power);
    // A search meets survivors at each of the several stages by which its limit falls.
    const double cost = kBoundPerColumn * real(kWidths[w] + 9) + real(kWidths[w]) * p * n / pairs +
                        3 * kDistancePerColumn * p * std::max(0.0, share - real(k) / n);
    if (cost >= outline.pair_cost) continue;
    outline.pair_cost = cost;
    outline.directions = Matrix(axes.view().row_range(0, kWidths[w]));
  }
  return outline;
}

}  // namespace overtone::cpu
