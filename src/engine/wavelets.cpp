#include "engine/wavelets.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/cpu/wavelet_kernels.h"
#include "core/parallel.h"

namespace overtone {
namespace {

Index wrapped(Index place, Index period) { return (place % period + period) % period; }

void fill_margins(const std::vector<std::pair<Index, Index>>& copies, double* values) {
  for (const auto& [to, from] : copies) values[to] = from < 0 ? 0 : values[from];
}

}  // namespace

Index deepest_level(Index channels, Index taps) {
  Index level = 0;
  for (Index span = channels / (taps - 1); span > 1; span /= 2) ++level;
  return level;
}

WaveletTransform::WaveletTransform(Span scaling_filter, Index channels, Index levels,
                                   Extension extension)
    : low_(scaling_filter.begin(), scaling_filter.end()),
      high_(low_.rbegin(), low_.rend()),
      extension_(extension),
      sizes_{channels} {
  const Index taps = std::ssize(low_);
  const bool periodic = extension == Extension::kPeriodization;
  for (Index t = 1; t < taps; t += 2) high_[t] = -high_[t];
  lead_ = periodic ? taps / 2 - 1 : taps - 2;
  for (Index l = 0; l < levels; ++l) {
    sizes_.push_back(sizes_[l] / 2 + sizes_[l] % 2 + (periodic ? 0 : taps / 2 - 1));
  }
}

Indices WaveletTransform::band_sizes() const {
  Indices sizes{sizes_.back()};
  sizes.insert(sizes.end(), sizes_.rbegin(), sizes_.rend() - 1);
  return sizes;
}

Index WaveletTransform::source(Index place, Index size) const {
  if (place >= 0 && place < size) return place;
  if (extension_ == Extension::kZero) return -1;
  if (extension_ == Extension::kPeriodization) {
    return std::min(wrapped(place, size + size % 2), size - 1);
  }
  const Index within = wrapped(place, 2 * size);
  return std::min(within, 2 * size - 1 - within);
}

Vector WaveletTransform::apply_transposed(Span weights) const {
  Vector coarse(weights.begin(), weights.begin() + sizes_.back());
  const double* detail = weights.data() + sizes_.back();
  for (Index l = levels(); l > 0; detail += sizes_[l--]) {
    Vector fine(sizes_[l - 1], 0.0);
    for (Index k = 0; k < sizes_[l]; ++k) {
      for (Index t = 0; t < std::ssize(low_); ++t) {
        const Index place = source(2 * k + t - lead_, sizes_[l - 1]);
        if (place >= 0) fine[place] += low_[t] * coarse[k] + high_[t] * detail[k];
      }
    }
    coarse = std::move(fine);
  }
  return coarse;
}

// No room serves two steps, so what a kernel writes beyond its end never feeds back into itself.
WaveletBands::WaveletBands(const Context& context, const WaveletTransform& transform)
    : transform_(transform), simd_(cpu::table_for<cpu::WaveletKernels>(context)), ops_(context) {
  const Index taps = std::ssize(transform.low_);
  const Index margin = round_up(taps + cpu::kWaveletOverrun, 8);
  const bool periodic = transform.extension_ == Extension::kPeriodization;
  Index end = 0;
  for (const Index size : transform.sizes_) {
    const auto room = [&] { return std::exchange(end, end + round_up(size, 8) + 2 * margin); };
    Level level{room() + margin, room() + margin, room() + margin};
    for (Index k = 1; k <= transform.lead_ + 1; ++k) {
      for (const Index place : {-k, size - 1 + k}) {
        level.extension.emplace_back(place, transform.source(place, size));
        if (periodic) level.wrap.emplace_back(place, wrapped(place, size));
      }
    }
    levels_.push_back(std::move(level));
  }
  values_.assign(end, 0.0);
}

void WaveletBands::decompose(Span x, Span centre) {
  const cpu::FilterPair filters{transform_.low_.data(), transform_.high_.data(),
                                std::ssize(transform_.low_)};
  double* fine = &values_[levels_[0].approximation];
  const double weight = 1;
  const MatrixView subtracted = centre.empty() ? MatrixView() : MatrixView::one_row(centre);
  ops_.subtract_and_scale(x, 0, &weight, subtracted, 1, fine);
  for (Index l = 1; l <= transform_.levels(); ++l) {
    fill_margins(levels_[l - 1].extension, fine);
    double* coarse = &values_[levels_[l].approximation];
    simd_.analyse(filters, transform_.sizes_[l], fine - transform_.lead_, coarse,
                  &values_[levels_[l].detail]);
    fine = coarse;
  }
}

Span WaveletBands::operator[](Index band) const {
  const Index l = count() - std::max<Index>(band, 1);
  return Span(values_).subspan(band == 0 ? levels_[l].approximation : levels_[l].detail,
                               transform_.sizes_[l]);
}

void WaveletBands::write(Index first, Index last, double* out) const {
  for (Index band = first; band < last; ++band) {
    const Span own = (*this)[band];
    ops_.scale(own, 0, 1, out);
    out += own.size();
  }
}

double WaveletBands::entropy(Index band, double energy) const {
  const Span own = (*this)[band];
  return simd_.entropy(std::ssize(own), own.data(), 1 / std::sqrt(energy));
}

void WaveletBands::shrink_details(double threshold, bool soft) {
  for (Index l = 1; l <= transform_.levels(); ++l) {
    simd_.shrink(round_up(transform_.sizes_[l], 8), threshold, soft ? threshold : 0,
                 &values_[levels_[l].detail]);
  }
}

void WaveletBands::reconstruct(double* out) {
  const Index taps = std::ssize(transform_.low_);
  const cpu::FilterPair filters{transform_.low_.data(), transform_.high_.data(), taps};
  // Outputs come in pairs, the first of which may start before the spectrum.
  const Index early = transform_.lead_ % 2;
  const Index first = transform_.lead_ / 2 - (taps / 2 - 1);
  double* coarse = &values_[levels_.back().approximation];
  for (Index l = transform_.levels(); l > 0; --l) {
    double* detail = &values_[levels_[l].detail];
    double* fine = &values_[levels_[l - 1].rebuilt];
    fill_margins(levels_[l].wrap, coarse);
    fill_margins(levels_[l].wrap, detail);
    simd_.synthesise(filters, ceil_div(transform_.sizes_[l - 1] + early, 2), coarse + first,
                     detail + first, fine - early);
    coarse = fine;
  }
  ops_.scale({coarse, coarse + transform_.sizes_[0]}, 0, 1, out);
}

Matrix map_bands(const Context& context, const WaveletTransform& transform, MatrixView x,
                 Span centre, Index width, const std::function<void(WaveletBands&, double*)>& map) {
  const VectorOps ops(context);
  Matrix out = Matrix::unset(x.rows, width);
  parallel_ranges(context, x.rows, 2 * row_grain(x.cols), [&](Index first, Index last) {
    WaveletBands bands(context, transform);
    for (Index i = first; i < last; ++i) {
      ops.check_row(x, i);
      bands.decompose(x.row(i), centre);
      map(bands, out[i]);
    }
  });
  return out;
}

Matrix haar_bands(const Context& context, MatrixView x) {
  const auto& simd = cpu::table_for<cpu::WaveletKernels>(context);
  return map_spectra(context, x, round_up(x.cols, 2), x.cols,
                     [&](Index i, double* out) { simd.haar(x.cols, x[i], out); });
}

}  // namespace overtone
