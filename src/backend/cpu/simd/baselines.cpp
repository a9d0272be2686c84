#include "backend/cpu/simd/beads.h"
#include "backend/cpu/simd/whittaker.h"

namespace overtone::cpu {
namespace {

void cap(Index count, double level, double* x) {
  across(count, [&]<class T>(T, Index j) { store(x + j, lesser(load<T>(x + j), level - T{})); });
}

void clip_peaks(Index count, Index gap, const double* x, double* out) {
  across(count, [&]<class T>(T, Index j) {
    store(out + j, lesser(load<T>(x + j), 0.5 * (load<T>(x + j - gap) + load<T>(x + j + gap))));
  });
}

// Both moving windows double in width with each pass. That takes more operations than a queue or a
// running sum, but they fill the vectors and leave no rounding error to build up.

void moving_minimum(Index count, Index window, double* x) {
  for (Index covered = 1; covered < window;) {
    const Index shift = lesser(covered, window - covered);
    covered += shift;
    across(count + window - covered, [&]<class T>(T, Index j) {
      store(x + j, lesser(load<T>(x + j), load<T>(x + j + shift)));
    });
  }
}

void moving_sum(Index count, Index window, double* x, double* out) {
  across(count, [&]<class T>(T zero, Index j) { store(out + j, zero); });
  for (Index covered = 1; covered <= window; covered *= 2) {
    if ((window & covered) != 0) {
      const double* const part = x + (window & (covered - 1));
      across(count,
             [&]<class T>(T, Index j) { store(out + j, load<T>(out + j) + load<T>(part + j)); });
    }
    if (2 * covered > window) break;
    across(count + window - 2 * covered,
           [&]<class T>(T, Index j) { store(x + j, load<T>(x + j) + load<T>(x + j + covered)); });
  }
}

}  // namespace

const BaselineKernels BaselineKernels::OVERTONE_TABLE = {.lanes = kLanes,
                                                         .reweight = cpu::reweight,
                                                         .smooth = cpu::smooth,
                                                         .improve_beads = cpu::improve_beads,
                                                         .cap = cpu::cap,
                                                         .clip_peaks = cpu::clip_peaks,
                                                         .moving_minimum = cpu::moving_minimum,
                                                         .moving_sum = cpu::moving_sum};

}  // namespace overtone::cpu
