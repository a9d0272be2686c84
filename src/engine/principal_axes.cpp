#include "engine/principal_axes.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "backend/cpu/blas.h"
#include "backend/fit_layout.h"
#include "core/parallel.h"
#include "core/statistics.h"
#include "engine/graded_gram.h"
#include "engine/linalg.h"
#include "engine/rows.h"
#include "offload/placement.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Cross-products resolve the sums of squares above this share of their largest term.
constexpr double kResolved = 1e-7;
/// Entries of an axis that are this close, relatively, may be ordered by rounding alone.
constexpr double kTie = 1e-8;

/// Every sum of squares, and at least the axes that are wanted.
struct Spectrum : EigenPairs {
  /// Smaller sums of squares are lost in the rounding of cross-products.
  double hidden = 0;
};

Index axes_needed(Span squares, const AxesWanted& wanted) {
  Index count = std::ssize(squares);
  double left = 0;
  while (wanted.leftover > 0 && count > 1 && left + squares[count - 1] <= wanted.leftover) {
    left += squares[--count];
  }
  return std::min(count, wanted.count);
}

bool resolves(Span squares, const AxesWanted& wanted, double largest_term,
              double share = kResolved) {
  double weakest = squares[axes_needed(squares, wanted) - 1];
  if (wanted.leftover > 0) weakest = std::min(weakest, wanted.leftover);
  return std::max(weakest, wanted.resolution) > share * largest_term;
}

Matrix centred_copy(const Context& context, MatrixView x, Span centre) {
  return centre.empty() ? Matrix(x) : centred(context, x, centre);
}

Spectrum by_svd(const Context& context, MatrixView x) {
  Svd parts = svd(context, x);
  for (double& value : parts.values) value *= value;
  return {{std::move(parts.values), std::move(parts.right)}};
}

/// From the eigenvectors of x x' to those of x'x.
Matrix axes_from_scores(MatrixView images, Span squares) {
  Matrix out(images);
  for (Index a = 0; a < out.rows(); ++a) {
    for (Index j = 0; j < out.cols(); ++j) out[a][j] /= std::sqrt(squares[a]);
  }
  return out;
}

/// For wide data, and on devices other than the CPU.
Spectrum by_products(const Context& context, MatrixView x, AxesWanted wanted) {
  const bool tall = x.rows >= x.cols;
  // A wide matrix's axes are divided by the roots of their sums of squares.
  if (!tall) wanted.resolution = 0;
  EigenPairs pairs =
      symmetric_eigen(context, cross_products(context, x, tall ? Transpose::kYes : Transpose::kNo));
  const double largest = pairs.values[0];
  if (!resolves(pairs.values, wanted, largest)) return by_svd(context, x);
  if (!tall) {
    const MatrixView scores = pairs.vectors.view().row_range(0, axes_needed(pairs.values, wanted));
    pairs.vectors = axes_from_scores(product(context, scores, x), pairs.values);
  }
  return {std::move(pairs), 16 * kRoundoff * largest};
}

/// The strongest axes of a few rows, if they suggest that plain cross-products would not do.
Matrix probes_for(const Context& context, MatrixView x, Span centre, AxesWanted wanted) {
  constexpr Index kProbes = 16;
  constexpr Index kSampled = 64;
  if (x.cols < kSampled) return {};
  Indices rows;
  for (Index i = 0; i < kSampled; ++i) rows.push_back(i * x.rows / kSampled);
  const Matrix sample = centred_copy(context, take_rows(x, rows), centre);
  Matrix gram = Matrix::unset(kSampled, kSampled);
  cpu::gemm(sample, Transpose::kNo, sample, Transpose::kYes, 0, gram.data(), kSampled);
  const EigenPairs pairs = cpu::lapack_eigen(gram);

  // So few rows overstate the weak axes, hence the margin.
  const double share = static_cast<double>(kSampled) / static_cast<double>(x.rows);
  wanted.leftover *= share;
  wanted.resolution *= share;
  if (resolves(pairs.values, wanted, pairs.values[0], 100 * kResolved)) return {};
  Index count = 0;
  while (count < kProbes && pairs.values[count] > 1e-10 * pairs.values[0]) ++count;
  if (count == 0) return {};
  Matrix images = Matrix::unset(count, x.cols);
  cpu::gemm(pairs.vectors.view().row_range(0, count), Transpose::kNo, sample, Transpose::kNo, 0,
            images.data(), x.cols);
  return axes_from_scores(images, pairs.values);
}

