#pragma once

// Random BLAS calls with their exact results. The oracle follows the published formulas on dense
// copies, in long double, and shares no code with the library.

#include "core/random.h"
#include "engine/blas_request.h"

namespace overtone::testing {

/// Values with NaN before, between and after them, on the host or a GPU.
class Guarded {
 public:
  Guarded() = default;
  Guarded(Random& random, ElementType type, Index rows, Index cols, bool matrix);

  long double at(Index i, Index j) const;
  void set(Index i, Index j, long double value);
  /// The entry as it is now, of a host's copy of the memory.
  long double at(const DeviceArray& memory, Index i, Index j) const;
  blas::Array within(const DeviceArray& memory) const;
  Index place(Index i, Index j) const { return first_ + i * row_stride_ + j * col_stride_; }

  Index rows = 0;
  Index cols = 0;
  DeviceArray original;

 private:
  Index first_ = 0;
  Index row_stride_ = 1;
  Index col_stride_ = 1;
};

class BlasCase {
 public:
  /// The options, strides and factors are drawn. Sizes that the routine lacks are ignored.
  BlasCase(Random& random, BlasRoutine routine, ElementType type, Index m, Index n, Index k);

  /// Runs it on fresh copies in these memories, and fails the test unless each result is within its
  /// bound and all else is untouched. Returns the bytes of the results.
  std::string check(const Context& context, const std::array<Device, 3>& memories,
                    BlasKernel kernel = BlasKernel::kFastest) const;

 private:
  /// A sum, and the sum of its terms' magnitudes.
  struct Exact {
    void add(long double term);
    long double value = 0;
    long double size = 0;
  };
  using Memories = std::array<DeviceArray, 3>;

  bool is(BlasRoutine routine) const { return request_.routine == routine; }
  bool solves() const { return is(BlasRoutine::kTrsv) || is(BlasRoutine::kTrsm); }
  bool in_triangle(Index i, Index j) const;
  bool written(int array, Index i, Index j) const;
  void shape(Random& random, Index m, Index n, Index k);
  void spoil_what_is_unused();
  long double op_a(Index i, Index j) const;
  long double op_b(Index i, Index j) const;
  Exact product(const Memories& after, Index i, Index j) const;
  /// What the entry must be, or for a solution what its residual must be.
  Exact expected(const Memories& after, int array, Index i, Index j) const;
  void check_number(double found, long double roundoff) const;
  void check_array(const Memories& after, int array, long double roundoff) const;
  long double bound(long double size, long double roundoff) const;

  ElementType type_;
  BlasRequest request_;
  std::array<Guarded, 3> arrays_;
  Index depth_ = 1;
};

}  // namespace overtone::testing
