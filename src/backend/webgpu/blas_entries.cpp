#include <bit>
#include <cmath>

#include "backend/webgpu/blas.h"
#include "core/parallel.h"
#include "core/real.h"

namespace overtone::webgpu {
namespace {

using blas::Array;

constexpr Index kEntriesOfGroup = 1024;

/// The two float32 words of each entry of a vector, as two columns.
Array halves_of(Array x) {
  x.type = ElementType::kFloat32;
  x.row_stride *= 2;
  x.cols = 2;
  x.col_stride = 1;
  return x;
}

const char* operation_of(const BlasCall& call) {
  switch (call.routine) {
    case BlasRoutine::kCopy:
      return "Copy";
    case BlasRoutine::kSwap:
      return "Swap";
    case BlasRoutine::kAxpy:
      return "Axpy";
    case BlasRoutine::kScal:
      return "Scale";
    case BlasRoutine::kRescale:
      return call.beta == 0 ? "Clear" : "Scale";
    default:
      return level_of(call.routine) == 1 ? "Rotate" : "Update";
  }
}

Index reducing_groups(Index count) {
  return std::min({ceil_div(count, 4 * kEntriesOfGroup), Index{2048}, most_bound_bytes() / 16});
}

struct Largest {
  double size;
  Index place;
};

Largest largest_of(Commands& commands, const Array& x) {
  const bool wide = x.type == ElementType::kFloat64;
  const Index groups = reducing_groups(x.rows);
  const Scratch parts(ElementType::kUint64, groups, 2);
  commands.run(Kernel("largest", ElementType::kFloat32)
                   .option("Wide", wide ? 1 : 0)
                   .number("count", x.rows)
                   .number("groups", groups)
                   .array("a", wide ? halves_of(x) : x)
                   .words("parts", "vec4u", parts.data, 16 * groups),
               groups);
  const auto [bits, place] =
      std::ranges::min(commands.download<std::array<Size, 2>>(parts), {},
                       [](const auto& own) { return std::pair(~own[0], own[1]); });
  return {wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<Word>(bits)),
          static_cast<Index>(place)};
}

double sum_of(Commands& commands, const BlasCall& call, double scale) {
  const Index groups = reducing_groups(call.a.rows);
  const Scratch parts(call.type(), groups);
  Kernel kernel("sums", call.type());
  kernel.option("Team", 256)
      .option("Eighth", 32)
      .number("count", call.a.rows)
      .number("groups", groups)
      .array("a", call.a)
      .array("parts", parts);
  if (call.routine == BlasRoutine::kDot) kernel.option("Dot").array("b", call.b);
  if (call.routine == BlasRoutine::kNrm2) kernel.option("Squares").real("alpha", scale);
  commands.run(kernel, groups);
  return with_real(call.type(), [&]<class T>(T) {
    double sum = 0;
    for (const T part : commands.download<T>(parts)) sum += part;
    return sum;
  });
}

}  // namespace

void map_entries(Commands& commands, BlasCall call) {
  if (call.routine == BlasRoutine::kCscal) {
    const Array parts = halves_of(call.c);
    call = {.routine = BlasRoutine::kRot,
            .a = parts.block(0, parts.rows, 0, 1),
            .c = parts.block(0, parts.rows, 1, 1),
            .h = {call.alpha, -call.beta, call.beta, call.alpha}};
  }
  const bool updates = level_of(call.routine) == 2;
  if (call.routine == BlasRoutine::kSyr) call.b = call.a;
  if (call.c.cols > 1 &&
      (call.c.rows == 1 || std::abs(call.c.col_stride) < std::abs(call.c.row_stride))) {
    call.c = call.c.transposed();
    call.part = flipped(call.part);
    if (updates) std::swap(call.a, call.b);
    if (!updates && call.a.rows > 0) call.a = call.a.transposed();
  }
  const Index count = call.c.rows * call.c.cols;
  const std::string_view operation = operation_of(call);
  Kernel kernel("entries", call.type());
  kernel.option(operation.data()).option("Vector", call.c.cols == 1 ? 1 : 0);
  kernel.number("count", count)
      .number("rows", call.c.rows)
      .number("part", static_cast<int>(call.part));
  kernel.real("alpha", call.routine == BlasRoutine::kRescale ? call.beta : call.alpha)
      .array("c", call.c);
  if (call.a.rows > 0) kernel.array("a", call.a);
  if (updates)
    kernel.array("b", call.b).number("twice", call.routine == BlasRoutine::kSyr2 ? 1 : 0);
  for (int k = 0; k < 4 && operation == "Rotate"; ++k) kernel.real(text("h", k), call.h.at(k));
  commands.run(kernel, ceil_div(count, kEntriesOfGroup), 10 * real(count));
}

void weigh_rows(Commands& commands, const Array& a, const Array& weights, const Array& c) {
  const Index count = c.rows * c.cols;
  commands.run(Kernel("entries", c.type)
                   .option("Weigh")
                   .number("count", count)
                   .number("rows", c.cols)
                   .number("part", 0)
                   .array("a", a.transposed())
                   .array("b", weights)
                   .array("c", c.transposed()),
               ceil_div(count, kEntriesOfGroup), 10 * real(count));
}

double reduce_vector(Commands& commands, const BlasCall& call) {
  if (call.routine == BlasRoutine::kAsum || call.routine == BlasRoutine::kDot)
    return sum_of(commands, call, 1);
  const Largest largest = largest_of(commands, call.a);
  if (call.routine == BlasRoutine::kIamax) return real(largest.place);
  if (call.a.rows == 1 || largest.size == 0 || !std::isfinite(largest.size)) return largest.size;
  if (gpu().precision_of(call.type()) == Precision::kPaired &&
      std::abs(std::ilogb(largest.size)) > 70)
    throw Lacking(kNoRange);
  // A power of two brings the squares within range.
  const int reach = gpu().precision_of(call.type()) == Precision::kNative ? 1000 : 120;
  const double scale = std::ldexp(1.0, -std::clamp(std::ilogb(largest.size), -reach, reach));
  return std::sqrt(sum_of(commands, call, scale)) / scale;
}

}  // namespace overtone::webgpu
