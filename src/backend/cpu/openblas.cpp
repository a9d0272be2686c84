#include "backend/cpu/openblas.h"

#include <stdexcept>

// Declares a routine in both precisions, and `name<T>`, which picks one.
#define OVERTONE_CBLAS(name, narrow, wide, ...)                 \
  template <class T>                                            \
  using name##_type = __VA_ARGS__;                              \
  extern "C" name##_type<float> OVERTONE_BLAS(cblas_##narrow);  \
  extern "C" name##_type<double> OVERTONE_BLAS(cblas_##wide);   \
  template <class T>                                            \
  constexpr name##_type<T>* name = OVERTONE_BLAS(cblas_##wide); \
  template <>                                                   \
  constexpr name##_type<float>* name<float> = OVERTONE_BLAS(cblas_##narrow)

namespace overtone::cpu::cblas {

OVERTONE_CBLAS(asum, sasum, dasum, T(int, T*, int));
OVERTONE_CBLAS(dot, sdot, ddot, T(int, T*, int, T*, int));
OVERTONE_CBLAS(nrm2, snrm2, dnrm2, T(int, T*, int));
OVERTONE_CBLAS(iamax, isamax, idamax, std::size_t(int, T*, int));
OVERTONE_CBLAS(axpy, saxpy, daxpy, void(int, T, T*, int, T*, int));
OVERTONE_CBLAS(scal, sscal, dscal, void(int, T, T*, int));
OVERTONE_CBLAS(swap, sswap, dswap, void(int, T*, int, T*, int));
OVERTONE_CBLAS(rot, srot, drot, void(int, T*, int, T*, int, T, T));
OVERTONE_CBLAS(rotm, srotm, drotm, void(int, T*, int, T*, int, const T*));
OVERTONE_CBLAS(gemv, sgemv, dgemv, void(int, int, int, int, T, T*, int, T*, int, T, T*, int));
OVERTONE_CBLAS(symv, ssymv, dsymv, void(int, int, int, T, T*, int, T*, int, T, T*, int));
OVERTONE_CBLAS(trmv, strmv, dtrmv, void(int, int, int, int, int, T*, int, T*, int));
OVERTONE_CBLAS(trsv, strsv, dtrsv, trmv_type<T>);
OVERTONE_CBLAS(ger, sger, dger, void(int, int, int, T, T*, int, T*, int, T*, int));
OVERTONE_CBLAS(syr, ssyr, dsyr, void(int, int, int, T, T*, int, T*, int));
OVERTONE_CBLAS(syr2, ssyr2, dsyr2, ger_type<T>);
OVERTONE_CBLAS(gemm, sgemm, dgemm,
               void(int, int, int, int, int, int, T, T*, int, T*, int, T, T*, int));
OVERTONE_CBLAS(symm, ssymm, dsymm, void(int, int, int, int, int, T, T*, int, T*, int, T, T*, int));
OVERTONE_CBLAS(trmm, strmm, dtrmm, void(int, int, int, int, int, int, int, T, T*, int, T*, int));
OVERTONE_CBLAS(trsm, strsm, dtrsm, trmm_type<T>);
OVERTONE_CBLAS(syrk, ssyrk, dsyrk, void(int, int, int, int, int, T, T*, int, T, T*, int));
OVERTONE_CBLAS(syr2k, ssyr2k, dsyr2k, symm_type<T>);

extern "C" {
void OVERTONE_BLAS(cblas_cscal)(int, const void*, void*, int);
int OVERTONE_BLAS(openblas_get_num_threads)();
void OVERTONE_BLAS(openblas_set_num_threads)(int);
}

namespace {

constexpr int kColumnMajor = 102;

int rows(const blas::Array& a) { return static_cast<int>(a.rows); }
int cols(const blas::Array& a) { return static_cast<int>(a.cols); }
int step(const blas::Array& x) { return static_cast<int>(x.row_stride); }
int lead(const blas::Array& a) { return static_cast<int>(leading_dimension(a)); }

template <class T>
double on_vectors(const BlasCall& call) {
  const int n = rows(reduces(call.routine) ? call.a : call.c);
  T* x = lowest_of<T>(call.a);
  T* y = lowest_of<T>(call.c);
  const int incx = step(call.a);
  const int incy = step(call.c);
  const std::array<T, 5> h{-1, T(call.h[0]), T(call.h[2]), T(call.h[1]), T(call.h[3])};
  const std::complex<float> factor(float(call.alpha), float(call.beta));
  switch (call.routine) {
    case BlasRoutine::kAsum:
      return asum<T>(n, x, incx);
    case BlasRoutine::kDot:
      return dot<T>(n, x, incx, lowest_of<T>(call.b), step(call.b));
    case BlasRoutine::kNrm2:
      return nrm2<T>(n, x, incx);
    case BlasRoutine::kIamax:
      return static_cast<double>(iamax<T>(n, x, incx));
    case BlasRoutine::kAxpy:
      axpy<T>(n, T(call.alpha), x, incx, y, incy);
      break;
    case BlasRoutine::kScal:
      scal<T>(n, T(call.alpha), y, incy);
      break;
    case BlasRoutine::kCscal:
      OVERTONE_BLAS(cblas_cscal)(n, &factor, y, incy);
      break;
    case BlasRoutine::kSwap:
      swap<T>(n, x, incx, y, incy);
      break;
    case BlasRoutine::kRot:
      rot<T>(n, x, incx, y, incy, h[1], h[3]);
      break;
    default:
      rotm<T>(n, x, incx, y, incy, h.data());
  }
  return 0;
}

template <class T>
void on_matrices(const ColumnMajorCall& call) {
  const int trans_a = call.trans_a ? 112 : 111;
  const int trans_b = call.trans_b ? 112 : 111;
  const int uplo = call.upper ? 121 : 122;
  const int diag = call.unit ? 132 : 131;
  const int side = call.right ? 142 : 141;
  const T alpha(call.alpha);
  const T beta(call.beta);
  const blas::Array &a = call.a, &b = call.b, &c = call.c;
  T *pa = lowest_of<T>(a), *pb = lowest_of<T>(b), *pc = lowest_of<T>(c);
  const int m = rows(c), n = cols(c), k = cols(a);
  switch (call.routine) {
    case BlasRoutine::kGemv:
      return gemv<T>(kColumnMajor, trans_a, call.trans_a ? k : m, call.trans_a ? m : k, alpha, pa,
                     lead(a), pb, step(b), beta, pc, step(c));
    case BlasRoutine::kSymv:
      return symv<T>(kColumnMajor, uplo, m, alpha, pa, lead(a), pb, step(b), beta, pc, step(c));
    case BlasRoutine::kTrmv:
    case BlasRoutine::kTrsv:
      return (call.routine == BlasRoutine::kTrmv ? trmv<T> : trsv<T>)(kColumnMajor, uplo, trans_a,
                                                                      diag, m, pa, lead(a), pc,
                                                                      step(c));
    case BlasRoutine::kGer:
      return ger<T>(kColumnMajor, m, n, alpha, pa, step(a), pb, step(b), pc, lead(c));
    case BlasRoutine::kSyr:
      return syr<T>(kColumnMajor, uplo, m, alpha, pa, step(a), pc, lead(c));
    case BlasRoutine::kSyr2:
      return syr2<T>(kColumnMajor, uplo, m, alpha, pa, step(a), pb, step(b), pc, lead(c));
    case BlasRoutine::kGemm:
      return gemm<T>(kColumnMajor, trans_a, trans_b, m, n, k, alpha, pa, lead(a), pb, lead(b), beta,
                     pc, lead(c));
    case BlasRoutine::kSymm:
      return symm<T>(kColumnMajor, side, uplo, m, n, alpha, pa, lead(a), pb, lead(b), beta, pc,
                     lead(c));
    case BlasRoutine::kTrmm:
    case BlasRoutine::kTrsm:
      return (call.routine == BlasRoutine::kTrmm ? trmm<T> : trsm<T>)(kColumnMajor, side, uplo,
                                                                      trans_a, diag, m, n, alpha,
                                                                      pa, lead(a), pc, lead(c));
    case BlasRoutine::kSyrk:
      return syrk<T>(kColumnMajor, uplo, trans_a, m, k, alpha, pa, lead(a), beta, pc, lead(c));
    case BlasRoutine::kSyr2k:
      return syr2k<T>(kColumnMajor, uplo, trans_a, m, k, alpha, pa, lead(a), pb, lead(b), beta, pc,
                      lead(c));
    default:
      throw std::logic_error("OpenBLAS is not called for this routine");
  }
}

}  // namespace
}  // namespace overtone::cpu::cblas

namespace overtone::cpu {

void use_one_thread() {
  if (cblas::OVERTONE_BLAS(openblas_get_num_threads)() != 1)
    cblas::OVERTONE_BLAS(openblas_set_num_threads)(1);
}

double call_openblas(const BlasCall& call) {
  use_one_thread();
  return with_real(call.type(), [&]<class T>(T) {
    if (level_of(call.routine) == 1) return cblas::on_vectors<T>(call);
    cblas::on_matrices<T>(ColumnMajorCall(call));
    return 0.0;
  });
}

}  // namespace overtone::cpu
