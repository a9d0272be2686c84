#pragma once

// BLAS on the host or a GPU. docs/blas.md has the formulas and the rules. Each routine works in
// place on its last array, on the context's device, wherever the arrays lie. All of them are
// float32, or all float64. A call is complete when it returns.

#include <array>
#include <complex>

#include "overtone/device_array.h"

namespace overtone::blas {

enum class Layout { kRowMajor, kColumnMajor };
enum class Uplo { kLower, kUpper };
enum class Trans { kNo, kYes };
enum class Diag { kNonUnit, kUnit };
enum class Side { kLeft, kRight };

template <class T>
concept Element = std::is_same_v<const T, const float> || std::is_same_v<const T, const double> ||
    std::is_same_v<const T, const std::complex<float>>;

/// A borrowed matrix, or a vector as one column. Entry (i, j) is data[i * row_stride + j *
/// col_stride], so with a negative stride `data` is still the first entry.
struct Array {
  void* data = nullptr;
  ElementType type = ElementType::kFloat64;
  /// Where `data` points.
  Device device = Device::kCpu;
  Index rows = 0;
  Index cols = 1;
  Index row_stride = 1;
  Index col_stride = 1;
  bool writable = true;

  template <Element T>
  static Array vector(T* data, Index size, Index stride = 1, Device device = Device::kCpu) {
    const ElementType type = std::is_same_v<const T, const float>    ? ElementType::kFloat32
                             : std::is_same_v<const T, const double> ? ElementType::kFloat64
                                                                     : ElementType::kComplex64;
    return {const_cast<std::remove_const_t<T>*>(data),
            type,
            device,
            size,
            1,
            stride,
            1,
            !std::is_const_v<T>};
  }
  /// `leading` is the distance between rows, or columns. Zero means that they lie end to end.
  template <Element T>
  static Array matrix(T* data, Index rows, Index cols, Layout layout = Layout::kRowMajor,
                      Index leading = 0, Device device = Device::kCpu) {
    const bool by_rows = layout == Layout::kRowMajor;
    Array lines = vector(data, by_rows ? rows : cols, leading, device);
    lines.cols = by_rows ? cols : rows;
    if (leading == 0) lines.row_stride = lines.cols;
    return by_rows ? lines : lines.transposed();
  }
  /// Of one dimension or two. It must outlive the result.
  static Array of(const DeviceArray& array);

  Array transposed() const {
    return {data, type, device, cols, rows, col_stride, row_stride, writable};
  }
  Array block(Index top, Index height, Index left, Index width) const;
};

double asum(const Context& context, const Array& x);
void axpy(const Context& context, double alpha, const Array& x, const Array& y);
/// It also takes matrices, with any strides, and complex64, and moves them between devices.
void copy(const Context& context, const Array& x, const Array& y);
double dot(const Context& context, const Array& x, const Array& y);
double nrm2(const Context& context, const Array& x);
void rot(const Context& context, const Array& x, const Array& y, double c, double s);
/// `param` is the flag, h11, h21, h12 and h22.
void rotm(const Context& context, const Array& x, const Array& y,
          const std::array<double, 5>& param);
void scal(const Context& context, double alpha, const Array& x);
void cscal(const Context& context, std::complex<double> alpha, const Array& x);
// NOLINTNEXTLINE(bugprone-exception-escape): it is BLAS's routine
void swap(const Context& context, const Array& x, const Array& y);
/// Counts from zero: the first NaN, else the first largest magnitude. -1 if x is empty.
Index iamax(const Context& context, const Array& x);

void gemv(const Context& context, Trans trans, double alpha, const Array& a, const Array& x,
          double beta, const Array& y);
void ger(const Context& context, double alpha, const Array& x, const Array& y, const Array& a);
void symv(const Context& context, Uplo uplo, double alpha, const Array& a, const Array& x,
          double beta, const Array& y);
void syr(const Context& context, Uplo uplo, double alpha, const Array& x, const Array& a);
void syr2(const Context& context, Uplo uplo, double alpha, const Array& x, const Array& y,
          const Array& a);
void trmv(const Context& context, Uplo uplo, Trans trans, Diag diag, const Array& a,
          const Array& x);
void trsv(const Context& context, Uplo uplo, Trans trans, Diag diag, const Array& a,
          const Array& x);

void gemm(const Context& context, Trans trans_a, Trans trans_b, double alpha, const Array& a,
          const Array& b, double beta, const Array& c);
void gemmtr(const Context& context, Uplo uplo, Trans trans_a, Trans trans_b, double alpha,
            const Array& a, const Array& b, double beta, const Array& c);
void symm(const Context& context, Side side, Uplo uplo, double alpha, const Array& a,
          const Array& b, double beta, const Array& c);
void syrk(const Context& context, Uplo uplo, Trans trans, double alpha, const Array& a, double beta,
          const Array& c);
void syr2k(const Context& context, Uplo uplo, Trans trans, double alpha, const Array& a,
           const Array& b, double beta, const Array& c);
void trmm(const Context& context, Side side, Uplo uplo, Trans trans, Diag diag, double alpha,
          const Array& a, const Array& b);
void trsm(const Context& context, Side side, Uplo uplo, Trans trans, Diag diag, double alpha,
          const Array& a, const Array& b);

}  // namespace overtone::blas
