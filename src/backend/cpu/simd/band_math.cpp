// Each step is a plain loop over a tile, which the compiler vectorises.

#include "backend/band_arithmetic.h"
#include "backend/cpu/band_kernels.h"
#include "backend/cpu/simd/fetch.h"
#include "backend/cpu/simd/functions.h"
#include "backend/cpu/simd/widened.h"

namespace overtone::cpu {
namespace {

template <class T>
struct TileOperand {
  const T* values;
  /// From one group to the next: zero for a constant.
  Index advance;
};

/// The logarithm of x, given that of the same number or of one in its place.
template <class T>
OVERTONE_INLINE T log_with_edges(T x, T ordinary) {
  constexpr T kInfinity = INFINITY;
  const T zero = x - x;  // NOLINT(misc-redundant-expression): NaN unless x is finite
  return x > 0 ? (x < kInfinity ? ordinary : x) : x == 0 ? zero - kInfinity : zero + NAN;
}

/// As log_each, with the shorter series that float32 needs.
OVERTONE_INLINE float short_log(float x) {
  constexpr std::uint32_t kRootHalf = 0x3f3504f3;
  const bool subnormal = x < 0x1p-126F;
  const std::uint32_t shifted =
      __builtin_bit_cast(std::uint32_t, subnormal ? x * 0x1p24F : x) + (0x3f800000 - kRootHalf);
  const float n = static_cast<float>(static_cast<int>(shifted >> 23)) - (subnormal ? 151.F : 127.F);
  const float f = __builtin_bit_cast(float, (shifted & 0x7fffff) + kRootHalf) - 1;
  const float s = f / (2 + f);
  const float z = s * s;
  const float series = 2.F / 3 + z * (2.F / 5 + z * (2.F / 7 + z * (2.F / 9)));
  return log_with_edges(x, n * 0x1.62e4p-1F + (f - (s * (f - z * series) - n * 0x1.7f7d1cp-20F)));
}

using NarrowLanes = float __attribute__((vector_size(sizeof(Lanes) / 2)));

OVERTONE_INLINE void store_as(double* out, Lanes values) { store(out, values); }
OVERTONE_INLINE void store_as(float* out, Lanes values) {
  const NarrowLanes narrow = __builtin_convertvector(values, NarrowLanes);
  __builtin_memcpy(out, &narrow, sizeof narrow);
}

class BandTile {
 public:
  BandTile(const BandFrame& frame, Index first, Index count)
      : frame_(frame), first_(first), count_(count), groups_((count - 1) / kBandGroup + 1) {}

  void run(const BandInstruction& step) {
    if (step.op == BandOp::kFetch) return read(step);
    with_work_type(step.type, [&]<class T>(T) {
      if (step.op == BandOp::kStore) {
        with_stored_type<T>(step, [&]<class S>(S) { write<T, S>(step); });
      } else if (gives_output(step.op)) {
        total_up<T>(step);
      } else {
        compute<T>(step);
        frame_.places[step.target] = slot<T>(step);
      }
    });
  }

 private:
  template <class T>
  T* slot(const BandInstruction& step) const {
    return reinterpret_cast<T*>(frame_.slots + step.target * kBandTile);
  }
  template <class T>
  TileOperand<T> operand(int place) const {
    if (place >= 0) return {static_cast<const T*>(frame_.places[place]), kBandGroup};
    return {reinterpret_cast<const T*>(frame_.constants + ~place * kBandGroup), 0};
  }

  /// A whole tile is read where it lies. The last one is padded.
  void read(const BandInstruction& step) {
    const char* values = static_cast<const char*>(frame_.inputs[step.a].data) + first_ * step.bytes;
    if (waiting_count_ < kMostWaiting && streams_need_fetching())
      waiting_[waiting_count_++] = {reinterpret_cast<std::uintptr_t>(values), step.bytes};
    if (count_ < kBandTile) {
      char* own = slot<char>(step);
      __builtin_memset(own, 0, groups_ * kBandGroup * step.bytes);
      values = static_cast<const char*>(__builtin_memcpy(own, values, count_ * step.bytes));
    }
    frame_.places[step.target] = values;
  }

  /// Calls work(first) for each run of values. Memory would be idle during so long a step, so it
  /// is asked for the same runs of the next tile.
  template <Index kRun, class Work>
  void while_fetching(Work work) {
    for (Index first = 0; first < groups_ * kBandGroup; first += kRun) {
      for (int i = 0; i < waiting_count_; ++i) {
        const auto [address, bytes] = waiting_[i];
        for (Index line = 0; line < kRun * bytes; line += 64)
          fetch(address + (kBandTile + first) * bytes + line);
      }
      work(first);
    }
    waiting_count_ = 0;
  }

  /// `out` may be one of the operands, but overlaps none in part.
  template <class Out, class Function, class... In>
  static __attribute__((noinline)) void each(Index groups, Out* out, Function function,
                                             TileOperand<In>... in) {
    for (; groups > 0; --groups, out += kBandGroup, ((in.values += in.advance), ...)) {
#ifndef __clang__
#pragma GCC ivdep
#endif
#pragma GCC unroll 8
      for (Index j = 0; j < kBandGroup; ++j) out[j] = function(in.values[j]...);
    }
  }

