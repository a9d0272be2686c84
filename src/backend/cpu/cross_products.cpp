#include "backend/cpu/cross_products.h"

#include "backend/cpu/kernels.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

/// A strip of a panel this deep fits the first cache, and a whole panel the second.
constexpr Index kPanelDepth = 168;
/// Multiples of every instruction set's strip.
constexpr Index kTileStep = 24;
constexpr Index kSmallestTile = 96;
constexpr Index kLargestTile = 528;

/// A range of one source's depth, summed into its own matrix.
struct Piece {
  Index source;
  Index first;
  Index last;
  Storage sum;
};

void fill_tile(const Context& context, const PanelSource& source, Index order, Index top,
               Index left, Index tile, Piece& piece) {
  const Kernels& simd = kernels(context);
  const Index height = std::min(tile, order - top);
  const Index depth =
      ceil_div(piece.last - piece.first, ceil_div(piece.last - piece.first, kPanelDepth));
  Storage rows(tile * depth);
  Storage columns(top == left ? 0 : tile * depth);
  for (Index first = piece.first; first < piece.last; first += depth) {
    context.checkpoint();
    const Index count = std::min(depth, piece.last - first);
    source.fill(first, count, top, height, rows.data());
    if (top != left) source.fill(first, count, left, tile, columns.data());
    const Panel own{rows.data(), top, height};
    simd.cross_panels(own, top == left ? own : Panel{columns.data(), left, tile}, count,
                      first > piece.first, piece.sum.data());
  }
}

/// Deep sources are cut up until there are tasks for many threads, within 64 MB of extra sums.
std::vector<Piece> cut_up(Index order, Index size, const std::vector<PanelSource>& sources) {
  const Index count = std::ssize(sources);
  const Index across = ceil_div(order, kLargestTile);
  const Index most_cuts =
      1 + std::min(48 / (count * across * (across + 1)), (Index{1} << 23) / (count * size));
  std::vector<Piece> pieces;
  for (Index s = 0; s < count; ++s) {
    const Index depth = sources[s].depth;
    const Index step = ceil_div(depth, std::clamp<Index>(depth / (4 * kPanelDepth), 1, most_cuts));
    for (Index first = 0; first < depth; first += step) {
      pieces.push_back({s, first, std::min(depth, first + step), Storage(size)});
    }
  }
  return pieces;
}

/// Large tiles are packed fewer times, and small ones keep more threads busy. No sum depends on it.
Index tile_size(Index order, Index pieces, Index threads) {
  Index across = ceil_div(order, kLargestTile);
  const Index wanted = threads > 1 ? 2 * threads : 1;
  while (pieces * across * (across + 1) / 2 < wanted && order / (across + 1) >= kSmallestTile) {
    ++across;
  }
  return round_up(ceil_div(order, across), kTileStep);
}

}  // namespace

std::vector<Storage> cross_products(const Context& context, Index order,
                                    const std::vector<PanelSource>& sources) {
  const Kernels& simd = kernels(context);
  const Index size = triangle_row(round_up(order, simd.lanes), simd.lanes);
  std::vector<Piece> pieces = cut_up(order, size, sources);
  const Index count = std::ssize(pieces);
  const Index tile = tile_size(order, count, free_threads(context));
  // The corners below the diagonal take twice as long, so they go first.
  std::vector<std::pair<Index, Index>> corners;
  for (Index gap = (order - 1) / tile * tile; gap >= 0; gap -= tile) {
    for (Index top = gap; top < order; top += tile) corners.emplace_back(top, top - gap);
  }
  parallel_for(context, count * std::ssize(corners), [&](Index task) {
    Piece& piece = pieces[task % count];
    const auto [top, left] = corners[task / count];
    fill_tile(context, sources[piece.source], order, top, left, tile, piece);
  });

  std::vector<Storage> products(sources.size());
  for (Piece& piece : pieces) {
    if (piece.first == 0) products[piece.source] = std::move(piece.sum);
  }
  if (pieces.size() == sources.size()) return products;
  parallel_ranges(context, size, row_grain(count), [&](Index first, Index last) {
    for (const Piece& piece : pieces) {
      if (piece.first == 0) continue;
      simd.add(last - first, 1, &piece.sum[first], &products[piece.source][first]);
    }
  });
  return products;
}

}  // namespace overtone::cpu
