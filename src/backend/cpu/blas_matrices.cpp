#include "backend/cpu/blas_cuts.h"
#include "backend/cpu/dense.h"
#include "backend/cpu/openblas.h"

namespace overtone::cpu {
namespace {

using blas::Array;

Array rows_of(const Array& a, Index top, Index rows) { return a.block(top, rows, 0, a.cols); }
Array cols_of(const Array& a, Index left, Index cols) { return a.block(0, a.rows, left, cols); }

/// Larger tiles repack less, and smaller ones give more threads a share.
Index tile_side(const Array& c) { return c.rows * c.cols <= 2048 * 2048L ? 256 : 512; }

/// Rows that repay a thread, and whose pieces of a column are long enough to stream.
Index band_height(const Array& a) {
  return std::max<Index>(column_major(a) ? 512 : 64, ceil_div(Index{1} << 18, a.cols));
}

/// Dense room for a copy of an array.
class Spare {
 public:
  explicit Spare(const Array& like)
      : values_(like.rows * like.cols),
        array_(packed_like(like, true, values_.data(), Device::kCpu)) {}
  const Array& array() const { return array_; }

 private:
  Storage values_;
  Array array_;
};

void copy_entries(const Context& context, const Array& from, const Array& to,
                  Part part = Part::kAll) {
  entries_in_parts(context, {.routine = BlasRoutine::kCopy, .a = from, .c = to, .part = part});
}

void gemv_by_bands(const Context& context, const BlasCall& call) {
  parallel_ranges(context, call.c.rows, band_height(call.a), [&](Index top, Index bottom) {
    call_openblas({call.routine, rows_of(call.a, top, bottom - top), call.b,
                   rows_of(call.c, top, bottom - top), call.alpha, call.beta});
  });
}

void trmv_by_bands(const Context& context, const BlasCall& call) {
  const Spare x(call.c);
  copy_entries(context, call.c, x.array());
  const Index n = call.c.rows;
  parallel_ranges(context, n, band_height(call.a), [&](Index top, Index bottom) {
    BlasCall corner = call;
    corner.a = call.a.block(top, bottom - top, top, bottom - top);
    corner.c = rows_of(call.c, top, bottom - top);
    call_openblas(corner);
    const Index left = call.part == Part::kLower ? 0 : bottom;
    const Index cols = call.part == Part::kLower ? top : n - bottom;
    if (cols == 0) return;
    call_openblas({BlasRoutine::kGemv, call.a.block(top, bottom - top, left, cols),
                   rows_of(x.array(), left, cols), corner.c, 1, 1});
  });
}

/// The columns of c do not depend on one another.
void by_columns(const Context& context, const BlasCall& call) {
  parallel_ranges(context, call.c.cols, tile_side(call.c) / 2, [&](Index left, Index right) {
    BlasCall own = call;
    if (call.routine == BlasRoutine::kSymm) own.b = cols_of(call.b, left, right - left);
    own.c = cols_of(call.c, left, right - left);
    call_openblas(own);
  });
}

/// c = alpha u v' + beta c
void add_product(const BlasCall& call, const Array& u, const Array& v, double beta,
                 const Array& c) {
  const bool vectors = level_of(call.routine) == 2;
  call_openblas({vectors ? BlasRoutine::kGer : BlasRoutine::kGemm, u, vectors ? v : v.transposed(),
                 c, call.alpha, beta});
}

/// Every routine that adds a b', or a b' + b a', to all of c or to a triangle.
void by_tiles(const Context& context, const BlasCall& call) {
  const BlasRoutine routine = call.routine;
  const bool general = routine == BlasRoutine::kGemm || routine == BlasRoutine::kGemmtr;
  const Array b = general ? call.b.transposed() : call.b.rows > 0 ? call.b : call.a;
  const Index side = level_of(routine) == 2 ? 512 : tile_side(call.c);
  for_tiles(context, call.c.rows, call.c.cols, side, side,
            [&](Index top, Index rows, Index left, Index cols) {
              if (!lies_in(call.part, top, left)) return;
              BlasCall own = call;
              own.a = rows_of(call.a, top, rows);
              own.b = rows_of(b, left, cols);
              own.c = call.c.block(top, rows, left, cols);
              if (call.part == Part::kAll || top != left) {
                add_product(call, own.a, own.b, call.beta, own.c);
                if (routine == BlasRoutine::kSyr2 || routine == BlasRoutine::kSyr2k)
                  add_product(call, rows_of(b, top, rows), rows_of(call.a, left, cols), 1, own.c);
              } else if (routine != BlasRoutine::kGemmtr) {
                call_openblas(own);
              } else {
                // Older OpenBLAS has no gemmtr, and newer runs it a column at a time.
                const Spare square(own.c);
                entries_in_parts(context, {.routine = BlasRoutine::kRescale, .c = square.array()});
                copy_entries(context, own.c, square.array(), call.part);
                add_product(call, own.a, own.b, call.beta, square.array());
                copy_entries(context, square.array(), own.c, call.part);
              }
            });
}

void with_dense_vectors(const Context& context, const BlasCall& call) {
  switch (call.routine) {
    case BlasRoutine::kGemv:
      return gemv_by_bands(context, call);
    case BlasRoutine::kTrmv:
      return trmv_by_bands(context, call);
    case BlasRoutine::kSymv:
    case BlasRoutine::kTrsv:
      call_openblas(call);
      return;
    case BlasRoutine::kSymm:
    case BlasRoutine::kTrmm:
    case BlasRoutine::kTrsm:
      return by_columns(context, call);
    default:
      return by_tiles(context, call);
  }
}

}  // namespace

// Each part would gather a strided vector again, and a stride may not fit an int.
void matrices_in_parts(const Context& context, const BlasCall& call) {
  BlasCall dense = call;
  std::vector<Spare> spares;
  spares.reserve(2);
  const bool updates = call.routine >= BlasRoutine::kGer;
  for (Array* x : {&dense.b, updates ? &dense.a : &dense.c}) {
    if (level_of(call.routine) == 3 || x->row_stride == 1) continue;
    copy_entries(context, *x, spares.emplace_back(*x).array());
    *x = spares.back().array();
  }
  with_dense_vectors(context, dense);
  if (dense.c.data != call.c.data) copy_entries(context, dense.c, call.c);
}

}  // namespace overtone::cpu
