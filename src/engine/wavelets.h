#pragma once

// The discrete wavelet transform of each spectrum (Mallat 1989), with PyWavelets' phase and signs.

#include <functional>

#include "engine/streams.h"

namespace overtone {

namespace cpu {
struct WaveletKernels;
}

enum class Extension { kPeriodization, kSymmetric, kZero };

/// floor(log2(channels / (taps - 1))), or zero.
Index deepest_level(Index channels, Index taps);

/// Its bands run from the coarsest to the finest: A_L, D_L, ..., D_1.
class WaveletTransform {
 public:
  WaveletTransform() = default;
  WaveletTransform(Span scaling_filter, Index channels, Index levels, Extension extension);

  Index levels() const { return std::ssize(sizes_) - 1; }
  Indices band_sizes() const;
  /// Turns weights on the coefficients of all bands into weights on the channels.
  Vector apply_transposed(Span weights) const;

 private:
  friend class WaveletBands;

  /// The value that stands at a place, perhaps beyond the ends; -1 for zero.
  Index source(Index place, Index size) const;

  Vector low_;
  Vector high_;
  Extension extension_ = Extension::kPeriodization;
  /// How far before the first value the first output's filter starts.
  Index lead_ = 0;
  /// Of the spectrum, and of each level's approximation.
  Indices sizes_;
};

/// One spectrum's bands, and room for working on them.
class WaveletBands {
 public:
  WaveletBands(const Context& context, const WaveletTransform& transform);

  /// Of x - centre; an empty centre is zero.
  void decompose(Span x, Span centre = {});
  Index count() const { return transform_.levels() + 1; }
  Span operator[](Index band) const;
  /// Copies the bands from `first` up to `last`, one after another.
  void write(Index first, Index last, double* out) const;

  /// Of the coefficients' shares of the band's `energy`, which must be positive.
  double entropy(Index band, double energy) const;
  void shrink_details(double threshold, bool soft);
  void reconstruct(double* out);

 private:
  /// value[first] = value[second], or zero if that is negative.
  using Copies = std::vector<std::pair<Index, Index>>;

  /// Where its values start in `values_`, with margins on both sides.
  struct Level {
    Index approximation;
    Index detail;
    Index rebuilt;
    Copies extension;
    Copies wrap;
  };

  const WaveletTransform& transform_;
  const cpu::WaveletKernels& simd_;
  StreamOps ops_;
  std::vector<Level> levels_;
  Storage values_;
};

/// Decomposes each row of x - centre, which it checks as map_spectra does, and calls
/// map(bands, out) to fill that row of the result.
Matrix map_bands(const Context& context, const WaveletTransform& transform, MatrixView x,
                 Span centre, Index width, const std::function<void(WaveletBands&, double*)>& map);

/// One level of the Haar transform of each row, straight into the result. An odd length repeats
/// its last value. Rows are checked as by map_spectra.
Matrix haar_bands(const Context& context, MatrixView x);

}  // namespace overtone
