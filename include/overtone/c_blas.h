#pragma once

/* BLAS on the host or a GPU, for C. docs/blas.md has the formulas and the rules. `device` is where
 * a call runs: "auto" or NULL, "cpu", "cuda", "webgpu" or "scalar". Its arrays may lie anywhere. */

#include "overtone/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef int overtone_type;
typedef int overtone_memory;
typedef int overtone_uplo;
typedef int overtone_trans;
typedef int overtone_diag;
typedef int overtone_side;

enum { OVERTONE_FLOAT64 = 0, OVERTONE_FLOAT32 = 1, OVERTONE_COMPLEX64 = 2 };
enum { OVERTONE_HOST = 0, OVERTONE_CUDA = 1, OVERTONE_WEBGPU = 2 };
enum { OVERTONE_LOWER = 0, OVERTONE_UPPER = 1 };
enum { OVERTONE_NO_TRANS = 0, OVERTONE_TRANS = 1 };
enum { OVERTONE_NON_UNIT = 0, OVERTONE_UNIT = 1 };
enum { OVERTONE_LEFT = 0, OVERTONE_RIGHT = 1 };

/* A matrix, or a vector as one column. Entry (i, j) is data[i * row_stride + j * column_stride], so
 * with a negative stride `data` is still the first entry. */
typedef struct overtone_array {
  void* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  overtone_type type;
  overtone_memory memory;
  /* NULL, unless overtone_array_create has set it. */
  void* owner;
} overtone_array;
/* NOLINTEND(modernize-use-using) */

/* Row-major and unset. overtone_blas_copy moves values in and out. */
overtone_status overtone_array_create(overtone_memory memory, overtone_type type, int64_t rows,
                                      int64_t columns, overtone_array* array);
/* Frees what that made, and empties the array. It takes NULL. */
void overtone_array_free(overtone_array* array);

overtone_status overtone_blas_asum(const char* device, const overtone_array* x, double* result);
overtone_status overtone_blas_axpy(const char* device, double alpha, const overtone_array* x,
                                   const overtone_array* y);
overtone_status overtone_blas_copy(const char* device, const overtone_array* x,
                                   const overtone_array* y);
overtone_status overtone_blas_dot(const char* device, const overtone_array* x,
                                  const overtone_array* y, double* result);
overtone_status overtone_blas_nrm2(const char* device, const overtone_array* x, double* result);
overtone_status overtone_blas_rot(const char* device, const overtone_array* x,
                                  const overtone_array* y, double c, double s);
overtone_status overtone_blas_rotm(const char* device, const overtone_array* x,
                                   const overtone_array* y, const double* param);
overtone_status overtone_blas_scal(const char* device, double alpha, const overtone_array* x);
overtone_status overtone_blas_cscal(const char* device, double alpha_real, double alpha_imaginary,
                                    const overtone_array* x);
overtone_status overtone_blas_swap(const char* device, const overtone_array* x,
                                   const overtone_array* y);
overtone_status overtone_blas_iamax(const char* device, const overtone_array* x, int64_t* result);

overtone_status overtone_blas_gemv(const char* device, overtone_trans trans, double alpha,
                                   const overtone_array* a, const overtone_array* x, double beta,
                                   const overtone_array* y);
overtone_status overtone_blas_ger(const char* device, double alpha, const overtone_array* x,
                                  const overtone_array* y, const overtone_array* a);
overtone_status overtone_blas_symv(const char* device, overtone_uplo uplo, double alpha,
                                   const overtone_array* a, const overtone_array* x, double beta,
                                   const overtone_array* y);
overtone_status overtone_blas_syr(const char* device, overtone_uplo uplo, double alpha,
                                  const overtone_array* x, const overtone_array* a);
overtone_status overtone_blas_syr2(const char* device, overtone_uplo uplo, double alpha,
                                   const overtone_array* x, const overtone_array* y,
                                   const overtone_array* a);
overtone_status overtone_blas_trmv(const char* device, overtone_uplo uplo, overtone_trans trans,
                                   overtone_diag diag, const overtone_array* a,
                                   const overtone_array* x);
overtone_status overtone_blas_trsv(const char* device, overtone_uplo uplo, overtone_trans trans,
                                   overtone_diag diag, const overtone_array* a,
                                   const overtone_array* x);

overtone_status overtone_blas_gemm(const char* device, overtone_trans trans_a,
                                   overtone_trans trans_b, double alpha, const overtone_array* a,
                                   const overtone_array* b, double beta, const overtone_array* c);
overtone_status overtone_blas_gemmtr(const char* device, overtone_uplo uplo, overtone_trans trans_a,
                                     overtone_trans trans_b, double alpha, const overtone_array* a,
                                     const overtone_array* b, double beta, const overtone_array* c);
overtone_status overtone_blas_symm(const char* device, overtone_side side, overtone_uplo uplo,
                                   double alpha, const overtone_array* a, const overtone_array* b,
                                   double beta, const overtone_array* c);
overtone_status overtone_blas_syrk(const char* device, overtone_uplo uplo, overtone_trans trans,
                                   double alpha, const overtone_array* a, double beta,
                                   const overtone_array* c);
overtone_status overtone_blas_syr2k(const char* device, overtone_uplo uplo, overtone_trans trans,
                                    double alpha, const overtone_array* a, const overtone_array* b,
                                    double beta, const overtone_array* c);
overtone_status overtone_blas_trmm(const char* device, overtone_side side, overtone_uplo uplo,
                                   overtone_trans trans, overtone_diag diag, double alpha,
                                   const overtone_array* a, const overtone_array* b);
overtone_status overtone_blas_trsm(const char* device, overtone_side side, overtone_uplo uplo,
                                   overtone_trans trans, overtone_diag diag, double alpha,
                                   const overtone_array* a, const overtone_array* b);

#ifdef __cplusplus
}
#endif
