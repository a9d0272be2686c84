// Plain loops, which the compiler can vectorise only with more than the baseline instructions.

#include "backend/cpu/range_kernels.h"

namespace overtone::cpu {
namespace {

Index within(double value, double low, double high) {
  return static_cast<Index>(value >= low) & static_cast<Index>(value <= high);
}

Index count_within(Index count, const double* x, double low, double high) {
  Index found = 0;
  for (Index i = 0; i < count; ++i) found += within(x[i], low, high);
  return found;
}

void keep_within(Index count, const double* x, double low, double high, Index* flags) {
  for (Index i = 0; i < count; ++i) flags[i] &= within(x[i], low, high);
}

}  // namespace

const RangeKernels RangeKernels::OVERTONE_TABLE = {cpu::count_within, cpu::keep_within};

}  // namespace overtone::cpu
