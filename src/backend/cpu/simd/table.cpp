// Compiled once for each instruction set, with OVERTONE_TABLE, OVERTONE_SET and OVERTONE_LANES.

#include "backend/cpu/simd/functions.h"
#include "backend/cpu/simd/held_out.h"
#include "backend/cpu/simd/held_out_panels.h"
#include "backend/cpu/simd/narrow.h"
#include "backend/cpu/simd/panels.h"
#include "backend/cpu/simd/rows.h"
#include "backend/cpu/simd/symmetric.h"
#include "backend/cpu/simd/vectors.h"
#include "backend/pls_recursion.h"

namespace overtone::cpu {
namespace {

/// The lanes of one core, as a team for PlsRecursion.
struct LaneTeam {
  static double dot(int length, const double* a, const double* b) {
    return reduce(whole(length),
                  [&]<class T>(T, Index j) { return load<T>(a + j) * load<T>(b + j); });
  }
  static double weighted_squares(int length, const double* x, const double* weights) {
    return reduce(whole(length), [&]<class T>(T, Index j) {
      return load<T>(x + j) * load<T>(x + j) * load<T>(weights + j);
    });
  }
  static double largest(int length, const double* x) {
    double size = 0;
    for (int j = 0; j < length; ++j) size = fabs(x[j]) > size ? fabs(x[j]) : size;
    return size;
  }
  static void add(int length, double factor, const double* x, double* y) {
    cpu::add(whole(length), factor, x, y);
  }
  static void assign(int length, double factor, const double* x, double* y) {
    for (int j = 0; j < length; j += kLanes) store(y + j, factor * load(x + j));
  }
  static void project_out(int length, int count, const double* a, const double* b, int stride,
                          double* x, double* overlaps) {
    dots(length, count, a, stride, x, overlaps);
    take_out(length, count, b, stride, overlaps, x);
  }
  template <class Body>
  static void each(int count, Body body) {
    for (int j = 0; j < count; ++j) body(j);
  }
  template <class Action>
  static void once(Action action) {
    action();
  }

 private:
  /// Changes nothing, but lets the compiler drop the loops over leftover elements.
  static Index whole(int length) { return length & -kLanes; }
};

void begin_fit(const FitLayout& layout, const FitTask& task, double* memory, FitStatus& status,
               Moments moments) {
  PlsRecursion(LaneTeam{}, layout, task, memory, status).begin(moments);
}

void advance_fit(const FitLayout& layout, const FitTask& task, double* memory, FitStatus& status,
                 double score_squares) {
  PlsRecursion(LaneTeam{}, layout, task, memory, status).advance(score_squares);
}

}  // namespace

const Kernels Kernels::OVERTONE_TABLE = {.name = OVERTONE_SET,
                                         .lanes = kLanes,
                                         .dot = cpu::dot,
                                         .sum = cpu::sum,
                                         .squares_about = cpu::squares_about,
                                         .add = cpu::add,
                                         .shift_and_scale = cpu::shift_and_scale,
                                         .multiply = cpu::multiply,
                                         .exp = cpu::exponentials,
                                         .log = cpu::logarithms,
                                         .squared_distances = cpu::squared_distances,
                                         .dots = cpu::dots,
                                         .take_out = cpu::take_out,
                                         .pack_along_rows = cpu::pack_along_rows,
                                         .pack_across_rows = cpu::pack_across_rows,
                                         .cross_panels = cpu::cross_panels,
                                         .pack_row = cpu::pack_row,
                                         .accumulate = cpu::accumulate,
                                         .sweep = cpu::sweep,
                                         .gather_gram = cpu::gather_gram,
                                         .symmetric_product = cpu::symmetric_product,
                                         .symmetric_products = cpu::symmetric_products,
                                         .begin_fit = cpu::begin_fit,
                                         .advance_fit = cpu::advance_fit,
                                         .coefficient_paths = cpu::coefficient_paths,
                                         .test_rows = cpu::test_rows,
                                         .test_panels = cpu::test_panels,
                                         .fit_narrow = cpu::fit_narrow};

}  // namespace overtone::cpu
