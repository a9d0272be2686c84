#include "backend/cpu/simd/bands.h"
#include "backend/cpu/simd/functions.h"
#include "backend/cpu/stream_kernels.h"

namespace overtone::cpu {
namespace {

constexpr double kInfinity = __builtin_inf();
constexpr std::uint64_t kMagnitude = ~std::uint64_t{0} >> 1;

OVERTONE_INLINE double least(Lanes v) {
  double result = v[0];
  unrolled<kLanes>([&](int l) { result = lesser(result, v[l]); });
  return result;
}

/// Calls body(values, chain) on all of x, padded with `padding`. Chains 0 and 1 alternate.
template <class Body>
OVERTONE_INLINE void each_vector(Index count, const double* x, double padding, Body body) {
  Index j = 0;
  for (; j + Index{2} * kLanes <= count; j += Index{2} * kLanes) {
    body(load(x + j), 0);
    body(load(x + j + kLanes), 1);
  }
  for (; j < count; j += kLanes) {
    body(make_lanes([&](int l) { return j + l < count ? x[j + l] : padding; }), 0);
  }
}

/// out = value(at), where at(array) loads the array's elements at the place being written. The last
/// vector overlaps the one before it.
template <class Value>
OVERTONE_INLINE void write_row(Index count, const double* x, double* out, Value value) {
  if (count < kLanes) {
    const Lanes few = value([&](const double* array) {
      return make_lanes([&](int l) { return array[l < count ? l : 0]; });
    });
    for (Index l = 0; l < count; ++l) out[l] = few[l];
    return;
  }
  for (Index next = 0; next < count; next += kLanes) {
    const Index j = lesser(next, count - kLanes);
    fetch_input(x + j);
    fetch_output(out + j);
    store(out + j, value([&](const double* array) { return load(array + j); }));
  }
}

/// out = function(x), where function(vectors) works in place on an array of any size.
template <class Function>
OVERTONE_INLINE void write_function(Index count, const double* x, double* out, Function function) {
  constexpr Index kStep = Index{kSideBySide} * kLanes;
  Index j = 0;
  for (; j + kStep <= count; j += kStep) {
    Lanes values[kSideBySide];
    unrolled<kSideBySide>([&](Index i) {
      fetch_input(x + j + i * kLanes);
      fetch_output(out + j + i * kLanes);
      values[i] = load(x + j + i * kLanes);
    });
    function(values);
    unrolled<kSideBySide>([&](Index i) { store(out + j + i * kLanes, values[i]); });
  }
  if (j == count) return;
  write_row(count - j, x + j, out + j, [&](auto at) {
    Lanes one[] = {at(x + j)};
    function(one);
    return one[0];
  });
}

/// Compares bit patterns, in which NaN lies above every number.
bool within(Index count, const double* x, double limit) {
  const auto most = __builtin_bit_cast(std::uint64_t, limit);
  std::uint64_t margins = 0;
  for (Index j = 0; j < count; ++j) margins |= most - (load<std::uint64_t>(x + j) & kMagnitude);
  return margins <= kMagnitude;
}

void extremes(Index count, const double* x, double* low, double* high) {
  Lanes lows[2] = {broadcast(*x), broadcast(*x)};
  Lanes highs[2] = {lows[0], lows[0]};
  each_vector(count, x, *x, [&](Lanes values, int c) {
    lows[c] = lesser(lows[c], values);
    highs[c] = greater(highs[c], values);
  });
  *low = least(lesser(lows[0], lows[1]));
  *high = -least(-greater(highs[0], highs[1]));
}

double sum_of_sizes(Index count, const double* x) {
  return reduce(count,
                [&]<class T>(T, Index j) { return greater(load<T>(x + j), -load<T>(x + j)); });
}

Division divide(Index count, const double* x, double pivot) {
  Lanes counts[2] = {};
  Lanes below[2] = {broadcast(-kInfinity), broadcast(-kInfinity)};
  Lanes above[2] = {broadcast(kInfinity), broadcast(kInfinity)};
  each_vector(count, x, kInfinity, [&](Lanes values, int c) {
    const auto under = values <= pivot;
    counts[c] += under ? broadcast(1) : Lanes{};
    below[c] = greater(below[c], under ? values : broadcast(-kInfinity));
    above[c] = lesser(above[c], under ? broadcast(kInfinity) : values);
  });
  return {total(counts[0] + counts[1]), -least(-greater(below[0], below[1])),
          least(lesser(above[0], above[1]))};
}

Sums sums_below(Index count, const double* x, double limit, double centre) {
  Lanes counts[2] = {};
  Lanes sums[2] = {};
  Lanes squares[2] = {};
  each_vector(count, x, kInfinity, [&](Lanes values, int c) {
    const Lanes gap = values <= limit ? values - centre : Lanes{};
    counts[c] += values <= limit ? broadcast(1) : Lanes{};
    sums[c] += gap;
    squares[c] += gap * gap;
  });
  return {total(counts[0] + counts[1]), total(sums[0] + sums[1]), total(squares[0] + squares[1])};
}

/// Updates two results for each column with step(values, j, first, second), taking rows four at a
/// time. Says whether all values were within the limit.
template <class Step>
OVERTONE_INLINE bool scan_columns(const ScannedRows& rows, double* first, double* second,
                                  Step step) {
  const ScannedRows own = rows;
  const auto most = __builtin_bit_cast(std::uint64_t, own.limit);
  LaneBits margins = {};
  std::uint64_t margin = 0;
  const auto take = [&]<int kRows>(const double* x) {
    across(own.width, [&]<class T>(T, Index j) {
      T a = load<T>(first + j);
      T b = load<T>(second + j);
      unrolled<kRows>([&](Index i) {
        const double* from = x + i * own.stride + j;
        if constexpr (sizeof(T) == sizeof(Lanes)) {
          fetch_input(from);
          margins |= most - (load<LaneBits>(from) & kMagnitude);
        } else {
          margin |= most - (load<std::uint64_t>(from) & kMagnitude);
        }
        step(load<T>(from), j, a, b);
      });
      store(first + j, a);
      store(second + j, b);
    });
  };
  Index i = 0;
  for (; i + 4 <= own.count; i += 4) take.template operator()<4>(own.x + i * own.stride);
  for (; i < own.count; ++i) take.template operator()<1>(own.x + i * own.stride);
  unrolled<kLanes>([&](int l) { margin |= margins[l]; });
  return margin <= kMagnitude;
}

bool add_to_columns(const ScannedRows& rows, const double* anchor, double* sums, double* squares) {
  return scan_columns(rows, sums, squares, [&]<class T>(T values, Index j, T& sum, T& square) {
    const T gap = values - load<T>(anchor + j);
    sum += gap;
    square += gap * gap;
  });
}

bool widen_columns(const ScannedRows& rows, double* lows, double* highs) {
  return scan_columns(rows, lows, highs, [&]<class T>(T values, Index, T& low, T& high) {
    low = lesser(low, values);
    high = greater(high, values);
  });
}

void subtract_and_scale(Index count, const double* x, double shift, Index terms,
                        const double* weights, const double* rows, double factor, double* out) {
  write_row(count, x, out, [&](auto at) {
    Lanes rest = at(x) - shift;
    for (Index k = 0; k < terms; ++k) rest -= weights[k] * at(rows + k * count);
    return rest * factor;
  });
}

void scale_columns(Index count, const double* x, const double* shifts, const double* factors,
                   double offset, double* out) {
  write_row(count, x, out, [&](auto at) { return (at(x) - at(shifts)) * at(factors) + offset; });
}

// Running sums would lose the small variance of a smooth band's top. Differences from the middle
// of each window lose nothing.
void standardize_windows(Index count, const double* x, Index window, double noise, double* out) {
  const auto size = static_cast<double>(window);
  write_row(count, x, out, [&](auto at) {
    const Lanes middle = at(x + window / 2);
    Lanes sums = {};
    Lanes squares = {};
    for (Index t = 0; t < window / 2; ++t) {
      const Lanes before = middle - at(x + t);
      const Lanes after = middle - at(x + window - 1 - t);
      sums += before + after;
      squares += before * before + after * after;
    }
    const Lanes spread = size * squares - sums * sums;
    const auto varies = spread > noise * size * size * middle * middle;
    const Lanes square = varies ? spread : broadcast(1);
    const Lanes root = make_lanes([&](int l) { return __builtin_sqrt(square[l]); });
    return (varies ? sums : Lanes{}) / root;
  });
}

OVERTONE_INLINE Lanes prepared(Lanes x, const Argument& argument) {
  const Lanes moved = (x + argument.offset) * argument.scale;
  return lesser(greater(moved, broadcast(argument.low)), broadcast(argument.high));
}

[[gnu::flatten]] void scaled_log(Index count, const double* x, Argument argument, double factor,
                                 double* out) {
  write_function(count, x, out, [&]<int kCount>(Lanes(&values)[kCount]) {
    unrolled<kCount>([&](int i) { values[i] = prepared(values[i], argument); });
    log_each(values);
    unrolled<kCount>([&](int i) { values[i] *= factor; });
  });
}

[[gnu::flatten]] void scaled_exp(Index count, const double* x, double rate, double factor,
                                 double offset, double* out) {
  write_function(count, x, out, [&]<int kCount>(Lanes(&values)[kCount]) {
    unrolled<kCount>([&](int i) { values[i] *= rate; });
    exp_each(values);
    unrolled<kCount>([&](int i) { values[i] = factor * values[i] + offset; });
  });
}

void kubelka_munk(Index count, const double* x, Argument argument, double* out) {
  write_row(count, x, out, [&](auto at) {
    const Lanes r = prepared(at(x), argument);
    return (1 - r) * (1 - r) / (r + r);
  });
}

}  // namespace

const StreamKernels StreamKernels::OVERTONE_TABLE = {
    .within = cpu::within,
    .extremes = cpu::extremes,
    .sum_of_sizes = cpu::sum_of_sizes,
    .divide = cpu::divide,
    .sums_below = cpu::sums_below,
    .add_to_columns = cpu::add_to_columns,
    .widen_columns = cpu::widen_columns,
    .pass_over = cpu::pass_over,
    .apply_bands = cpu::apply_bands,
    .apply_pairs = cpu::apply_pairs,
    .subtract_and_scale = cpu::subtract_and_scale,
    .scale_columns = cpu::scale_columns,
    .standardize_windows = cpu::standardize_windows,
    .log = cpu::scaled_log,
    .exp = cpu::scaled_exp,
    .kubelka_munk = cpu::kubelka_munk};

}  // namespace overtone::cpu
