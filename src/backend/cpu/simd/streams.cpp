#include "backend/cpu/simd/functions.h"
#include "backend/cpu/stream_kernels.h"

namespace overtone::cpu {
namespace {

/// Compares bit patterns, in which NaN lies above every number.
bool within(Index count, const double* x, double limit) {
  constexpr std::uint64_t kMagnitude = ~std::uint64_t{0} >> 1;
  const auto most = __builtin_bit_cast(std::uint64_t, limit);
  std::uint64_t margins = 0;
  for (Index j = 0; j < count; ++j) margins |= most - (load<std::uint64_t>(x + j) & kMagnitude);
  return margins <= kMagnitude;
}

}  // namespace

const StreamKernels StreamKernels::OVERTONE_TABLE = {.within = cpu::within};

}  // namespace overtone::cpu
