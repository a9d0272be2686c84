#pragma once

#include "backend/cuda/launch.cuh"

namespace overtone::cuda {

/// The warp, or the whole block, that works on one fit; see pls_recursion.h. Every member gets the
/// same bits from a sum, so all of them take the same branches. Lengths must be even.
template <int kThreads>
class Team {
 public:
  static __device__ int rank() { return threadIdx.x % kThreads; }

  static __device__ void sync() {
    if constexpr (kThreads == kWarp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  template <class Action>
  __device__ void each(int n, Action action) const {
    for (int j = rank(); j < n; j += kThreads) action(j);
    sync();
  }

  template <class Action>
  __device__ void once(Action action) const {
    if (rank() == 0) action();
    sync();
  }

  __device__ double dot(int n, const double* a, const double* b) const {
    return reduce(n, a, b, [](double u, double v, double sum) { return fma(u, v, sum); });
  }

  __device__ double weighted_squares(int n, const double* x, const double* weights) const {
    return reduce(n, x, weights, [](double u, double w, double sum) { return fma(u * u, w, sum); });
  }

  /// Of the magnitudes.
  __device__ double largest(int n, const double* x) const {
    double most = 0;
    for (int j = threadIdx.x % kWarp; j < n; j += kWarp) most = fmax(most, fabs(x[j]));
    most = warp_largest(most);
    sync();
    return most;
  }

  __device__ void add(int n, double factor, const double* x, double* y) const {
    update(n, y, [&](int at) {
      Strip sum = load(y, at, n);
      sum.add(factor, load(x, at, n));
      return sum;
    });
  }

  __device__ void assign(int n, double factor, const double* x, double* y) const {
    update(n, y, [&](int at) {
      Strip scaled = load(x, at, n);
      for (double& value : scaled.values) value *= factor;
      return scaled;
    });
  }

  // The earlier components are most of what a step reads, and are not needed again until the next.
  __device__ void project_out(int n, int count, const double* a, const double* b, Index stride,
                              double* x, double* overlaps) const {
    const auto row = [&](const double* rows, int k, int at) {
      return load<true>(rows + k * stride, at, k < count ? n : 0);
    };
    for (int first = 0; first < count; first += kTogether) {
      double sums[kTogether] = {};
      for (int at = 2 * rank(); at < n; at += kStripLength) {
        Strip others[kTogether];
        for (int k = 0; k < kTogether; ++k) others[k] = row(a, first + k, at);
        const Strip own = load(x, at, n);
        for (int i = 0; i < kStripValues; ++i) {
          for (int k = 0; k < kTogether; ++k) sums[k] += own.values[i] * others[k].values[i];
        }
      }
      total(sums);
      for (int k = 0; k < kTogether; ++k) {
        if (rank() == 0) overlaps[first + k] = sums[k];
      }
    }
    sync();
    update(n, x, [&](int at) {
      Strip own = load(x, at, n);
      for (int first = 0; first < count; first += kTogether) {
        Strip others[kTogether];
        for (int k = 0; k < kTogether; ++k) others[k] = row(b, first + k, at);
        for (int k = 0; k < kTogether; ++k) own.add(-overlaps[first + k], others[k]);
      }
      return own;
    });
  }

  /// y[j] = source[columns[j]] below `width`, and zero from there up to n.
  __device__ void gather(int n, int width, const int* columns, const double* source,
                         double* y) const {
    update(n, y, [&](int at) {
      Strip picked;
      int from[kStripValues];
      for (int i = 0; i < kStripValues; ++i) {
        from[i] = position(at, i) < width ? __ldg(columns + position(at, i)) : -1;
      }
      for (int i = 0; i < kStripValues; ++i) picked.values[i] = from[i] < 0 ? 0 : source[from[i]];
      return picked;
    });
  }

  /// target[columns[j]] = x[j] below `width`. Its other entries, up to `size`, become zero.
  __device__ void scatter(int width, const int* columns, const double* x, int size,
                          double* target) const {
    update(size, target, [](int) { return Strip{}; });
    for (int at = 2 * rank(); at < width; at += kStripLength) {
      const Strip own = load(x, at, width);
      int to[kStripValues];
      for (int i = 0; i < kStripValues; ++i) {
        to[i] = position(at, i) < width ? __ldg(columns + position(at, i)) : -1;
      }
      for (int i = 0; i < kStripValues; ++i) {
        if (to[i] >= 0) target[to[i]] = own.values[i];
      }
    }
  }

  template <int kCount>
  static __device__ void total(double (&sums)[kCount]) {
    if constexpr (kThreads == kWarp) {
      for (double& sum : sums) sum = warp_sum(sum);
      sync();
    } else {
      block_sums(sums);
    }
  }

 private:
  // A fit waits for memory far longer than it computes. So each member loads a strip of several
  // pairs, from several vectors, before it uses any of them.
  static constexpr int kStripValues = 6;
  static constexpr int kStripLength = kStripValues * kThreads;
  static constexpr int kTogether = 2;

  struct Strip {
    double values[kStripValues];

    __device__ void add(double factor, const Strip& other) {
      for (int i = 0; i < kStripValues; ++i) values[i] += factor * other.values[i];
    }
  };

  static __device__ int position(int at, int i) { return at + i / 2 * 2 * kThreads + i % 2; }

  template <bool kOnce = false>
  static __device__ Strip load(const double* x, int at, int n) {
    Strip strip;
    for (int i = 0; i < kStripValues; i += 2) {
      const auto* address = reinterpret_cast<const double2*>(x + position(at, i));
      double2 pair{0, 0};
      if (position(at, i) < n) pair = kOnce ? __ldcs(address) : *address;
      strip.values[i] = pair.x;
      strip.values[i + 1] = pair.y;
    }
    return strip;
  }

  template <class Make>
  static __device__ void update(int n, double* y, Make make) {
    for (int at = 2 * rank(); at < n; at += kStripLength) {
      const Strip strip = make(at);
      for (int i = 0; i < kStripValues; i += 2) {
        if (position(at, i) >= n) continue;
        *reinterpret_cast<double2*>(y + position(at, i)) = {strip.values[i], strip.values[i + 1]};
      }
    }
    sync();
  }

  template <class Step>
  static __device__ double reduce(int n, const double* a, const double* b, Step step) {
    double sum[1] = {};
    for (int at = 2 * rank(); at < n; at += kStripLength) {
      const Strip u = load(a, at, n);
      const Strip v = load(b, at, n);
      for (int i = 0; i < kStripValues; ++i) sum[0] = step(u.values[i], v.values[i], sum[0]);
    }
    total(sum);
    return sum[0];
  }
};

}  // namespace overtone::cuda
