// Baselines that follow a spectrum's outline, with no system to solve.

#include <cmath>
#include <limits>

#include "core/parallel.h"
#include "engine/baselines.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

using cpu::BaselineKernels;

/// No minimum ever takes it.
constexpr double kAbsent = std::numeric_limits<double>::infinity();

/// As map_spectra, but calls map(i, scratch, out) with `size` values of work space.
Matrix map_with_scratch(const Context& context, MatrixView x, Index size, Index cost,
                        const std::function<void(Index, double*, double*)>& map) {
  const VectorOps ops(context);
  Matrix out = Matrix::unset(x.rows, x.cols);
  parallel_ranges(context, x.rows, row_grain(cost), [&](Index first, Index last) {
    Storage scratch(size);
    for (Index i = first; i < last; ++i) {
      ops.check_row(x, i);
      map(i, scratch.data(), out[i]);
    }
  });
  return out;
}

/// Writes `pad` values before z and after its `count`, on the least-squares line through as many
/// outermost ones.
void pad_with_lines(double* z, Index count, Index pad) {
  const auto n = static_cast<double>(pad);
  const double middle = (n - 1) / 2;
  for (const Index inwards : {1, -1}) {
    double* const end = inwards > 0 ? z : z + count - 1;
    double level = 0, slope = 0;
    for (Index t = 1; t < pad; ++t) {
      const double rise = end[t * inwards] - *end;
      level += rise;
      slope += (static_cast<double>(t) - middle) * rise;
    }
    if (pad > 1) {
      level /= n;
      slope /= n * (n * n - 1) / 12;
    }
    level += *end;
    for (Index t = 1; t <= pad; ++t) {
      end[-t * inwards] = level - slope * (static_cast<double>(t) + middle);
    }
  }
}

/// z = ln(ln(sqrt(x + 1) + 1) + 1), of row i.
void compress_counts(const VectorOps& ops, MatrixView x, Index i, double* z) {
  for (Index j = 0; j < x.cols; ++j) {
    if (x[i][j] < -1) {
      refuse("lls needs values of at least -1; X has ", x[i][j], " at sample ", i, ", column ", j,
             " (counting from 0)");
    }
    z[j] = std::sqrt(x[i][j] + 1);
  }
  const Span values(z, x.cols);
  for (int pass = 0; pass < 2; ++pass) {
    ops.shift_and_scale(values, -1, 1, z);
    ops.log(values, z);
  }
}

/// The inverse, kept between -1, which the padding can undercut, and x, which rounding can exceed.
void expand_counts(const VectorOps& ops, Span x, double* z) {
  const Span values(z, x.size());
  for (int pass = 0; pass < 2; ++pass) {
    ops.exp(values, z);
    ops.shift_and_scale(values, 1, 1, z);
  }
  for (std::size_t j = 0; j < x.size(); ++j) {
    const double root = std::max(z[j], 0.0);
    z[j] = std::min(root * root - 1, x[j]);
  }
}

}  // namespace

Matrix remove_snip_baselines(const Context& context, MatrixView x, Index reach, bool decreasing,
                             bool lls) {
  const auto& simd = cpu::table_for<BaselineKernels>(context);
  const VectorOps ops(context);
  // The passes alternate between two padded copies, in whole and aligned vectors. Infinities around
  // them leave alone the channels that lack a neighbour.
  const Index length = x.cols + 2 * reach;
  const Index margin = round_up(reach, cpu::kMostLanes);
  const Index width = round_up(length, cpu::kMostLanes);
  const Index size = 3 * margin + 2 * width;
  const auto remove = [&](Index i, double* scratch, double* out) {
    double* padded = scratch + margin;
    double* next = padded + width + margin;
    std::fill(scratch, padded, kAbsent);
    std::fill(padded + length, next, kAbsent);
    std::fill_n(next + width, margin, kAbsent);
    if (lls) {
      compress_counts(ops, x, i, padded + reach);
    } else {
      std::copy_n(x[i], x.cols, padded + reach);
    }
    pad_with_lines(padded + reach, x.cols, reach);
    for (Index pass = 0; pass < reach; ++pass) {
      simd.clip_peaks(width, decreasing ? reach - pass : pass + 1, padded, next);
      std::swap(padded, next);
    }
    double* const z = padded + reach;
    if (lls) expand_counts(ops, x.row(i), z);
    std::copy_n(x[i], x.cols, out);
    ops.add(-1, Span(z, x.cols), out);
  };
  return map_with_scratch(context, x, size, x.cols * (1 + reach / 8), remove);
}

Matrix remove_rolling_baselines(const Context& context, MatrixView x, Index half_window,
                                Index smooth_half_window) {
  const auto& simd = cpu::table_for<BaselineKernels>(context);
  const VectorOps ops(context);
  const Index p = x.cols;
  const Index smooth_window = 2 * smooth_half_window + 1;
  const auto remove = [&](Index i, double* padded, double* out) {
    // The maximum is minus the minimum of the negated values.
    const auto least_of = [&](Span values, double sign) {
      std::fill_n(padded, half_window, kAbsent);
      ops.shift_and_scale(values, 0, sign, padded + half_window);
      std::fill_n(padded + half_window + p, half_window, kAbsent);
      simd.moving_minimum(p, 2 * half_window + 1, padded);
      std::copy_n(padded, p, out);
    };
    least_of(x.row(i), 1);
    least_of(Span(out, p), -1);
    // Less its first value, a flat baseline sums to exactly zero.
    const double offset = -out[0];
    ops.shift_and_scale(Span(out, p), -offset, -1, padded + smooth_half_window);
    pad_with_lines(padded + smooth_half_window, p, smooth_half_window);
    double* const sums = padded + p + 2 * smooth_half_window;
    simd.moving_sum(p, smooth_window, padded, sums);
    ops.shift_and_scale(x.row(i), offset, 1, out);
    ops.add(-1 / static_cast<double>(smooth_window), Span(sums, p), out);
  };
  return map_with_scratch(context, x, 2 * (p + std::max(half_window, smooth_half_window)), 2 * p,
                          remove);
}

Matrix map_hulls(const Context& context, MatrixView x, Span positions, HullSide side,
                 const std::function<void(Index, double*)>& finish) {
  const double sign = side == HullSide::kLower ? 1 : -1;
  const Index p = x.cols;
  return map_with_scratch(context, x, 2 * p, 4 * p, [&](Index i, double* scratch, double* out) {
    // Andrew's monotone chain, on the spectrum turned so that its hull lies below it.
    double* const u = scratch;
    double* const v = scratch + p;
    Index top = -1;
    for (Index j = 0; j < p; ++j) {
      const double value = sign * x[i][j];
      while (top > 0 && (v[top] - v[top - 1]) * (positions[j] - u[top]) >=
                            (value - v[top]) * (u[top] - u[top - 1])) {
        --top;
      }
      u[++top] = positions[j];
      v[top] = value;
    }
    Index j = 0;
    for (Index corner = 0; corner < top; ++corner) {
      const double rise = v[corner + 1] - v[corner], run = u[corner + 1] - u[corner];
      const double left = u[corner], right = u[corner + 1], level = v[corner], slope = rise / run;
      for (; positions[j] < right; ++j) {
        out[j] = sign * std::min(level + slope * (positions[j] - left), sign * x[i][j]);
      }
    }
    out[j] = x[i][j];
    finish(i, out);
  });
}

}  // namespace overtone
