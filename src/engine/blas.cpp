#include "engine/blas_request.h"

namespace overtone::blas {

double asum(const Context& context, const Array& x) {
  return run_blas(context, {BlasRoutine::kAsum, x}).number;
}

void axpy(const Context& context, double alpha, const Array& x, const Array& y) {
  run_blas(context, {BlasRoutine::kAxpy, x, {}, y, alpha});
}

void copy(const Context& context, const Array& x, const Array& y) {
  run_blas(context, {BlasRoutine::kCopy, x, {}, y});
}

double dot(const Context& context, const Array& x, const Array& y) {
  return run_blas(context, {BlasRoutine::kDot, x, y}).number;
}

double nrm2(const Context& context, const Array& x) {
  return run_blas(context, {BlasRoutine::kNrm2, x}).number;
}

void rot(const Context& context, const Array& x, const Array& y, double c, double s) {
  run_blas(context, {BlasRoutine::kRot, x, {}, y, c, s});
}

void rotm(const Context& context, const Array& x, const Array& y,
          const std::array<double, 5>& param) {
  run_blas(context, {.routine = BlasRoutine::kRotm, .a = x, .c = y, .param = param});
}

void scal(const Context& context, double alpha, const Array& x) {
  run_blas(context, {BlasRoutine::kScal, {}, {}, x, alpha});
}

void cscal(const Context& context, std::complex<double> alpha, const Array& x) {
  run_blas(context, {BlasRoutine::kCscal, {}, {}, x, alpha.real(), alpha.imag()});
}

// NOLINTNEXTLINE(bugprone-exception-escape)
void swap(const Context& context, const Array& x, const Array& y) {
  run_blas(context, {BlasRoutine::kSwap, x, {}, y});
}

Index iamax(const Context& context, const Array& x) {
  return static_cast<Index>(run_blas(context, {BlasRoutine::kIamax, x}).number);
}

void gemv(const Context& context, Trans trans, double alpha, const Array& a, const Array& x,
          double beta, const Array& y) {
  run_blas(context, {BlasRoutine::kGemv, a, x, y, alpha, beta, {}, trans});
}

void ger(const Context& context, double alpha, const Array& x, const Array& y, const Array& a) {
  run_blas(context, {BlasRoutine::kGer, x, y, a, alpha});
}

void symv(const Context& context, Uplo uplo, double alpha, const Array& a, const Array& x,
          double beta, const Array& y) {
  run_blas(context, {BlasRoutine::kSymv, a, x, y, alpha, beta, uplo});
}

void syr(const Context& context, Uplo uplo, double alpha, const Array& x, const Array& a) {
  run_blas(context, {BlasRoutine::kSyr, x, {}, a, alpha, 1, uplo});
}

void syr2(const Context& context, Uplo uplo, double alpha, const Array& x, const Array& y,
          const Array& a) {
  run_blas(context, {BlasRoutine::kSyr2, x, y, a, alpha, 1, uplo});
}

void trmv(const Context& context, Uplo uplo, Trans trans, Diag diag, const Array& a,
          const Array& x) {
  run_blas(context, {BlasRoutine::kTrmv, a, {}, x, 1, 1, uplo, trans, {}, diag});
}

void trsv(const Context& context, Uplo uplo, Trans trans, Diag diag, const Array& a,
          const Array& x) {
  run_blas(context, {BlasRoutine::kTrsv, a, {}, x, 1, 1, uplo, trans, {}, diag});
}

void gemm(const Context& context, Trans trans_a, Trans trans_b, double alpha, const Array& a,
          const Array& b, double beta, const Array& c) {
  run_blas(context, {BlasRoutine::kGemm, a, b, c, alpha, beta, {}, trans_a, trans_b});
}

void gemmtr(const Context& context, Uplo uplo, Trans trans_a, Trans trans_b, double alpha,
            const Array& a, const Array& b, double beta, const Array& c) {
  run_blas(context, {BlasRoutine::kGemmtr, a, b, c, alpha, beta, uplo, trans_a, trans_b});
}

void symm(const Context& context, Side side, Uplo uplo, double alpha, const Array& a,
          const Array& b, double beta, const Array& c) {
  run_blas(context, {BlasRoutine::kSymm, a, b, c, alpha, beta, uplo, {}, {}, {}, side});
}

void syrk(const Context& context, Uplo uplo, Trans trans, double alpha, const Array& a, double beta,
          const Array& c) {
  run_blas(context, {BlasRoutine::kSyrk, a, {}, c, alpha, beta, uplo, trans});
}

void syr2k(const Context& context, Uplo uplo, Trans trans, double alpha, const Array& a,
           const Array& b, double beta, const Array& c) {
  run_blas(context, {BlasRoutine::kSyr2k, a, b, c, alpha, beta, uplo, trans});
}

void trmm(const Context& context, Side side, Uplo uplo, Trans trans, Diag diag, double alpha,
          const Array& a, const Array& b) {
  run_blas(context, {BlasRoutine::kTrmm, a, {}, b, alpha, 1, uplo, trans, {}, diag, side});
}

void trsm(const Context& context, Side side, Uplo uplo, Trans trans, Diag diag, double alpha,
          const Array& a, const Array& b) {
  run_blas(context, {BlasRoutine::kTrsm, a, {}, b, alpha, 1, uplo, trans, {}, diag, side});
}

}  // namespace overtone::blas
