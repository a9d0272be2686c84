#include "backend/cpu/projection_kernels.h"
#include "backend/cpu/simd/tile.h"

namespace overtone::cpu {
namespace {

OVERTONE_INLINE Index least(Index a, Index b) { return a < b ? a : b; }

/// A short last tile repeats its final row.
OVERTONE_INLINE const double* row_of(RowBlock rows, Index i) {
  return rows.x + least(i, rows.count - 1) * rows.stride;
}

/// A step of depth uses as many values as a cache line holds, so it fetches one line of the
/// `coming` rows, and memory stays busy while the tile is multiplied.
template <int kRows, int kVectors>
void score_tile(const double* centred, const double* strip, Index depth, const double* coming,
                Index coming_stride, bool adds, double* out, Index stride) {
  Lanes sums[kRows][kVectors] = {};
  multiply_tile(
      depth, [&](Index d, Index i) { return centred[i * kCentredWidth + d]; },
      [&](Index d) {
        __builtin_prefetch(coming + (d & (kLanes - 1)) * coming_stride + d, 0, 2);
        return strip + d * kVectors * kLanes;
      },
      sums);
  unrolled<kRows>([&](Index i) {
    unrolled<kVectors>([&](Index v) {
      double* place = out + i * stride + v * kLanes;
      store(place, adds ? load(place) + sums[i][v] : sums[i][v]);
    });
  });
}

template <int kRows>
void scores_in_tiles(RowBlock rows, PackedDirections directions, double* scratch, double* out) {
  const Index height = (rows.count + kRows - 1) & -kRows;
  const Index stride = (directions.count + kLanes - 1) & -kLanes;
  for (Index first = 0; first < directions.width; first += kCentredWidth) {
    const Index depth = least(kCentredWidth, directions.width - first);
    for (Index i = 0; i < height; ++i) {
      const double* row = row_of(rows, i) + first;
      across(depth, [&]<class T>(T, Index j) {
        store(scratch + i * kCentredWidth + j,
              load<T>(row + j) - load<T>(directions.centre + first + j));
      });
    }
    const bool last = first + depth == directions.width;
    for (Index a = 0; a < stride; a += kStrip) {
      const Index own = least(kStrip, stride - a);
      const double* strip = directions.panel + a * directions.width + first * own;
      for (Index i = 0; i < height; i += kRows) {
        const bool fetches = a == 0 && i + kLanes <= (last ? rows.following : rows.count);
        const double* coming = !fetches ? scratch
                               : last   ? rows.x + (rows.count + i) * rows.stride
                                        : rows.x + i * rows.stride + first + depth;
        with_count<kStripVectors>(own / kLanes, [&](auto vectors) {
          score_tile<kRows, vectors.value>(scratch + i * kCentredWidth, strip, depth, coming,
                                           fetches ? rows.stride : 0, first > 0,
                                           out + i * stride + a, stride);
        });
      }
    }
  }
}

/// A lone row gets a tile of its own height, with the same operations in the same order.
void scores(RowBlock rows, PackedDirections directions, double* scratch, double* out) {
  (rows.count == 1 ? scores_in_tiles<1> : scores_in_tiles<kLanes>)(rows, directions, scratch, out);
}

/// Calls use(top, left, tile) with the residuals of each tile. Beyond the width they are zero.
template <int kRows, class Use>
OVERTONE_INLINE void for_residual_tiles(RowBlock rows, const double* scores, Index score_stride,
                                        PackedLoadings loadings, Use use) {
  for (Index left = 0; left < loadings.width; left += kStrip) {
    const Index own = least(kStrip, loadings.width - left);
    const double* strip = loadings.panel + left * loadings.count;
    for (Index top = 0; top < rows.count; top += kRows) {
      double padded[kRows][kStrip];
      const double* x[kRows];
      const double* factors[kRows];
      unrolled<kRows>([&](Index i) {
        x[i] = row_of(rows, top + i) + left;
        factors[i] = scores + least(top + i, rows.count - 1) * score_stride;
      });
      if (rows.following >= rows.count) {
        unrolled<kRows>([&](Index i) {
          unrolled<kStripVectors>([&](Index v) {
            __builtin_prefetch(x[i] + rows.count * rows.stride + v * kLanes, 0, 2);
          });
        });
      }
      for (Index i = 0; own < kStrip && i < kRows; ++i) {
        for (Index j = 0; j < kStrip; ++j) padded[i][j] = j < own ? x[i][j] : 0;
        x[i] = padded[i];
      }
      Lanes tile[kRows][kStripVectors];
      unrolled<kRows>([&](Index i) {
        unrolled<kStripVectors>([&](Index v) {
          tile[i][v] = load(x[i] + v * kLanes) - load(loadings.centre + left + v * kLanes);
        });
      });
      multiply_tile(
          loadings.count, [&](Index a, int i) { return factors[i][a]; },
          [&](Index a) { return strip + a * kStrip; }, tile);
      use(top, left, tile);
    }
  }
}

void residuals(RowBlock rows, const double* scores, Index score_stride, PackedLoadings loadings,
               double* out, Index stride, Index strip_stride) {
  for_residual_tiles<kLanes>(
      rows, scores, score_stride, loadings, [&](Index top, Index left, auto& tile) {
        double* corner = out + top * stride + left / kStrip * strip_stride;
        const Index height = least(kLanes, rows.count - top);
        const Index width = least(kStrip, loadings.width - left);
        const bool whole = height == kLanes && width == kStrip;
        double part[kLanes * kStrip];
        double* to = whole ? corner : part;
        const Index step = whole ? stride : kStrip;
        unrolled<kLanes>([&](Index i) {
          unrolled<kStripVectors>([&](Index v) { store(to + i * step + v * kLanes, tile[i][v]); });
        });
        for (Index i = 0; !whole && i < height; ++i) {
          __builtin_memcpy(corner + i * stride, part + i * kStrip, width * sizeof(double));
        }
      });
}

template <int kRows>
void squares_in_tiles(RowBlock rows, const double* scores, Index score_stride,
                      PackedLoadings loadings, double* out) {
  Lanes sums[kRows == 1 ? 1 : kMostBlockRows] = {};
  for_residual_tiles<kRows>(
      rows, scores, score_stride, loadings, [&](Index top, Index left, auto& tile) {
        unrolled<kRows>([&](Index i) {
          unrolled<kStripVectors>([&](Index v) {
            const Lanes scaled = tile[i][v] * load(loadings.scale + left + v * kLanes);
            sums[top + i] += scaled * scaled;
          });
        });
      });
  for (Index i = 0; i < rows.count; ++i) out[i] = total(sums[i]);
}

void residual_squares(RowBlock rows, const double* scores, Index score_stride,
                      PackedLoadings loadings, double* out) {
  (rows.count == 1 ? squares_in_tiles<1> : squares_in_tiles<kLanes>)(rows, scores, score_stride,
                                                                     loadings, out);
}

}  // namespace

const ProjectionKernels ProjectionKernels::OVERTONE_TABLE = {
    .scores = cpu::scores, .residuals = cpu::residuals, .residual_squares = cpu::residual_squares};

}  // namespace overtone::cpu
