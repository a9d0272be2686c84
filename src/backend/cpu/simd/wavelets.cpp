#include "backend/cpu/simd/fetch.h"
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

void haar(Index count, const double* x, double* out) {
  constexpr double kRootHalf = 0.7071067811865476;
  const Index pairs = (count + 1) / 2;
  Index k = 0;
  for (; 2 * (k + kLanes) <= count; k += kLanes) {
    fetch_input(x + 2 * k);
    fetch_input(x + 2 * k + kLanes);
    fetch_output(out + 2 * k);
    fetch_output(out + 2 * k + kLanes);
    const Lanes even = OVERTONE_SHUFFLE(load(x + 2 * k), load(x + 2 * k + kLanes), OVERTONE_EVEN);
    const Lanes odd = OVERTONE_SHUFFLE(load(x + 2 * k), load(x + 2 * k + kLanes), OVERTONE_ODD);
    store(out + k, (even + odd) * kRootHalf);
    store(out + pairs + k, (even - odd) * kRootHalf);
  }
  for (; k < pairs; ++k) {
    const double odd = x[2 * k + 1 < count ? 2 * k + 1 : 2 * k];
    out[k] = (x[2 * k] + odd) * kRootHalf;
    out[pairs + k] = (x[2 * k] - odd) * kRootHalf;
  }
}

OVERTONE_INLINE Lanes magnitude(Lanes x) { return from_bits(bits_of(x) & (~0ULL >> 1)); }

void shrink(Index count, double threshold, double cut, double* x) {
  map_values(count, x, x, [&](Lanes value) {
    const Lanes kept = value - (value < 0 ? broadcast(-cut) : broadcast(cut));
    return magnitude(value) < threshold ? Lanes{} : kept;
  });
}

double entropy(Index count, const double* x, double factor) {
  const auto term = [&](Lanes value) {
    const Lanes share = (factor * value) * (factor * value);
    return share * log(share > 0 ? share : broadcast(1));
  };
  const Index whole = count & -kLanes;
  Lanes sum = term(make_lanes([&](int l) { return whole + l < count ? x[whole + l] : 0; }));
  for (Index j = 0; j < whole; j += kLanes) sum += term(load(x + j));
  return -total(sum);
}

}  // namespace

const WaveletKernels WaveletKernels::OVERTONE_TABLE = {.analyse = cpu::analyse,
                                                       .synthesise = cpu::synthesise,
                                                       .haar = cpu::haar,
                                                       .shrink = cpu::shrink,

                                                       .entropy = cpu::entropy};

}  // namespace overtone::cpu
