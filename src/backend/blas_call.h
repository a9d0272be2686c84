#pragma once

// A BLAS call as a device sees it. Transposes and sides have been folded into the arrays' strides,
// no array is empty, alpha is not zero, and all the arrays are in the device's own memory.

#include "core/inline.h"
#include "overtone/blas.h"

namespace overtone {

enum class BlasRoutine {
  // Of a, or of a and b.
  kAsum,
  kDot,
  kNrm2,
  kIamax,
  /// c = a, in `part`, for any strides.
  kCopy,
  /// c = beta c, likewise. It is no routine of its own.
  kRescale,
  /// c += alpha a
  kAxpy,
  /// c = alpha c
  kScal,
  /// c = (alpha + i beta) c
  kCscal,
  // These write a and c.
  kSwap,
  kRot,
  kRotm,
  // Each is its namesake below, for vectors.
  kGemv,
  kSymv,
  kTrmv,
  kTrsv,
  /// c += alpha a b'
  kGer,
  kSyr,
  kSyr2,
  /// c = alpha a b + beta c
  kGemm,
  kGemmtr,
  /// Likewise for a symmetric a. b has the layout of c.
  kSymm,
  /// c = alpha a c
  kTrmm,
  /// a c = alpha c, solved for the first c.
  kTrsm,
  /// c = alpha a a' + beta c
  kSyrk,
  /// c = alpha (a b' + b a') + beta c. b has the layout of a.
  kSyr2k
};

inline bool reduces(BlasRoutine routine) { return routine <= BlasRoutine::kIamax; }
inline bool writes_two(BlasRoutine routine) {
  return routine >= BlasRoutine::kSwap && routine <= BlasRoutine::kRotm;
}
inline int level_of(BlasRoutine routine) {
  return routine < BlasRoutine::kGemv ? 1 : routine < BlasRoutine::kGemm ? 2 : 3;
}
/// Whether `part` speaks of a. Otherwise it speaks of c.
bool has_square_a(BlasRoutine routine);

/// A triangle holds the diagonal.
enum class Part { kAll, kLower, kUpper };
inline Part flipped(Part part) {
  return part == Part::kAll ? part : part == Part::kLower ? Part::kUpper : Part::kLower;
}
OVERTONE_INLINE bool lies_in(Part part, Index i, Index j) {
  return part == Part::kAll || (part == Part::kLower ? j <= i : j >= i);
}

/// Whose code a GPU runs. kDriver is for a copy of dense arrays.
enum class BlasKernel { kFastest, kOwn, kVendor, kDriver };

struct BlasCall {
  BlasRoutine routine;
  blas::Array a;
  blas::Array b;
  blas::Array c;
  double alpha = 1;
  double beta = 0;
  Part part = Part::kAll;
  bool unit = false;
  /// (a, c) = (h[0] a + h[1] c, h[2] a + h[3] c)
  std::array<double, 4> h{};
  BlasKernel kernel = BlasKernel::kFastest;

  ElementType type() const { return reduces(routine) ? a.type : c.type; }
};

struct BlasResult {
  /// Of a reduction.
  double number = 0;
  /// Whose code ran.
  const char* kernel = "";
};

/// Whether cuBLAS has the faster kernel, as measured on an H200.
bool prefers_vendor(const BlasCall& call);
/// One block of CUDA's threads multiplies a vector by a matrix up to this size.
inline constexpr int kSmallMatrix = 64;

/// A matrix has a unit stride one way, and a leading dimension the other.
inline bool column_major(const blas::Array& a) {
  return a.row_stride == 1 && (a.col_stride != 1 || a.rows == 1);
}
inline Index leading_dimension(const blas::Array& a) {
  return column_major(a) ? a.col_stride : a.row_stride;
}
/// The same shape at `data`, in that layout and with no gaps.
blas::Array packed_like(const blas::Array& a, bool by_columns, void* data, Device device);
/// From its lowest address to its highest, in elements.
Index span_of(const blas::Array& a);

template <class T>
T* values_of(const blas::Array& a) {
  return static_cast<T*>(a.data);
}
/// Where a library wants a vector's pointer.
template <class T>
T* lowest_of(const blas::Array& x) {
  return values_of<T>(x) + (x.row_stride < 0 ? (x.rows - 1) * x.row_stride : 0);
}

/// Calls visit with a zero of the type. Complex64 is as large as float64, which serves to copy it.
template <class Visit>
auto with_real(ElementType type, Visit visit) {
  return type == ElementType::kFloat32 ? visit(float{}) : visit(double{});
}

/// A call of level 2 or 3 in the terms of a column-major library.
struct ColumnMajorCall : BlasCall {
  explicit ColumnMajorCall(const BlasCall& call);

  bool right = false;
  bool trans_a = false;
  bool trans_b = false;
  /// Of the triangle as it is stored.
  bool upper = false;
};

}  // namespace overtone