std::optional<Spectrum> by_graded_gram(const Context& context, MatrixView x, Span centre,
                                       const AxesWanted& wanted) {
  const GradedGram gram(context, x, centre, probes_for(context, x, centre, wanted));
  const EigenPairs strong = gram.strong_pairs();
  const Index known = std::ssize(strong.values);
  Spectrum out;
  Indices order;
  bool resolved = false;
  // The axes taken out leave zeros at the end. The probes may have missed a stronger one.
  const auto choose = [&](Span rest) {
    Vector negated;
    for (Index a = 0; a < x.cols; ++a) {
      negated.push_back(-(a < known ? strong.values[a] : rest[a - known]));
    }
    order = ascending_order(negated);
    for (const Index a : order) out.values.push_back(-negated[a]);
    const double largest = std::max(rest[0], gram.largest_term(strong.vectors));
    out.hidden = 16 * kRoundoff * largest;
    resolved = resolves(out.values, wanted, largest);
    order.resize(resolved ? axes_needed(out.values, wanted) : 0);
    return std::ranges::count_if(order, [&](Index a) { return a >= known; });
  };
  context.checkpoint();
  const Matrix weak = cpu::lapack_leading_eigenvectors(gram.without(strong.vectors), choose);
  if (!resolved) return std::nullopt;
  out.vectors = Matrix::unset(std::ssize(order), x.cols);
  for (Index a = 0; a < std::ssize(order); ++a) {
    const Span axis = order[a] < known ? strong.vectors.row(order[a]) : weak.row(order[a] - known);
    std::ranges::copy(axis, out.vectors[a]);
  }
  return out;
}

/// A square matrix with the singular values and right vectors of tall x - centre: the R of its QR,
/// found from blocks of rows side by side (Demmel, Grigori, Hoemmen and Langou 2012).
Matrix triangular_factor(const Context& context, MatrixView x, Span centre) {
  const Index blocks = std::max<Index>(1, x.rows / std::max(8 * x.cols, row_grain(x.cols)));
  Matrix stacked = Matrix::unset(blocks * x.cols, x.cols);
  parallel_for(context, blocks, [&](Index b) {
    const Index first = b * x.rows / blocks;
    const MatrixView own = x.row_range(first, (b + 1) * x.rows / blocks - first);
    const Matrix factor = cpu::lapack_r(centred_copy(context, own, centre));
    std::copy_n(factor.data(), factor.size(), stacked[b * x.cols]);
  });
  return blocks == 1 ? std::move(stacked) : triangular_factor(context, stacked, {});
}

Spectrum spectrum_of(const Context& context, MatrixView x, Span centre, const AxesWanted& wanted) {
  const auto size = static_cast<double>(x.size());
  const auto width = static_cast<double>(x.cols);
  const Work work{.kernel = "principal_axes",
                  .cpu_operations = 0.5 * size * width,
                  .gpu_operations = 1.5 * size * width,
                  .sent = 16 * size,
                  .returned = 8 * width * width,
                  // The factorisations of the cross-products.
                  .launches = 100 + 7 * width,
                  .serial_operations = width * width * (1.5 * width + 1200),
                  .needs_libraries = true,
                  .factorises = true};
  const Placement placement = x.rows >= x.cols ? place(context, work) : Placement{};
  if (placement.backend != &cpu_backend()) {
    return by_products(context, centre.empty() ? x : centred(context, x, centre).view(), wanted);
  }
  std::optional<Spectrum> found;
  run_traced(
      context, placement, work, [&] { return text(x.rows, " x ", x.cols); },
      [&] { found = by_graded_gram(context, x, centre, wanted); });
  return found ? std::move(*found) : by_svd(context, triangular_factor(context, x, centre));
}

}  // namespace

Axes principal_axes(const Context& context, MatrixView x, Span centre, const AxesWanted& wanted) {
  const Spectrum spectrum = spectrum_of(context, x, centre, wanted);
  const Index count = axes_needed(spectrum.values, wanted);
  Axes out;
  for (Index a = 0; a < std::ssize(spectrum.values); ++a) {
    const bool real = spectrum.values[a] > std::max(wanted.noise, spectrum.hidden);
    (real && a < count ? out.squares : out.discarded).push_back(real ? spectrum.values[a] : 0);
  }
  out.directions = Matrix(spectrum.vectors.view().row_range(0, std::ssize(out.squares)));
  const VectorOps ops(context);
  for (Index a = 0; a < out.directions.rows(); ++a) {
    const Span axis = out.directions.row(a);
    const auto size = [](double value) { return std::abs(value); };
    const double tied = (1 - kTie) * size(std::ranges::max(axis, {}, size));
    const double peak =
        *std::ranges::find_if(axis, [&](double value) { return !(size(value) < tied); });
    ops.shift_and_scale(axis, 0, std::copysign(1.0, peak), out.directions[a]);
  }
  return out;
}

}  // namespace overtone
