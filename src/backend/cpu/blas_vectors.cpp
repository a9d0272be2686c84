#include <cmath>
#include <cstring>

#include "backend/cpu/blas_cuts.h"
#include "backend/cpu/dense.h"
#include "backend/cpu/openblas.h"
#include "backend/scalar/blas.h"

namespace overtone::cpu {
namespace {

constexpr Index kVectorPart = Index{1} << 16;

blas::Array stretch(const blas::Array& x, Index first, Index count) {
  if (x.rows == 0) return x;
  blas::Array part = x.block(first, count, 0, 1);
  if (count == 1) part.row_stride = 1;
  return part;
}

blas::Array ascending(blas::Array x) {
  if (x.row_stride > 0) return x;
  x.data = x.block(x.rows - 1, 1, 0, 1).data;
  x.row_stride = -x.row_stride;
  return x;
}

/// OpenBLAS's versions differ in what these cases give, and it has no iamax that runs backwards.
bool needs_plain_loops(const BlasCall& call) {
  if (call.routine == BlasRoutine::kScal) return call.alpha == 0;
  if (call.routine == BlasRoutine::kCscal) return call.alpha == 0 || call.beta == 0;
  return call.routine == BlasRoutine::kIamax &&
         (call.a.row_stride < 0 || std::isnan(call_openblas({BlasRoutine::kAsum, call.a})));
}

double run_stretch(const Context& context, BlasCall call) {
  if (needs_plain_loops(call)) return plain_blas(context, call).number;
  if (call.b.rows == 0 && call.c.rows == 0) call.a = ascending(call.a);
  if (call.a.rows == 0) call.c = ascending(call.c);
  return call_openblas(call);
}

double first_largest(const blas::Array& x, const Vector& places, Index length) {
  const auto size_at = [&](Index i) {
    return with_real(
        x.type, [&]<class T>(T) -> double { return std::abs(values_of<T>(x)[i * x.row_stride]); });
  };
  Index best = 0;
  for (Index part = 0; part < std::ssize(places) && !std::isnan(size_at(best)); ++part) {
    const Index own = part * length + static_cast<Index>(places[part]);
    if (!(size_at(own) <= size_at(best))) best = own;
  }
  return static_cast<double>(best);
}

template <class T>
void write_run(const BlasCall& call, const T* from, T* to, Index count) {
  const Index step = call.c.row_stride;
  if (call.routine == BlasRoutine::kRescale) {
    const T beta(call.beta);
    for (Index i = 0; i < count; ++i) to[i * step] = beta == 0 ? 0 : beta * to[i * step];
  } else if (step == 1 && call.a.row_stride == 1) {
    std::memcpy(to, from, count * sizeof(T));
  } else {
    for (Index i = 0; i < count; ++i)
      std::memcpy(to + i * step, from + i * call.a.row_stride, sizeof(T));
  }
}

}  // namespace

double vectors_in_parts(const Context& context, const BlasCall& call) {
  const Index count = std::max(call.a.rows, call.c.rows);
  // OpenBLAS finds the end of a vector in ints.
  const Index widest = std::max(
      {std::abs(call.a.row_stride), std::abs(call.b.row_stride), std::abs(call.c.row_stride)});
  const Index length = std::clamp<Index>((Index{1} << 29) / widest, 1, kVectorPart);
  Vector results(ceil_div(count, length));
  parallel_ranges(context, count, length, [&](Index first, Index last) {
    BlasCall part = call;
    for (blas::Array* x : {&part.a, &part.b, &part.c}) *x = stretch(*x, first, last - first);
    results[first / length] = run_stretch(context, part);
  });
  if (call.routine == BlasRoutine::kIamax) return first_largest(call.a, results, length);
  const bool squares = call.routine == BlasRoutine::kNrm2;
  long double sum = 0;
  for (const long double own : results) sum += squares ? own * own : own;
  return static_cast<double>(squares ? std::sqrt(sum) : sum);
}

void entries_in_parts(const Context& context, const BlasCall& given) {
  BlasCall call = given;
  if (call.routine == BlasRoutine::kRescale) call.a = call.c;
  if (call.c.cols > 1 &&
      (call.c.rows == 1 || std::abs(call.c.col_stride) < std::abs(call.c.row_stride))) {
    call.a = call.a.transposed();
    call.c = call.c.transposed();
    call.part = flipped(call.part);
  }
  const blas::Array &a = call.a, &c = call.c;
  // A change of layout goes by tiles that stay in cache.
  const bool across = c.cols > 1 && std::abs(a.col_stride) < std::abs(a.row_stride);
  const Index height = std::min(c.rows, across ? 64 : 4 * kVectorPart);
  for_tiles(
      context, c.cols, c.rows, ceil_div(across ? kVectorPart / 4 : 4 * kVectorPart, height), height,
      [&](Index left, Index cols, Index top, Index rows) {
        for (Index j = left; j < left + cols; ++j) {
          const Index first = call.part == Part::kLower ? std::max(top, j) : top;
          const Index last = call.part == Part::kUpper ? std::min(top + rows, j + 1) : top + rows;
          if (first >= last) continue;
          with_real(c.type, [&]<class T>(T) {
            write_run(call, values_of<T>(a) + first * a.row_stride + j * a.col_stride,
                      values_of<T>(c) + first * c.row_stride + j * c.col_stride, last - first);
          });
        }
      });
}

}  // namespace overtone::cpu
