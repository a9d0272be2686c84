// Preloaded into Netlib's test programs, it sends their calls through overtone's C interface.
// SHIM_DEVICE says where they run. At exit it prints how often each routine was called.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "overtone/c_blas.h"

namespace {

// The constants of CBLAS.
constexpr int kRowMajor = 101, kNoTrans = 111, kUpper = 121, kUnit = 132, kLeft = 141;

struct Tally : std::map<std::string, long> {
  Tally() = default;
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally() {
    for (const auto& [name, count] : *this) std::fprintf(stderr, "%s %ld\n", name.c_str(), count);
  }
};

template <class... Parameters, class... Arguments>
void run(const char* name, overtone_status (*routine)(const char*, Parameters...),
         const Arguments&... arguments) {
  static Tally tally;
  ++tally[name];
  if (routine(std::getenv("SHIM_DEVICE"), arguments...) == OVERTONE_OK) return;
  std::fprintf(stderr, "%s\n", overtone_last_error());
  std::abort();
}
#define RUN(routine, ...) run(#routine, overtone_blas_##routine, __VA_ARGS__)

struct Complex {
  float real;
  float imaginary;
};

struct Operand : overtone_array {
  template <class T>
  Operand(const T* first, int64_t height, int64_t width, int64_t down, int64_t across)
      : overtone_array{const_cast<T*>(first), height, width, down, across, type_of(first)} {}
  operator const overtone_array*() const { return this; }

  static overtone_type type_of(const float* /*x*/) { return OVERTONE_FLOAT32; }
  static overtone_type type_of(const double* /*x*/) { return OVERTONE_FLOAT64; }
  static overtone_type type_of(const Complex* /*x*/) { return OVERTONE_COMPLEX64; }
};

/// BLAS points at the lowest address, and overtone at the first entry.
template <class T>
Operand vector(int n, const T* x, int step) {
  const int64_t size = std::max(n, 0);
  return {step < 0 && n > 0 ? x + (1 - size) * step : x, size, 1, step, 1};
}

/// One whose op has that shape.
template <class T>
Operand matrix(int layout, int rows, int columns, const T* a, int lead, int op = kNoTrans) {
  if (op != kNoTrans) std::swap(rows, columns);
  return {a, rows, columns, layout == kRowMajor ? lead : 1, layout == kRowMajor ? 1 : lead};
}

template <class T>
Operand square(int layout, int side, int m, int n, const T* a, int lead) {
  return matrix(layout, side == kLeft ? m : n, side == kLeft ? m : n, a, lead);
}

int transposed(int op) { return op == kNoTrans ? OVERTONE_NO_TRANS : OVERTONE_TRANS; }
int triangle(int uplo) { return uplo == kUpper ? OVERTONE_UPPER : OVERTONE_LOWER; }
int diagonal(int diag) { return diag == kUnit ? OVERTONE_UNIT : OVERTONE_NON_UNIT; }
int hand(int side) { return side == kLeft ? OVERTONE_LEFT : OVERTONE_RIGHT; }

/// overtone refuses a stride of zero, with which BLAS copies one value again and again.
template <class T>
void copy(int n, const T* x, int incx, T* y, int incy) {
  if (incx == 0 && incy == 0) return RUN(copy, vector(n > 0, x, 1), vector(n > 0, y, 1));
  RUN(copy, vector(n, x, incx), vector(n, y, incy));
}

/// With SHIM_GEMMTR set, A A' is taken as a product of two matrices.
template <class T>
void rank_update(int layout, int uplo, int op, int n, int k, T alpha, const T* a, int lda, T beta,
                 T* c, int ldc) {
  const Operand factor = matrix(layout, n, k, a, lda, op);
  const Operand result = matrix(layout, n, n, c, ldc);
  if (std::getenv("SHIM_GEMMTR") == nullptr)
    return RUN(syrk, triangle(uplo), transposed(op), alpha, factor, beta, result);
  RUN(gemmtr, triangle(uplo), transposed(op), 1 - transposed(op), alpha, factor, factor, beta,
      result);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
// Level 1 has Fortran's names, since only those programs test rotm.
#define PAIR(T) const int *n, T *x, const int *incx, T *y, const int *incy
#define X vector(*n, x, *incx)
#define Y vector(*n, y, *incy)
#define LEVEL_1(p, T)                                                                         \
  T p##asum_(const int* n, T* x, const int* incx) {                                           \
    double result = 0;                                                                        \
    RUN(asum, X, &result);                                                                    \
    return static_cast<T>(result);                                                            \
  }                                                                                           \
  T p##nrm2_(const int* n, T* x, const int* incx) {                                           \
    double result = 0;                                                                        \
    RUN(nrm2, X, &result);                                                                    \
    return static_cast<T>(result);                                                            \
  }                                                                                           \
  T p##dot_(PAIR(T)) {                                                                        \
    double result = 0;                                                                        \
    RUN(dot, X, Y, &result);                                                                  \
    return static_cast<T>(result);                                                            \
  }                                                                                           \
  int i##p##amax_(const int* n, T* x, const int* incx) {                                      \
    int64_t result = 0;                                                                       \
    RUN(iamax, X, &result);                                                                   \
    return static_cast<int>(result + 1);                                                      \
  }                                                                                           \
  void p##axpy_(const int* n, const T* alpha, T* x, const int* incx, T* y, const int* incy) { \
    RUN(axpy, *alpha, X, Y);                                                                  \
  }                                                                                           \
  void p##copy_(PAIR(T)) { copy(*n, x, *incx, y, *incy); }                                    \
  void p##swap_(PAIR(T)) { RUN(swap, X, Y); }                                                 \
  void p##rot_(PAIR(T), const T* c, const T* s) { RUN(rot, X, Y, *c, *s); }                   \
  void p##rotm_(PAIR(T), const T* h) {                                                        \
    const double param[] = {h[0], h[1], h[2], h[3], h[4]};                                    \
    RUN(rotm, X, Y, param);                                                                   \
  }                                                                                           \
  void p##scal_(const int* n, const T* alpha, T* x, const int* incx) { RUN(scal, *alpha, X); }

