#include "backend/cuda/blas_vendor.h"

#include <algorithm>
#include <limits>

namespace overtone::cuda {
namespace {

/// Int is int, or Index for the routines that end in _64.
template <class T, class Int>
class Cublas {
 public:
  explicit Cublas(const LibraryCalls& library) : library_(library) {}

  void on_vectors(const BlasCall& call, void* result) const {
    const Int n = rows(reduces(call.routine) ? call.a : call.c);
    T* x = lowest_of<T>(call.a);
    T* y = lowest_of<T>(call.c);
    const Int incx = step(call.a);
    const Int incy = step(call.c);
    const std::array<T, 5> h{-1, T(call.h[0]), T(call.h[2]), T(call.h[1]), T(call.h[3])};
    const T alpha(call.alpha);
    alignas(8) const std::array factor{float(call.alpha), float(call.beta)};
    switch (call.routine) {
      case BlasRoutine::kAsum:
        return reduce(named("asum"), n, x, std::abs(incx), result);
      case BlasRoutine::kDot:
        return reduce(named("dot"), n, x, incx, lowest_of<T>(call.b), step(call.b), result);
      case BlasRoutine::kNrm2:
        return reduce(named("nrm2"), n, x, std::abs(incx), result);
      case BlasRoutine::kIamax:
        return reduce(sizeof(T) == 4 ? "Isamax_v2" : "Idamax_v2", n, x, std::abs(incx), result);
      case BlasRoutine::kAxpy:
        return run(named("axpy"), n, &alpha, x, incx, y, incy);
      case BlasRoutine::kCopy:
        return run(named("copy"), n, x, incx, y, incy);
      case BlasRoutine::kScal:
        return run(named("scal"), n, &alpha, y, std::abs(incy));
      case BlasRoutine::kCscal:
        return run("Cscal_v2", n, factor.data(), y, std::abs(incy));
      case BlasRoutine::kSwap:
        return run(named("swap"), n, x, incx, y, incy);
      case BlasRoutine::kRot:
        return run(named("rot"), n, x, incx, y, incy, &h[1], &h[3]);
      default:
        return run(named("rotm"), n, x, incx, y, incy, h.data());
    }
  }

  void on_matrices(const ColumnMajorCall& call) const {
    const int trans_a = call.trans_a ? 1 : 0;
    const int trans_b = call.trans_b ? 1 : 0;
    const int uplo = call.upper ? 1 : 0;
    const int diag = call.unit ? 1 : 0;
    const int side = call.right ? 1 : 0;
    const std::array factors{T(call.alpha), T(call.beta)};
    const T *alpha = factors.data(), *beta = alpha + 1;
    const blas::Array &a = call.a, &b = call.b, &c = call.c;
    T *pa = lowest_of<T>(a), *pb = lowest_of<T>(b), *pc = lowest_of<T>(c);
    const Int m = rows(c), n = rows(c.transposed()), k = rows(a.transposed());
    switch (call.routine) {
      case BlasRoutine::kGemv:
        return run(named("gemv"), trans_a, call.trans_a ? k : m, call.trans_a ? m : k, alpha, pa,
                   lead(a), pb, step(b), beta, pc, step(c));
      case BlasRoutine::kSymv:
        return run(named("symv"), uplo, m, alpha, pa, lead(a), pb, step(b), beta, pc, step(c));
      case BlasRoutine::kTrmv:
      case BlasRoutine::kTrsv:
        return run(named(call.routine == BlasRoutine::kTrmv ? "trmv" : "trsv"), uplo, trans_a, diag,
                   m, pa, lead(a), pc, step(c));
      case BlasRoutine::kGer:
        return run(named("ger"), m, n, alpha, pa, step(a), pb, step(b), pc, lead(c));
      case BlasRoutine::kSyr:
        return run(named("syr"), uplo, m, alpha, pa, step(a), pc, lead(c));
      case BlasRoutine::kSyr2:
        return run(named("syr2"), uplo, m, alpha, pa, step(a), pb, step(b), pc, lead(c));
      case BlasRoutine::kSymm:
        return run(named("symm"), side, uplo, m, n, alpha, pa, lead(a), pb, lead(b), beta, pc,
                   lead(c));
      case BlasRoutine::kTrmm:
        return run(named("trmm"), side, uplo, trans_a, diag, m, n, alpha, pa, lead(a), pc, lead(c),
                   pc, lead(c));
      case BlasRoutine::kTrsm:
        return run(named("trsm"), side, uplo, trans_a, diag, m, n, alpha, pa, lead(a), pc, lead(c));
      case BlasRoutine::kSyrk:
        return run(named("syrk"), uplo, trans_a, m, k, alpha, pa, lead(a), beta, pc, lead(c));
      case BlasRoutine::kSyr2k:
        return run(named("syr2k"), uplo, trans_a, m, k, alpha, pa, lead(a), pb, lead(b), beta, pc,
                   lead(c));
      default:
        if (call.routine == BlasRoutine::kGemmtr && trans_a != trans_b)
          return run(named("syrkx", ""), uplo, trans_a, m, k, alpha, pa, lead(a), pb, lead(b), beta,
                     pc, lead(c));
        return run(named("gemm"), trans_a, trans_b, m, n, k, alpha, pa, lead(a), pb, lead(b), beta,
                   pc, lead(c));
    }
  }

 private:
  static Int rows(const blas::Array& a) { return static_cast<Int>(a.rows); }
  static Int step(const blas::Array& x) { return static_cast<Int>(x.row_stride); }
  static Int lead(const blas::Array& a) { return static_cast<Int>(leading_dimension(a)); }
  static std::string named(const char* routine, const char* version = "_v2") {
    return text(sizeof(T) == 4 ? "S" : "D", routine, version);
  }

  template <class... Arguments>
  void run(const std::string& routine, Arguments... arguments) const {
    library_.call(text("cublas", routine, sizeof(Int) == 8 ? "_64" : "").c_str(), arguments...);
  }
  template <class... Arguments>
  void reduce(const std::string& routine, Arguments... arguments) const {
    const auto point_to = [&](int memory) { library_.call("cublasSetPointerMode_v2", memory); };
    point_to(1);
    try {
      run(routine, arguments...);
    } catch (const DeviceError&) {
      point_to(0);
      throw;
    }
    point_to(0);
  }

  const LibraryCalls& library_;
};

}  // namespace

void call_cublas(const LibraryCalls& library, const BlasCall& call, void* result) {
  const auto run = [&](const auto& cublas) {
    if (level_of(call.routine) == 1) return cublas.on_vectors(call, result);
    cublas.on_matrices(ColumnMajorCall(call));
  };
  const Index span = std::max({span_of(call.a), span_of(call.b), span_of(call.c)});
  with_real(call.type(), [&]<class T>(T) {
    if (span > std::numeric_limits<int>::max()) return run(Cublas<T, Index>(library));
    run(Cublas<T, int>(library));
  });
}

}  // namespace overtone::cuda
