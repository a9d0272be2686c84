#include "backend/cpu/screen_kernels.h"
#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

#ifdef __AVX2__
constexpr Index kFloats = Index{2} * kLanes;
#else
constexpr Index kFloats = 4;
#endif
using Floats = float __attribute__((vector_size(kFloats * sizeof(float))));
constexpr Index kColumns = 2 * kFloats;
constexpr int kTileRows = kLanes;

OVERTONE_INLINE Floats floats_at(const float* from) {
  Floats value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

OVERTONE_INLINE void put(float* to, Floats value) { __builtin_memcpy(to, &value, sizeof value); }

OVERTONE_INLINE Floats least(Floats a, Floats b) { return a < b ? a : b; }

/// A bit for each lane in which a <= b.
OVERTONE_INLINE unsigned lanes_at_most(Floats a, Floats b) {
#if defined(__AVX512F__)
  constexpr int kLessOrEqual = 18;
  constexpr int kCurrentRounding = 4;
  return __builtin_ia32_cmpps512_mask(a, b, kLessOrEqual, 0xffff, kCurrentRounding);
#elif defined(__AVX2__)
  return __builtin_ia32_movmskps256(reinterpret_cast<Floats>(a <= b));
#elif defined(__SSE2__)
  return __builtin_ia32_movmskps(reinterpret_cast<Floats>(a <= b));
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kFloats; ++lane) bits |= a[lane] <= b[lane] ? 1U << lane : 0;
  return bits;
#endif
}

template <int kRows>
void bound_tiles(const float* const* rows, const float* starts, Index depth, const float* panel,
                 Index strips, float* out, Index stride) {
  const float* own[kRows];
  unrolled<kRows>([&](int i) { own[i] = rows[i]; });
  for (Index s = 0; s < strips; ++s, out += kColumns) {
    Floats left[kRows];
    Floats right[kRows];
    unrolled<kRows>([&](int i) {
      left[i] = starts[i] + floats_at(panel);
      right[i] = starts[i] + floats_at(panel + kFloats);
    });
    panel += kColumns;
#pragma GCC unroll 2
    for (Index d = 0; d < depth; ++d, panel += kColumns) {
      const Floats first = floats_at(panel);
      const Floats second = floats_at(panel + kFloats);
      unrolled<kRows>([&](int i) {
        left[i] += own[i][d] * first;
        right[i] += own[i][d] * second;
      });
    }
    unrolled<kRows>([&](int i) {
      put(out + i * stride, left[i]);
      put(out + i * stride + kFloats, right[i]);
    });
  }
}

void bounds(const float* const* rows, const float* starts, Index count, Index depth,
            const float* panel, Index strips, float* out, Index stride) {
  constexpr Index kCachedFloats = Index{1} << 16;
  const Index strip_size = (depth + 1) * kColumns;
  const Index cached = 1 + kCachedFloats / strip_size;
  for (Index s = 0; s < strips; s += cached, panel += cached * strip_size) {
    const Index part = strips - s < cached ? strips - s : cached;
    float* corner = out + s * kColumns;
    Index i = 0;
    for (; i + kTileRows <= count; i += kTileRows) {
      bound_tiles<kTileRows>(rows + i, starts + i, depth, panel, part, corner + i * stride, stride);
    }
    for (; i < count; ++i) {
      bound_tiles<1>(rows + i, starts + i, depth, panel, part, corner + i * stride, stride);
    }
  }
}

/// passing(j) has a bit for each lane from j on that is to be listed.
template <class Passing>
OVERTONE_INLINE Index list_places(Index count, int* places, Passing passing) {
  Index found = 0;
  for (Index j = 0; j < count; j += kColumns) {
    for (unsigned bits = passing(j) | passing(j + kFloats) << kFloats; bits != 0;
         bits &= bits - 1) {
      const Index place = j + __builtin_ctz(bits);
      if (place < count) places[found++] = static_cast<int>(place);
    }
  }
  return found;
}

Index at_most(const float* values, Index count, float limit, int* places) {
  return list_places(count, places, [&](Index j) {
    return lanes_at_most(floats_at(values + j), limit + Floats{});
  });
}

Index at_most_keyed(const float* values, Index count, const KeyedLimit& limit, int* places) {
  const KeyedLimit own = limit;
  return list_places(count, places, [&](Index j) {
    const Floats step = floats_at(own.keys + j) - own.key;
    const Floats room = own.reach - least(-least(step, -step), 1.0F + Floats{});
    return lanes_at_most(floats_at(values + j), room * room * own.factor) &
           ~lanes_at_most(room, Floats{});
  });
}

void group_minima(const float* values, Index groups, Index each, float* out) {
  for (Index g = 0; g < groups; g += kColumns) {
    Floats left = floats_at(values + g);
    Floats right = floats_at(values + g + kFloats);
    for (Index t = 1; t < each; ++t) {
      left = least(left, floats_at(values + t * groups + g));
      right = least(right, floats_at(values + t * groups + g + kFloats));
    }
    put(out + g, left);
    put(out + g + kFloats, right);
  }
}

}  // namespace

const ScreenKernels ScreenKernels::OVERTONE_TABLE = {.strip = kColumns,
                                                     .bounds = cpu::bounds,
                                                     .at_most = cpu::at_most,
                                                     .at_most_keyed = cpu::at_most_keyed,
                                                     .group_minima = cpu::group_minima};

}  // namespace overtone::cpu
