#include "backend/cpu/simd/functions.h"
#include "backend/cpu/wavelet_kernels.h"

namespace overtone::cpu {
namespace {

#if OVERTONE_LANES == 8
#define OVERTONE_EVEN 0, 2, 4, 6, 8, 10, 12, 14
#define OVERTONE_ODD 1, 3, 5, 7, 9, 11, 13, 15
#define OVERTONE_FIRST_PAIRS 0, 8, 1, 9, 2, 10, 3, 11
#define OVERTONE_LAST_PAIRS 4, 12, 5, 13, 6, 14, 7, 15
#else
#define OVERTONE_EVEN 0, 2, 4, 6
#define OVERTONE_ODD 1, 3, 5, 7
#define OVERTONE_FIRST_PAIRS 0, 4, 1, 5
#define OVERTONE_LAST_PAIRS 2, 6, 3, 7
#endif

void analyse(FilterPair filters, Index count, const double* x, double* approximation,
             double* detail) {
  for (Index k = 0; k < count; k += kLanes) {
    Lanes sums[4] = {};
    for (Index t = 0; t < filters.length; t += 2) {
      const Lanes first = load(x + 2 * k + t);
      const Lanes second = load(x + 2 * k + t + kLanes);
      const Lanes even = OVERTONE_SHUFFLE(first, second, OVERTONE_EVEN);
      const Lanes odd = OVERTONE_SHUFFLE(first, second, OVERTONE_ODD);
      sums[0] += filters.low[t] * even;
      sums[1] += filters.low[t + 1] * odd;
      sums[2] += filters.high[t] * even;
      sums[3] += filters.high[t + 1] * odd;
    }
    store(approximation + k, sums[0] + sums[1]);
    store(detail + k, sums[2] + sums[3]);
  }
}

void synthesise(FilterPair filters, Index pairs, const double* approximation, const double* detail,
                double* out) {
  for (Index m = 0; m < pairs; m += kLanes) {
    Lanes sums[4] = {};
    for (Index t = filters.length - 2, s = m; t >= 0; t -= 2, ++s) {
      const Lanes smooth = load(approximation + s);
      const Lanes rough = load(detail + s);
      sums[0] += filters.low[t] * smooth;
      sums[1] += filters.high[t] * rough;
      sums[2] += filters.low[t + 1] * smooth;
      sums[3] += filters.high[t + 1] * rough;
    }
    const Lanes even = sums[0] + sums[1];
    const Lanes odd = sums[2] + sums[3];
    store(out + 2 * m, OVERTONE_SHUFFLE(even, odd, OVERTONE_FIRST_PAIRS));
    store(out + 2 * m + kLanes, OVERTONE_SHUFFLE(even, odd, OVERTONE_LAST_PAIRS));
  }
}

OVERTONE_INLINE Lanes magnitude(Lanes x) { return from_bits(bits_of(x) & (~0ULL >> 1)); }
OVERTONE_INLINE Lanes larger(Lanes a, Lanes b) { return a > b ? a : b; }
OVERTONE_INLINE Lanes smaller(Lanes a, Lanes b) { return a < b ? a : b; }

/// The values past the last whole vector, and then `filler`.
OVERTONE_INLINE Lanes last_values(Index count, const double* x, double filler) {
  const Index first = count & -kLanes;
  return make_lanes([&](int l) { return first + l < count ? x[first + l] : filler; });
}

void shrink(Index count, double threshold, double cut, double* x) {
  map_values(count, x, x, [&](Lanes value) {
    const Lanes kept = value - (value < 0 ? broadcast(-cut) : broadcast(cut));
    return magnitude(value) < threshold ? Lanes{} : kept;
  });
}

// Halves a range of bit patterns until just half of the values lie within it. Counting takes no
// branches, unlike the partitions of a quickselect.
double median_magnitude(Index count, const double* x) {
  constexpr double kInfinity = __builtin_inf();
  const Lanes last = magnitude(last_values(count, x, kInfinity));
  const auto each = [&](auto body) {
    for (Index j = 0; j + kLanes <= count; j += kLanes) body(magnitude(load(x + j)));
    body(last);
  };
  // The largest magnitude up to a bound, and the least above it.
  double below = 0;
  double above = 0;
  const auto find_around = [&](double bound) {
    Lanes under = {};
    Lanes over = broadcast(kInfinity);
    each([&](Lanes value) {
      under = larger(under, value <= bound ? value : Lanes{});
      over = smaller(over, value <= bound ? broadcast(kInfinity) : value);
    });
    below = 0;
    above = kInfinity;
    for (int l = 0; l < kLanes; ++l) {
      below = under[l] > below ? under[l] : below;
      above = over[l] < above ? over[l] : above;
    }
  };
  const Index half = (count + 1) / 2;
  find_around(__DBL_MAX__);
  auto high = __builtin_bit_cast(Index, below);
  Index low = 0;
  Index within = count;
  // The first trial is near the top, since a median is seldom far below the largest value.
  for (Index step = Index{1} << 54; low < high && within > half; step = (high - low + 1) / 2) {
    const Index middle = high - step > low ? high - step : low;
    const auto bound = __builtin_bit_cast(double, middle);
    LaneBits counts = {};
    each([&](Lanes value) { counts = value <= bound ? counts + 1 : counts; });
    Index found = 0;
    for (int l = 0; l < kLanes; ++l) found += static_cast<Index>(counts[l]);
    low = found < half ? middle + 1 : low;
    high = found < half ? high : middle;
    within = found < half ? within : found;
  }
  find_around(__builtin_bit_cast(double, high));
  return count % 2 == 1 || within > half ? below : (below + above) / 2;
}

double entropy(Index count, const double* x, double factor) {
  const auto term = [&](Lanes value) {
    const Lanes share = (factor * value) * (factor * value);
    return share * log(share > 0 ? share : broadcast(1));
  };
  Lanes sum = term(last_values(count, x, 0));
  for (Index j = 0; j + kLanes <= count; j += kLanes) sum += term(load(x + j));
  return -total(sum);
}

}  // namespace

const WaveletKernels WaveletKernels::OVERTONE_TABLE = {.analyse = cpu::analyse,
                                                       .synthesise = cpu::synthesise,
                                                       .shrink = cpu::shrink,
                                                       .median_magnitude = cpu::median_magnitude,
                                                       .entropy = cpu::entropy};

}  // namespace overtone::cpu