#define TRIANGULAR(p, T, mv, mm)                                                              \
  void cblas_##p##mv(int layout, int uplo, int op, int diag, int n, T* a, int lda, T* x,      \
                     int incx) {                                                              \
    RUN(mv, triangle(uplo), transposed(op), diagonal(diag), matrix(layout, n, n, a, lda),     \
        vector(n, x, incx));                                                                  \
  }                                                                                           \
  void cblas_##p##mm(int layout, int side, int uplo, int op, int diag, int m, int n, T alpha, \
                     T* a, int lda, T* b, int ldb) {                                          \
    RUN(mm, hand(side), triangle(uplo), transposed(op), diagonal(diag), alpha,                \
        square(layout, side, m, n, a, lda), matrix(layout, m, n, b, ldb));                    \
  }

// With an empty A, BLAS's gemv leaves y unscaled, unlike its gemm and unlike overtone.
#define LEVEL_2(p, T)                                                                              \
  void cblas_##p##gemv(int layout, int op, int m, int n, T alpha, T* a, int lda, T* x, int incx,   \
                       T beta, T* y, int incy) {                                                   \
    if (m == 0 || n == 0) return;                                                                  \
    RUN(gemv, transposed(op), alpha, matrix(layout, m, n, a, lda),                                 \
        vector(op == kNoTrans ? n : m, x, incx), beta, vector(op == kNoTrans ? m : n, y, incy));   \
  }                                                                                                \
  void cblas_##p##symv(int layout, int uplo, int n, T alpha, T* a, int lda, T* x, int incx,        \
                       T beta, T* y, int incy) {                                                   \
    RUN(symv, triangle(uplo), alpha, matrix(layout, n, n, a, lda), vector(n, x, incx), beta,       \
        vector(n, y, incy));                                                                       \
  }                                                                                                \
  void cblas_##p##ger(int layout, int m, int n, T alpha, T* x, int incx, T* y, int incy, T* a,     \
                      int lda) {                                                                   \
    RUN(ger, alpha, vector(m, x, incx), vector(n, y, incy), matrix(layout, m, n, a, lda));         \
  }                                                                                                \
  void cblas_##p##syr(int layout, int uplo, int n, T alpha, T* x, int incx, T* a, int lda) {       \
    RUN(syr, triangle(uplo), alpha, vector(n, x, incx), matrix(layout, n, n, a, lda));             \
  }                                                                                                \
  void cblas_##p##syr2(int layout, int uplo, int n, T alpha, T* x, int incx, T* y, int incy, T* a, \
                       int lda) {                                                                  \
    RUN(syr2, triangle(uplo), alpha, vector(n, x, incx), vector(n, y, incy),                       \
        matrix(layout, n, n, a, lda));                                                             \
  }

#define LEVEL_3(p, T)                                                                              \
  void cblas_##p##gemm(int layout, int op_a, int op_b, int m, int n, int k, T alpha, T* a,         \
                       int lda, T* b, int ldb, T beta, T* c, int ldc) {                            \
    RUN(gemm, transposed(op_a), transposed(op_b), alpha, matrix(layout, m, k, a, lda, op_a),       \
        matrix(layout, k, n, b, ldb, op_b), beta, matrix(layout, m, n, c, ldc));                   \
  }                                                                                                \
  void cblas_##p##symm(int layout, int side, int uplo, int m, int n, T alpha, T* a, int lda, T* b, \
                       int ldb, T beta, T* c, int ldc) {                                           \
    RUN(symm, hand(side), triangle(uplo), alpha, square(layout, side, m, n, a, lda),               \
        matrix(layout, m, n, b, ldb), beta, matrix(layout, m, n, c, ldc));                         \
  }                                                                                                \
  void cblas_##p##syrk(int layout, int uplo, int op, int n, int k, T alpha, T* a, int lda, T beta, \
                       T* c, int ldc) {                                                            \
    rank_update(layout, uplo, op, n, k, alpha, a, lda, beta, c, ldc);                              \
  }                                                                                                \
  void cblas_##p##syr2k(int layout, int uplo, int op, int n, int k, T alpha, T* a, int lda, T* b,  \
                        int ldb, T beta, T* c, int ldc) {                                          \
    RUN(syr2k, triangle(uplo), transposed(op), alpha, matrix(layout, n, k, a, lda, op),            \
        matrix(layout, n, k, b, ldb, op), beta, matrix(layout, n, n, c, ldc));                     \
  }

#define ROUTINES(p, T) \
  LEVEL_1(p, T)        \
  LEVEL_2(p, T) LEVEL_3(p, T) TRIANGULAR(p, T, trmv, trmm) TRIANGULAR(p, T, trsv, trsm)

extern "C" {
ROUTINES(s, float)
ROUTINES(d, double)
void cscal_(const int* n, const Complex* alpha, Complex* x, const int* incx) {
  RUN(cscal, alpha->real, alpha->imaginary, X);
}
}
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
