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

double above_noise(double squares, double count, double mean) {
  return squares > std::max(kNoiseFloor * count * mean * mean, 1e-300) ? squares : 0;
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

/// Reads the column only if its standard deviation is small enough.
bool is_single_constant(MatrixView x, Index j, double mean, double squares) {
  const double noise = kSingleNoise * mean;
  if (squares == 0 || squares > static_cast<double>(x.rows) * noise * noise) return false;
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

// Sums are about the first row. No row lies more than the root of their number of standard
// deviations from the mean, which bounds the cancellation.
ColumnMoments scan_moments(const Context& context, MatrixView x) {
  const cpu::StreamKernels& kernels = stream_kernels(context);
  const Matrix blocks = scan_blocks(
      context, x, 0, 0, [&](const cpu::ScannedRows& rows, double* sums, double* squares) {
        return kernels.add_to_columns(rows, x[0], sums, squares);
      });
  const auto n = static_cast<double>(x.rows);
  ColumnMoments out{Vector(x.cols), Vector(x.cols)};
  for (Index j = 0; j < x.cols; ++j) {
    double sum = 0;
    double squares = 0;
    for (Index b = 0; b < blocks.rows(); b += 2) {
      sum += blocks[b][j];
      squares += blocks[b + 1][j];
    }
    out.means[j] = x[0][j] + sum / n;
    out.squares[j] = above_noise(squares - sum * sum / n, n, out.means[j]);
    if (is_single_constant(x, j, out.means[j], out.squares[j])) out.squares[j] = 0;
  }
  return out;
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
