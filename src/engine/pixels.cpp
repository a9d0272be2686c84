#include "engine/pixels.h"

#include <algorithm>
#include <numbers>

#include "backend/cpu/kernels.h"
#include "backend/cpu/pixel_kernels.h"
#include "backend/cpu/range_kernels.h"
#include "core/checks.h"
#include "core/muted.h"
#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Where the bands lie apart, so many pixels are gathered at once and share each line of cache.
constexpr Index kGatheredPixels = 32;

Index start_of(const CubeView& cube, Index pixel) {
  return pixel / cube.shape[1] * cube.strides[0] + pixel % cube.shape[1] * cube.strides[1];
}

bool has_bands_in_a_row(const CubeView& cube, const PixelRules& rules) {
  const Index first = rules.bands[0];
  return cube.strides[2] == 1 && rules.bands == index_range(first, first + std::ssize(rules.bands));
}

cpu::PixelLimits limits_of(const PixelRules& rules) {
  return {-kLargestValue, std::min(rules.saturation, kLargestValue), rules.no_data};
}

/// Reads blocks of pixels on one thread.
class PixelReader {
 public:
  PixelReader(const Context& context, const CubeView& cube, const PixelRules& rules, Index block)
      : context_(context),
        simd_(cpu::table_for<cpu::PixelKernels>(context)),
        cube_(cube),
        rules_(rules),
        width_(std::ssize(rules.bands)),
        bytes_(element_bytes(cube.type)),
        spectra_(Matrix::unset(block, width_)) {
    if (!has_bands_in_a_row(cube, rules)) gathered_.resize(kGatheredPixels * width_);
  }

  /// The spectra of the usable pixels among these. `pixels` then lists them.
  MatrixView read(Index first, Index last, PixelState* states) {
    pixels.clear();
    for (Index pixel = first; pixel < last; ++pixel) {
      const Index place = (pixel - first) % kGatheredPixels;
      if (!gathered_.empty() && place == 0) gather(pixel, std::min(kGatheredPixels, last - pixel));
      const std::byte* values =
          gathered_.empty()
              ? static_cast<const std::byte*>(cube_.data) +
                    (start(pixel) + rules_.bands[0]) * bytes_
              : reinterpret_cast<const std::byte*>(gathered_.data()) + place * width_ * bytes_;
      states[pixel] = make_spectrum(pixel, values, spectra_[std::ssize(pixels)]);
      if (states[pixel] == PixelState::kUsed) pixels.push_back(pixel);
    }
    return spectra_.view().row_range(0, std::ssize(pixels));
  }

  Indices pixels;

 private:
  Index start(Index pixel) const { return start_of(cube_, pixel); }

  void gather(Index first, Index count) {
    std::array<Index, kGatheredPixels> starts{};
    for (Index i = 0; i < count; ++i) starts[i] = start(first + i);
    with_element(cube_.type, [&]<class T>(T) {
      T* out = reinterpret_cast<T*>(gathered_.data());
      const Index width = width_;
      for (Index j = 0; j < width; ++j) {
        const T* band = static_cast<const T*>(cube_.data) + rules_.bands[j] * cube_.strides[2];
        for (Index i = 0; i < count; ++i) out[i * width + j] = band[starts[i]];
      }
    });
  }

  /// In every band of the cube, used or not.
  bool is_zero(Index pixel) const {
    bool zero = true;
    with_element(cube_.type, [&]<class T>(T) {
      const T* values = static_cast<const T*>(cube_.data) + start(pixel);
      for (Index j = 0; zero && j < cube_.shape[2]; ++j) zero = values[j * cube_.strides[2]] == 0;
    });
    return zero;
  }

  bool all_within(const double* values, double low) const {
    return cpu::table_for<cpu::RangeKernels>(context_).count_within(width_, values, low,
                                                                    kLargestValue) == width_;
  }

  PixelState make_spectrum(Index pixel, const std::byte* values, double* out) const {
    if (!simd_.widen(cube_.type, values, width_, limits_of(rules_), out)) {
      const auto missing = [&](double v) {
        return v == rules_.no_data || !(std::abs(v) < kLargestValue);
      };
      return std::any_of(out, out + width_, missing) ? PixelState::kNoData : PixelState::kSaturated;
    }
    if (out[0] == 0 && is_zero(pixel)) return PixelState::kZero;
    if (!rules_.gain.empty()) {
      const Index row = rules_.gain.rows > 1 ? pixel % cube_.shape[1] : 0;
      simd_.correct(width_, rules_.dark[row], rules_.gain[row], out);
      if (!all_within(out, -kLargestValue)) return PixelState::kUndefined;
    }
    if (rules_.absorbance) {
      if (!all_within(out, std::numeric_limits<double>::min())) return PixelState::kUndefined;
      cpu::kernels(context_).log(width_, out, out);
      cpu::kernels(context_).shift_and_scale(width_, out, 0, -std::numbers::log10e, out);
    }
    return PixelState::kUsed;
  }

  const Context& context_;
  const cpu::PixelKernels& simd_;
  const CubeView& cube_;
  const PixelRules& rules_;
  Index width_;
  Index bytes_;
  Matrix spectra_;
  /// Of the cube's own type.
  Storage gathered_;
};

