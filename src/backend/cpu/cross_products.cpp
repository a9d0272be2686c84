#include "backend/cpu/cross_products.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/kernels.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

constexpr Index kPanelDepth = 384;
constexpr Index kLargestTile = 384;

/// A range of one source's depth, summed into its own matrix.
struct Piece {
  Index source;
  Index first;
  Index last;
  Matrix sum;
};

void fill_tile(const Context& context, const PanelSource& source, Transpose op, Index top,
               Index left, Index tile, Piece& piece) {
  const Index order = piece.sum.rows();
  const Index rows = std::min(tile, order - top);
  const Index cols = std::min(tile, order - left);
  const Index depth = std::min(kPanelDepth, piece.last - piece.first);
  const bool flipped = op == Transpose::kYes;
  const auto new_panel = [&](Index size) {
    return flipped ? Matrix::unset(depth, round_up(size, 8))
                   : Matrix::unset(size, round_up(depth, 8));
  };
  Matrix a = new_panel(rows);
  Matrix b = new_panel(top == left ? 0 : cols);
  const auto fetch = [&](Index first, Index start, Index size, Matrix& panel) {
    const Index count = std::min(depth, piece.last - first);
    source.fill(first, count, start, size, panel);
    return MatrixView(panel.data(), flipped ? count : size, flipped ? size : count, panel.cols());
  };

  double* out = piece.sum[top] + left;
  for (Index i = 0; i < rows; ++i) {
    std::fill_n(out + i * order, top == left ? order - left : cols, 0.0);
  }
  for (Index first = piece.first; first < piece.last; first += depth) {
    context.checkpoint();
    if (top == left) {
      syrk(fetch(first, top, rows, a), op, 1, out, order);
    } else {
      gemm(fetch(first, top, rows, a), op, fetch(first, left, cols, b),
           flipped ? Transpose::kNo : Transpose::kYes, 1, out, order);
    }
  }
}

}  // namespace

std::vector<Matrix> cross_products(const Context& context, Index order, Transpose op,
                                   const std::vector<PanelSource>& sources) {
  const Index tile = round_up(ceil_div(order, ceil_div(order, kLargestTile)), 8);
  std::vector<std::pair<Index, Index>> corners;
  for (Index top = 0; top < order; top += tile) {
    for (Index left = 0; left <= top; left += tile) corners.emplace_back(top, left);
  }

  // Deep sources are cut up until there are tasks for many threads, within 64 MB of extra sums.
  const Index count = std::ssize(sources);
  const Index most_cuts = std::min(ceil_div(32, count * std::ssize(corners)),
                                   1 + (Index{1} << 23) / (count * order * order));
  std::vector<Piece> pieces;
  for (Index s = 0; s < count; ++s) {
    const Index depth = sources[s].depth;
    const Index step = std::max(2 * kPanelDepth, ceil_div(depth, most_cuts));
    for (Index first = 0; first < std::max<Index>(depth, 1); first += step) {
      pieces.push_back({s, first, std::min(depth, first + step), Matrix::unset(order, order)});
    }
  }
  parallel_for(context, std::ssize(pieces) * std::ssize(corners), [&](Index task) {
    Piece& piece = pieces[task / std::ssize(corners)];
    const auto [top, left] = corners[task % std::ssize(corners)];
    fill_tile(context, sources[piece.source], op, top, left, tile, piece);
  });

  std::vector<Matrix> products;
  for (Piece& piece : pieces) {
    if (piece.first == 0) {
      products.push_back(std::move(piece.sum));
      continue;
    }
    for (Index i = 0; i < order; ++i)
      kernels(context).add(i + 1, 1, piece.sum[i], products.back()[i]);
  }
  return products;
}

}  // namespace overtone::cpu
