#include "backend/cpu/random_kernels.h"
#include "backend/cpu/simd/functions.h"

namespace overtone::cpu {
namespace {

constexpr Index kHalfBlock = kRandomBlock / 2;
constexpr std::uint64_t kLowHalf = 0xffffffff;

/// Of the lanes' low halves. Compilers do not find this instruction.
OVERTONE_INLINE LaneBits wide_product(LaneBits a, LaneBits b) {
#ifdef __AVX2__
  LaneBits product;
  asm("vpmuludq %2, %1, %0" : "=v"(product) : "v"(a), "v"(b));
  return product;
#else
  return LaneBits{(a[0] & kLowHalf) * b[0], (a[1] & kLowHalf) * b[1], (a[2] & kLowHalf) * b[2],
                  (a[3] & kLowHalf) * b[3]};
#endif
}

OVERTONE_INLINE Lanes unit_interval(LaneBits high, LaneBits low) {
  return from_bits((((high << 32) | (low & kLowHalf)) >> 12) | bits_of(broadcast(1))) - 1;
}

/// Where the first value of this counter goes.
OVERTONE_INLINE Index place_of(Index counter) { return 2 * counter - counter % kHalfBlock; }

/// Calls body.operator()<n>(first) for n vectors of counters at a time, whose long chains of
/// dependent steps then run side by side.
template <int kTogether, class Body>
OVERTONE_INLINE void across_counters(Index count, Body body) {
  const Index counters = (count + kRandomBlock - 1) / kRandomBlock * kHalfBlock;
  constexpr Index kStep = Index{kTogether} * kLanes;
  Index first = 0;
  for (; first + kStep <= counters; first += kStep) body.template operator()<kTogether>(first);
  for (; first < counters; first += kLanes) body.template operator()<1>(first);
}

void uniforms(Index count, std::uint64_t key, std::uint64_t stream, double* out, Upcoming next) {
  constexpr int kRounds = 10;
  LaneBits keys[kRounds][2];
  for (std::uint64_t round = 0; round < kRounds; ++round) {
    keys[round][0] = LaneBits{} + (key + round * 0x9E3779B9);
    keys[round][1] = LaneBits{} + ((key >> 32) + round * 0xBB67AE85);
  }
  LaneBits lane = {};
  for (int l = 0; l < kLanes; ++l) lane[l] = l;

  // A word is the low half of its lane. What collects in the high half is never read.
  across_counters<kLanes / 2>(count, [&]<int kTogether>(Index first) {
    LaneBits words[kTogether][4];
    unrolled<kTogether>([&](Index v) {
      words[v][0] = lane + static_cast<std::uint64_t>(first + v * kLanes);
      words[v][1] = LaneBits{};
      words[v][2] = LaneBits{} + stream;
      words[v][3] = LaneBits{} + (stream >> 32);
    });
    for (Index round = 0; round < kRounds; ++round) {
      // One cache line at a time: a burst of fetches would stall the rounds.
      if (round < kTogether * kLanes / 4) next.fetch(2 * first + 8 * round);
      unrolled<kTogether>([&](int v) {
        const LaneBits a = wide_product(words[v][0], LaneBits{} + 0xD2511F53);
        const LaneBits b = wide_product(words[v][2], LaneBits{} + 0xCD9E8D57);
        words[v][0] = (b >> 32) ^ words[v][1] ^ keys[round][0];
        words[v][1] = b;
        words[v][2] = (a >> 32) ^ words[v][3] ^ keys[round][1];
        words[v][3] = a;
      });
    }
    unrolled<kTogether>([&](Index v) {
      double* place = out + place_of(first + v * kLanes);
      store(place, unit_interval(words[v][0], words[v][1]));
      store(place + kHalfBlock, unit_interval(words[v][2], words[v][3]));
    });
  });
}

struct Direction {
  Lanes cosine;
  Lanes sine;
};

/// Of the angle 2 pi (turn - 1/2): Taylor's series for a quarter of it, doubled twice.
OVERTONE_INLINE Direction direction(Lanes turn) {
  const Lanes angle = (turn - 0.5) * 0x1.921fb54442d18p0;
  const Lanes square = angle * angle;
  constexpr double kOdd[] = {-1 / 1307674368000.0, 1 / 6227020800.0, -1 / 39916800.0, 1 / 362880.0,
                             -1 / 5040.0,          1 / 120.0,        -1 / 6.0,        1};
  constexpr double kEven[] = {-1 / 87178291200.0, 1 / 479001600.0, -1 / 3628800.0, 1 / 40320.0,
                              -1 / 720.0,         1 / 24.0,        -1 / 2.0,       1};
  Direction d{broadcast(kEven[0]), broadcast(kOdd[0])};
  unrolled<7>([&](int k) {
    d = {d.cosine * square + kEven[k + 1], d.sine * square + kOdd[k + 1]};
  });
  d.sine *= angle;
  unrolled<2>([&](int) {
    const Lanes twice = d.sine + d.sine;
    d = {1 - twice * d.sine, twice * d.cosine};
  });
  return d;
}

void normals(Index count, std::uint64_t key, std::uint64_t stream, double* out, Upcoming next) {
  uniforms(count, key, stream, out, next);
  // Two short loops keep more work in flight than one long one.
  across_counters<1>(count, [&]<int>(Index first) {
    double* place = out + place_of(first);
    store(place, -2 * log(1 - load(place)));
  });
  across_counters<1>(count, [&]<int>(Index first) {
    double* place = out + place_of(first);
    double roots[kLanes];
    for (int l = 0; l < kLanes; ++l) roots[l] = __builtin_sqrt(place[l]);
    const Direction d = direction(load(place + kHalfBlock));
    store(place, load(roots) * d.cosine);
    store(place + kHalfBlock, load(roots) * d.sine);
  });
}

}  // namespace

const RandomKernels RandomKernels::OVERTONE_TABLE = {.uniforms = cpu::uniforms,
                                                     .normals = cpu::normals};

}  // namespace overtone::cpu
