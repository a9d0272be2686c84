#include "engine/streams.h"

#include <cmath>

#include "backend/cpu/stream_kernels.h"
#include "backend/fit_layout.h"
#include "core/checks.h"
#include "core/parallel.h"
#include "core/statistics.h"

namespace overtone {
namespace {

/// Spectra need about seven. Values that span many orders of magnitude are sorted instead.
constexpr int kMostDivisions = 32;
constexpr Index kMostBlocks = 64;

const cpu::StreamKernels& stream_kernels(const Context& context) {
  return cpu::table_for<cpu::StreamKernels>(context);
}

/// Two rows of results for each block of x, which start as `first` and `second` and are updated by
/// add(rows, first, second). The blocks depend on the shape alone.
template <class Add>
Matrix scan_blocks(const Context& context, MatrixView x, double first, double second, Add add) {
  const VectorOps ops(context);
  const Index grain = std::max({Index{16}, 2 * row_grain(x.cols), ceil_div(x.rows, kMostBlocks)});
  // Padded to whole cache lines.
  Matrix results = Matrix::unset(2 * ceil_div(x.rows, grain), round_up(x.cols, 8));
  parallel_ranges(context, x.rows, grain, [&](Index top, Index bottom) {
    const Index own = 2 * (top / grain);
    std::fill_n(results[own], x.cols, first);
    std::fill_n(results[own + 1], x.cols, second);
    const cpu::ScannedRows rows{x[top], bottom - top, x.cols, x.stride, kLargestValue};
    if (add(rows, results[own], results[own + 1])) return;
    for (Index i = top; i < bottom; ++i) ops.check_row(x, i);
  });
  return results;
}

bool is_single_column(MatrixView x, Index j) {
  for (Index i = 0; i < x.rows; ++i) {
    if (!is_single(x[i][j])) return false;
  }
  return true;
}

}  // namespace

bool is_single(double value) {
  return std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value;
}

StreamOps::StreamOps(const Context& context)
    : VectorOps(context), kernels_(stream_kernels(context)) {}

Interval StreamOps::extremes(Span x) const {
  Interval range;
  kernels_.extremes(std::ssize(x), x.data(), &range.low, &range.high);
  return range;
}

double StreamOps::sum_of_sizes(Span x) const {
  return kernels_.sum_of_sizes(std::ssize(x), x.data());
}

Spread StreamOps::spread(Span x) const {
  const double centre = mean(x);
  const auto count = static_cast<double>(x.size());
  return {centre, above_noise(squares_about(x, centre), count, centre), count};
}

Spread StreamOps::spread_below(Span x, double limit) const {
  // Sums about one of the values themselves lose little to cancellation.
  const double anchor = kernels_.divide(std::ssize(x), x.data(), limit).greatest_below;
  const auto [count, sum, squares] = kernels_.sums_below(std::ssize(x), x.data(), limit, anchor);
  const double centre = anchor + sum / count;
  return {centre, above_noise(squares - sum * sum / count, count, centre), count};
}

// Counting the values under a pivot moves nothing and vectorises, unlike partitioning. Both order
// statistics stay in [low, high], which holds the ranks from `first` up to `last`.
double StreamOps::quantile(Span x, double probability) const {
  auto [low, high] = extremes(x);
  double first = 0;
  auto last = static_cast<double>(x.size());
  const double place = probability * (last - 1);
  const double wanted = std::floor(place) + 1;
  if (wanted >= last) return high;
  for (int round = 0; round < kMostDivisions; ++round) {
    if (low == high) return low;
    const double pivot = low + (high - low) * std::clamp((wanted - first) / (last - first), .1, .9);
    const auto [count, below, above] =
        kernels_.divide(std::ssize(x), x.data(), pivot < high ? pivot : low);
    if (count == wanted) return below + (above - below) * (place - std::floor(place));
    (count < wanted ? first : last) = count;
    (count < wanted ? low : high) = count < wanted ? above : below;
  }
  return overtone::quantile({x.begin(), x.end()}, probability);
}

void StreamOps::scale(Span x, double shift, double factor, double* out) const {
  subtract_and_scale(x, shift, nullptr, {}, factor, out);
}

void StreamOps::subtract_and_scale(Span x, double shift, const double* weights, MatrixView rows,
                                   double factor, double* out) const {
  kernels_.subtract_and_scale(std::ssize(x), x.data(), shift, rows.rows, weights, rows.data, factor,
                              out);
}

void StreamOps::scale_columns(Span x, Span shifts, Span factors, double offset, double* out) const {
  kernels_.scale_columns(std::ssize(x), x.data(), shifts.data(), factors.data(), offset, out);
}

void StreamOps::standardize_windows(Span x, Index window, double* out) const {
  kernels_.standardize_windows(std::ssize(x) - window + 1, x.data(), window, kNoiseFloor, out);
}

void StreamOps::scaled_log(Span x, double offset, double scale, double floor, double factor,
                           double* out) const {
  kernels_.log(std::ssize(x), x.data(), {offset, scale, floor, kNoLimit}, factor, out);
}

void StreamOps::scaled_exp(Span x, double rate, double factor, double offset, double* out) const {
  kernels_.exp(std::ssize(x), x.data(), rate, factor, offset, out);
}

void StreamOps::kubelka_munk(Span x, double scale, Interval range, double* out) const {
  kernels_.kubelka_munk(std::ssize(x), x.data(), {0, scale, range.low, range.high}, out);
}

// No row lies more than the root of their number of standard deviations from the mean, which bounds
// the cancellation.
ColumnMoments moments_of(const ColumnSums& sums, Index rows,
                         const std::function<bool(Index)>& is_all_single) {
  const auto n = static_cast<double>(rows);
  ColumnMoments out;
  for (Index j = 0; j < std::ssize(sums.first); ++j) {
    const double mean = sums.first[j] + sums.gaps[j] / n;
    const double squares = above_noise(sums.squares[j] - sums.gaps[j] * sums.gaps[j] / n, n, mean);
    const double noise = kSingleNoise * mean;
    const bool rounding = squares > 0 && squares <= n * noise * noise && is_all_single(j);
    out.means.push_back(mean);
    out.squares.push_back(rounding ? 0 : squares);
  }
  return out;
}

ColumnMoments scan_moments(const Context& context, MatrixView x) {
  const cpu::StreamKernels& kernels = stream_kernels(context);
  const Matrix blocks = scan_blocks(
      context, x, 0, 0, [&](const cpu::ScannedRows& rows, double* sums, double* squares) {
        return kernels.add_to_columns(rows, x[0], sums, squares);
      });
  Matrix totals(2, x.cols);
  for (Index b = 0; b < blocks.rows(); ++b) {
    for (Index j = 0; j < x.cols; ++j) totals[b % 2][j] += blocks[b][j];
  }
  return moments_of({x.row(0), totals.row(0), totals.row(1)}, x.rows,
                    [&](Index j) { return is_single_column(x, j); });
}

ColumnExtremes scan_extremes(const Context& context, MatrixView x) {
  const cpu::StreamKernels& kernels = stream_kernels(context);
  constexpr double kFar = StreamOps::kNoLimit;
  const Matrix blocks = scan_blocks(context, x, kFar, -kFar,
                                    [&](const cpu::ScannedRows& rows, double* low, double* high) {
                                      return kernels.widen_columns(rows, low, high);
                                    });
  ColumnExtremes out{Vector(x.cols, kFar), Vector(x.cols, -kFar)};
  for (Index b = 0; b < blocks.rows(); b += 2) {
    for (Index j = 0; j < x.cols; ++j) {
      out.low[j] = std::min(out.low[j], blocks[b][j]);
      out.high[j] = std::max(out.high[j], blocks[b + 1][j]);
    }
  }
  return out;
}

}  // namespace overtone