  template <class T>
  void compute(const BandInstruction& step) {
    T* out = slot<T>(step);
    if (step.op == BandOp::kConvert) {
      return with_element(step.other, [&]<class From>(From) {
        each(
            groups_, out, [](From value) { return converted<T>(value); }, operand<From>(step.a));
      });
    }
    const TileOperand<T> a = operand<T>(step.a);
    const TileOperand<T> b = operand<T>(step.b);
    if (step.op == BandOp::kWhere) {
      const auto choose = [](T yes, T no, T test) { return test != 0 ? yes : no; };
      return each(groups_, out, choose, a, b, operand<T>(step.c));
    }
    if (!is_call(step.op)) {
      return with_operation<T>(step.op, [&](auto f) { each(groups_, out, f, a, b); });
    }
    if constexpr (!std::is_integral_v<T>) {
      if (step.op == BandOp::kExp) return by_lanes(a.values, out, [](auto& x) { exp_each(x); });
      if (step.op == BandOp::kLog) return logarithms(a, out, 1);
      if (step.op == BandOp::kLog2) return logarithms(a, out, 1.4426950408889634);
      if (step.op == BandOp::kLog10) return logarithms(a, out, 0.4342944819032518);
    }
    for (Index j = 0; j < groups_ * kBandGroup; ++j)
      out[j] = called(step.op, a.values[a.advance > 0 ? j : 0], b.values[b.advance > 0 ? j : 0]);
  }

  void logarithms(TileOperand<float> a, float* out, float factor) {
    while_fetching<kBandGroup>([&](Index first) {
      each(
          1, out + first, [factor](float x) { return factor * short_log(x); },
          TileOperand<float>{a.values + first, 0});
    });
  }
  void logarithms(TileOperand<double> a, double* out, double factor) {
    by_lanes(a.values, out, [factor](Lanes(&values)[kSideBySide]) {
      Lanes x[kSideBySide];
      unrolled<kSideBySide>([&](int i) { x[i] = values[i]; });
      log_each(values);
      unrolled<kSideBySide>([&](int i) {
        const Lanes inside = x[i] < INFINITY ? factor * values[i] : x[i];
        values[i] = x[i] > 0 ? inside : x[i] == 0 ? broadcast(-INFINITY) : broadcast(NAN);
      });
    });
  }

  template <class T, class Function>
  void by_lanes(const T* x, T* out, Function function) {
    constexpr Index kStep = Index{kSideBySide} * kLanes;
    while_fetching<kStep>([&](Index first) {
      Lanes values[kSideBySide];
      unrolled<kSideBySide>([&](Index i) { values[i] = widened(x + first + i * kLanes); });
      function(values);
      unrolled<kSideBySide>([&](Index i) { store_as(out + first + i * kLanes, values[i]); });
    });
  }

  template <class T, class S>
  void write(const BandInstruction& step) const {
    const TileOperand<T> a = operand<T>(step.a);
    S* out = static_cast<S*>(frame_.outputs[step.target].data) + first_;
    const Index whole = count_ / kBandGroup;
    each(
        whole, out, [](T value) { return static_cast<S>(value); }, a);
    for (Index j = 0; j < count_ % kBandGroup; ++j)
      out[whole * kBandGroup + j] = static_cast<S>(a.values[whole * a.advance + j]);
  }

  template <class T>
  void total_up(const BandInstruction& step) const {
    const TileOperand<T> a = operand<T>(step.a);
    const auto fold = [&]<class Sum>(Sum start, auto term, auto join) {
      Sum chains[kBandGroup];
      for (Sum& chain : chains) chain = start;
      const T* values = a.values;
      for (Index group = 0; group < count_ / kBandGroup; ++group, values += a.advance) {
#pragma GCC unroll 8
        for (Index j = 0; j < kBandGroup; ++j) chains[j] = join(chains[j], term(values[j]));
      }
      for (Index j = 0; j < count_ % kBandGroup; ++j) chains[j] = join(chains[j], term(values[j]));
      for (Index half = kBandGroup / 2; half > 0; half /= 2) {
        for (Index j = 0; j < half; ++j) chains[j] = join(chains[j], chains[half + j]);
      }
      return chains[0];
    };
    add_to_total<T>(step.op, fold, frame_.totals[step.target]);
  }

  /// An input whose next tile has not been asked for.
  struct Waiting {
    std::uintptr_t address;
    Index bytes;
  };
  static constexpr int kMostWaiting = 4;

  const BandFrame& frame_;
  Index first_;
  Index count_;
  Index groups_;
  Waiting waiting_[kMostWaiting];
  int waiting_count_ = 0;
};

void run_band_steps(const BandFrame& frame, Index first, Index last) {
  for (; first < last; first += kBandTile) {
    BandTile tile(frame, first, lesser(kBandTile, last - first));
    for (Index s = 0; s < frame.step_count; ++s) tile.run(frame.steps[s]);
  }
}

}  // namespace

const BandKernels BandKernels::OVERTONE_TABLE = {run_band_steps};

}  // namespace overtone::cpu
