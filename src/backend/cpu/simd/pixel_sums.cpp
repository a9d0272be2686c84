// The sums that a linear model needs of each pixel, in one pass over the cube as it lies.

#include "backend/cpu/pixel_kernels.h"
#include "backend/cpu/simd/widened.h"

namespace overtone::cpu {
namespace {

/// Of one pixel in each lane, or of one pixel's bands across the lanes.
template <class V>
struct RunningSums {
  V raw{};
  V scaled{};
  V sum{};
  V squares{};
  /// Not zero if a value is saturated or missing.
  decltype(V{} < V{}) odd{};

  template <class Weight>
  OVERTONE_INLINE void add(V value, V origin, Weight for_raw, Weight for_scaled,
                           const PixelLimits& limits) {
    const V gap = value - origin;
    raw += for_raw * value;
    scaled += for_scaled * gap;
    sum += gap;
    squares += gap * gap;
    odd |= (value >= limits.high) | (value == limits.no_data);
  }
};

template <class T>
PixelSums along_bands(const PixelRun& run, const T* pixel) {
  const T* values = pixel + run.bands[0] * run.band_stride;
  const auto origin = static_cast<double>(values[0]);
  const PixelLimits limits = run.limits;
  RunningSums<Lanes> even;
  RunningSums<Lanes> other;
  Index j = 0;
  for (; j + Index{2} * kLanes <= run.width; j += Index{2} * kLanes) {
    __builtin_prefetch(reinterpret_cast<const char*>(values + j) + 2048);
    even.add(widened(values + j), origin - Lanes{}, load(run.raw + j), load(run.scaled + j),
             limits);
    const Index k = j + kLanes;
    other.add(widened(values + k), origin - Lanes{}, load(run.raw + k), load(run.scaled + k),
              limits);
  }
  RunningSums<double> all{total(even.raw + other.raw), total(even.scaled + other.scaled),
                          total(even.sum + other.sum), total(even.squares + other.squares)};
  for (int l = 0; l < kLanes; ++l) all.odd |= (even.odd[l] | other.odd[l]) != 0;
  for (; j < run.width; ++j)
    all.add(static_cast<double>(values[j]), origin, run.raw[j], run.scaled[j], limits);
  return {all.raw, all.scaled, all.sum, all.odd ? 0 : all.squares};
}

/// A few bands at a time, so that each is read in a long stretch. It needs a vector of pixels.
template <class T>
void across_pixels(const PixelRun& run, const T* first, PixelSums* out) {
  constexpr Index kBands = 8;
  RunningSums<Lanes> sums[kMostRunPixels / kLanes];
  const Index vectors = (run.count + kLanes - 1) / kLanes;
  const PixelLimits limits = run.limits;
  const T* origins = first + run.bands[0] * run.band_stride;
  const auto start = [&](Index v) { return lesser(v * kLanes, run.count - kLanes); };
  for (Index top = 0; top < run.width; top += kBands) {
    const Index last = lesser(top + kBands, run.width);
    for (Index v = 0; v < vectors; ++v) {
      RunningSums<Lanes> own = sums[v];
      const Lanes origin = widened(origins + start(v));
      for (Index j = top; j < last; ++j) {
        const T* values = first + run.bands[j] * run.band_stride + start(v);
        __builtin_prefetch(values + kBands * run.band_stride);
        own.add(widened(values), origin, run.raw[j], run.scaled[j], limits);
      }
      sums[v] = own;
    }
  }
  for (Index v = 0; v < vectors; ++v) {
    const RunningSums<Lanes>& own = sums[v];
    for (int l = 0; l < kLanes; ++l)
      out[start(v) + l] = {own.raw[l], own.scaled[l], own.sum[l],
                           own.odd[l] != 0 ? 0 : own.squares[l]};
  }
}

void sum_pixels(const PixelRun& run, PixelSums* out) {
  with_element(run.type, [&]<class T>(T) {
    const auto* first = static_cast<const T*>(run.first);
    if (run.pixel_stride == 1) return across_pixels(run, first, out);
    for (Index i = 0; i < run.count; ++i) out[i] = along_bands(run, first + i * run.pixel_stride);
  });
}

}  // namespace

const PixelSumKernels PixelSumKernels::OVERTONE_TABLE = {sum_pixels};

}  // namespace overtone::cpu