/// A block that is refused is halved, until the spectra at fault stand alone.
void map_block(const Context& context, const SpectrumFunction& function, MatrixView spectra,
               const Index* pixels, PixelMaps& maps) {
  if (spectra.empty()) return;
  try {
    const Matrix results = function.apply(context, spectra);
    for (Index r = 0; r < function.results; ++r) {
      for (Index i = 0; i < spectra.rows; ++i) maps.values[r][pixels[i]] = results[i][r];
    }
  } catch (const InvalidInput&) {
    const Index half = spectra.rows / 2;
    if (half == 0) {
      maps.states[*pixels] = PixelState::kUndefined;
      return;
    }
    map_block(context, function, spectra.row_range(0, half), pixels, maps);
    map_block(context, function, spectra.row_range(half, spectra.rows - half), pixels + half, maps);
  }
}

/// Applies a linear form to pixels where they lie.
class FormReader {
 public:
  FormReader(const Context& context, const CubeView& cube, const PixelRules& rules,
             const LinearForm& form)
      : simd_(cpu::table_for<cpu::PixelSumKernels>(context)),
        cube_(cube),
        rules_(rules),
        form_(form),
        scaled_sum_(sum(form.scaled)) {}

  static bool serves(const CubeView& cube, const PixelRules& rules) {
    const bool lies_well = cube.strides[1] == 1 || has_bands_in_a_row(cube, rules);
    return lies_well && rules.gain.empty() && !rules.absorbance;
  }

  /// Of pixels in one line. Those that need a closer look are left as they are.
  void read(Index first, Index count, double* values) {
    if (cube_.strides[1] == 1 && count < cpu::kMostLanes) return;
    const double p = real(std::ssize(rules_.bands));
    simd_.sum({static_cast<const std::byte*>(cube_.data) +
                   start_of(cube_, first) * element_bytes(cube_.type),
               cube_.type, count, cube_.strides[1], cube_.strides[2], rules_.bands.data(),
               std::ssize(rules_.bands), form_.raw.data(), form_.scaled.data(), limits_of(rules_)},
              sums_.data());
    for (Index i = 0; i < count; ++i) {
      const cpu::PixelSums& own = sums_[i];
      const double squares = own.squares - own.sum * own.sum / p;
      if (!(squares > 1 / kLargestValue && squares < kLargestValue)) continue;
      values[first + i] = form_.intercept + own.raw +
                          (own.scaled - own.sum / p * scaled_sum_) * std::sqrt((p - 1) / squares);
    }
  }

 private:
  const cpu::PixelSumKernels& simd_;
  const CubeView& cube_;
  const PixelRules& rules_;
  const LinearForm& form_;
  double scaled_sum_;
  std::array<cpu::PixelSums, cpu::kMostRunPixels> sums_{};
};

void check_rules(const CubeView& cube, const PixelRules& rules) {
  const auto exists = [&](Index band) { return band >= 0 && band < cube.shape[2]; };
  require(!rules.bands.empty() && std::ranges::all_of(rules.bands, exists),
          "the bands must be among the cube's ", cube.shape[2]);
  const MatrixView gain = rules.gain;
  require(gain.empty() ||
              (gain.cols == std::ssize(rules.bands) && gain.cols == rules.dark.cols &&
               gain.rows == rules.dark.rows && (gain.rows == 1 || gain.rows == cube.shape[1])),
          "the references do not fit the cube");
}

}  // namespace

PixelMaps map_pixels(const Context& context, const CubeView& cube, const PixelRules& rules,
                     const SpectrumFunction& function) {
  check_rules(cube, rules);
  const Index count = cube.shape[0] * cube.shape[1];
  PixelMaps maps{Matrix::unset(function.results, count), std::vector<PixelState>(count)};
  const Index block = round_up(ceil_div(function.block_values, std::ssize(rules.bands)), 16);
  const Index share =
      std::clamp<Index>(count / (Index{4} * context.thread_count()), block, 64 * block);
  const bool by_form = function.form && FormReader::serves(cube, rules);
  require(!by_form || function.form->raw.size() == rules.bands.size(),
          "the model has other channels");
  // A warning would be repeated for each block, and would count that block's rows.
  const Muted muted(context);
  // A form reads whole lines.
  const Index samples = cube.shape[1];
  parallel_ranges(
      context, count, by_form ? round_up(share, samples) : share, [&](Index first, Index last) {
        for (Index r = 0; r < function.results; ++r)
          std::fill(maps.values[r] + first, maps.values[r] + last, NAN);
        double* values = maps.values[0];
        if (by_form) {
          FormReader reader(context, cube, rules, *function.form);
          for (Index line = first; line < last; line += samples) {
            for (Index i = 0; i < samples; i += cpu::kMostRunPixels)
              reader.read(line + i, std::min(cpu::kMostRunPixels, samples - i), values);
          }
        }
        PixelReader reader(context, cube, rules, block);
        const auto is_open = [](double value) { return std::isnan(value); };
        while ((first = std::find_if(values + first, values + last, is_open) - values) < last) {
          const Index end =
              std::find_if_not(values + first, values + std::min(last, first + block), is_open) -
              values;
          const MatrixView spectra = reader.read(first, end, maps.states.data());
          map_block(muted.context(), function, spectra, reader.pixels.data(), maps);
          first = end;
        }
      });
  return maps;
}

}  // namespace overtone
