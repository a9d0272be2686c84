// Plain loops, which the compiler can vectorise only with more than the baseline instructions.

#include "backend/cpu/pixel_kernels.h"

namespace overtone::cpu {
namespace {

bool widen_pixel(ElementType type, const void* values, Index count, PixelLimits limits,
                 double* __restrict__ out) {
  Index usable = 0;
  with_element(type, [&]<class T>(T) {
    const auto* own = static_cast<const T*>(values);
    Index found = 0;
    for (Index j = 0; j < count; ++j) {
      const auto value = static_cast<double>(own[j]);
      out[j] = value;
      found += static_cast<Index>(value > limits.low) & static_cast<Index>(value < limits.high) &
               static_cast<Index>(value != limits.no_data);
    }
    usable = found;
  });
  return usable == count;
}

void correct_pixel(Index count, const double* dark, const double* gain, double* __restrict__ x) {
  for (Index j = 0; j < count; ++j) x[j] = (x[j] - dark[j]) * gain[j];
}

}  // namespace

const PixelKernels PixelKernels::OVERTONE_TABLE = {widen_pixel, correct_pixel};

}  // namespace overtone::cpu
