#include "backend/webgpu/blas.h"
#include "core/parallel.h"
#include "core/real.h"

namespace overtone::webgpu {
namespace {

using blas::Array;

/// Enough groups to fill any GPU, and to end together.
constexpr Index kFillingGroups = 4096;
/// Of one lane's sum. Mesa's software adapter cuts longer loops short.
constexpr Index kLongestSum = 8192;

int flag(bool set) { return set ? 1 : 0; }

bool in_pairs(const Array& a) { return gpu().precision_of(a.type) == Precision::kPaired; }

bool lies_along_rows(const Array& a) {
  return a.rows == 1 || (a.cols > 1 && std::abs(a.col_stride) < std::abs(a.row_stride));
}

void add_parts(Commands& commands, const Array& parts, const BlasCall& call, Part part) {
  const Index count = call.c.rows * call.c.cols;
  commands.run(Kernel("finish", call.type())
                   .number("count", count)
                   .number("cols", call.c.cols)
                   .number("slices", parts.rows)
                   .number("part", static_cast<int>(part))
                   .number("keeps", flag(call.beta != 0))
                   .real("alpha", call.alpha)
                   .real("beta", call.beta)
                   .array("parts", parts)
                   .array("c", call.c),
               ceil_div(count, 32));
}

/// c = alpha a x + beta c, from one part of a. A strict part leaves out the diagonal.
void multiply_strips(Commands& commands, const BlasCall& call, const Array& x, bool strict) {
  const Array& a = call.a;
  const bool along = lies_along_rows(a);
  const Index tiles = ceil_div(a.rows, along ? 32 : 256);
  const Index wanted =
      std::clamp<Index>(a.cols * tiles / kFillingGroups, along ? 512 : 32, along ? 4096 : 256);
  const Index width = round_up(wanted, along ? 64 : 8);
  const Scratch parts(a.type, ceil_div(a.cols, width), a.rows);
  commands.run(Kernel("strips", a.type)
                   .option("Paired", flag(in_pairs(a)))
                   .option("AlongRows", flag(along))
                   .option("Lower", flag(call.part == Part::kLower))
                   .option("Upper", flag(call.part == Part::kUpper))
                   .number("rows", a.rows)
                   .number("depth", a.cols)
                   .number("width", width)
                   .number("strips", parts.rows)
                   .number("tiles", tiles)
                   .number("strict", flag(strict))
                   .array("a", a)
                   .array("b", x)
                   .array("parts", parts),
               tiles * parts.rows, 10 * real(a.rows * a.cols));
  add_parts(commands, parts, call, Part::kAll);
}

Kernel tile_kernel(const BlasCall& call, Index down, Index slice_depth) {
  const bool symmetric = call.routine == BlasRoutine::kSymm;
  // Pairs make long code, which is slow to compile.
  const bool paired = in_pairs(call.c);
  Kernel kernel("tiles", call.type());
  kernel.option("Paired", flag(paired))
      .option("Brief", flag(paired || adapter().software))
      .option("Symmetric", flag(symmetric))
      .number("rows", call.a.rows)
      .number("cols", call.c.cols)
      .number("depth", call.a.cols)
      .number("slice_depth", slice_depth)
      .number("down", down)
      .number("across", ceil_div(call.c.cols, kTileSide))
      .number("part", static_cast<int>(symmetric ? Part::kAll : call.part))
      .number("stored", static_cast<int>(symmetric ? call.part : Part::kAll))
      .number("a_along_depth", flag(lies_along_rows(call.a)))
      .number("b_along_depth", flag(lies_along_rows(call.b.transposed())))
      .number("keeps", flag(call.beta != 0))
      .real("alpha", call.alpha)
      .real("beta", call.beta)
      .array("a", call.a)
      .array("b", call.b)
      .array("c", call.c);
  return kernel;
}

Array reversed(Array a, bool columns_too) {
  a.data = a.block(a.rows - 1, 1, columns_too ? a.cols - 1 : 0, 1).data;
  a.row_stride = -a.row_stride;
  if (columns_too) a.col_stride = -a.col_stride;
  return a;
}

}  // namespace

void multiply_vector(Commands& commands, const BlasCall& call) {
  BlasCall own = call;
  Array x = call.routine == BlasRoutine::kTrmv ? call.c : call.b;
  Scratch packed;
  // Each group would read a whole sector of memory for each value.
  if (std::abs(x.row_stride) > 1 && call.a.rows > 256) {
    packed = Scratch(x.type, x.rows);
    map_entries(commands, {.routine = BlasRoutine::kCopy, .a = x, .c = packed});
    x = packed;
  }
  if (call.routine == BlasRoutine::kTrmv) own.beta = call.unit ? 1 : 0;
  multiply_strips(commands, own, x, call.unit);
  if (call.routine != BlasRoutine::kSymv) return;
  own.a = call.a.transposed();
  own.part = flipped(call.part);
  own.beta = 1;
  multiply_strips(commands, own, x, true);
}

void multiply_tiles(Commands& commands, const BlasCall& call) {
  const Index count = call.c.rows * call.c.cols;
  const Index depth = call.a.cols;
  const Index down = ceil_div(call.c.rows, kTileSide);
  const Index tiles = down * ceil_div(call.c.cols, kTileSide);
  const Index filling =
      std::min({depth / 256, kFillingGroups / 8 / tiles, most_bound_bytes() / 8 / count});
  const Index slice_depth =
      round_up(std::min(kLongestSum, ceil_div(depth, std::max<Index>(filling, 1))), 8);
  const Index slices = ceil_div(depth, slice_depth);
  const double work = real(tiles * kTileSide * kTileSide) * real(depth);
  if (slices == 1) return commands.run(tile_kernel(call, down, slice_depth), tiles, work);

  const Scratch parts(call.type(), slices * call.c.rows, call.c.cols);
  commands.run(
      tile_kernel({call.routine, call.a, call.b, parts, 1, 0, call.part}, down, slice_depth),
      tiles * slices, work);
  add_parts(commands, {parts.data, parts.type, parts.device, slices, count, count, 1}, call,
            call.routine == BlasRoutine::kSymm ? Part::kAll : call.part);
}

void multiply_bands(Commands& commands, const BlasCall& call, const Scratch& bands) {
  const Index down = bands.rows / 3;
  const Index tiles = down * ceil_div(call.c.cols, kTileSide);
  commands.run(tile_kernel(call, down, round_up(call.a.cols, 8))
                   .option("Bands")
                   .words("bands", "i32", bands.data, 4 * bands.rows),
               tiles, real(tiles * kTileSide * kTileSide) * real(call.a.cols));
}

// An upper triangle is a lower one, read from its end.
void use_triangle(Commands& commands, BlasCall call) {
  if (call.part == Part::kUpper) {
    call.a = reversed(call.a, true);
    call.c = reversed(call.c, false);
  }
  commands.run(Kernel("triangle", call.type(), kTileSide)
                   .option("Solves", flag(call.routine != BlasRoutine::kTrmm))
                   .number("order", call.a.rows)
                   .number("unit", flag(call.unit))
                   .real("alpha", call.alpha)
                   .array("a", call.a)
                   .array("c", call.c),
               call.c.cols, real(4 * kTileSide * call.a.rows) * real(call.c.cols));
}

}  // namespace overtone::webgpu
