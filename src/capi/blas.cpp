#include "overtone/blas.h"

#include <algorithm>

#include "capi/guard.h"
#include "offload/residency.h"
#include "overtone/c_blas.h"

namespace overtone::capi {
namespace {

template <class Option>
Option option(int value, const char* name) {
  require(value == 0 || value == 1, name, " must be one of its two constants; got ", value);
  return static_cast<Option>(value);
}

ElementType element_of(overtone_type type, const char* name) {
  constexpr std::array kTypes{ElementType::kFloat64, ElementType::kFloat32,
                              ElementType::kComplex64};
  require(type >= 0 && type < std::ssize(kTypes), name, " has the unknown type ", type);
  return kTypes.at(type);
}

Device device_of(overtone_memory memory, const char* name) {
  constexpr std::array kMemories{Device::kCpu, Device::kCuda, Device::kWebGpu};
  require(memory >= 0 && memory < std::ssize(kMemories), name, " has the unknown memory ", memory);
  return kMemories.at(memory);
}

blas::Array viewed(const overtone_array* array, const char* name) {
  const overtone_array& own = *needed(array, name);
  return {own.data,
          element_of(own.type, name),
          device_of(own.memory, name),
          own.rows,
          own.columns,
          own.row_stride,
          own.column_stride};
}

std::array<double, 5> five_of(const double* param) {
  std::array<double, 5> own{};
  std::copy_n(needed(param, "param"), own.size(), own.begin());
  return own;
}

template <class Action>
overtone_status on_device(const char* device, Action action) {
  return guarded([&](Context context) {
    if (device != nullptr) context.device = parse_device(device);
    action(context);
  });
}

}  // namespace
}  // namespace overtone::capi

using namespace overtone;
using namespace overtone::capi;

overtone_status overtone_array_create(overtone_memory memory, overtone_type type, int64_t rows,
                                      int64_t columns, overtone_array* array) {
  return guarded([&](const Context& context) {
    needed(array, "array");
    require(rows >= 0 && columns >= 0 &&
                static_cast<double>(rows) * static_cast<double>(columns) < 0x1p56,
            "there can be no array of ", rows, " x ", columns);
    auto* owner = new DeviceArray(allocate_array(context, device_of(memory, "array"),
                                                 element_of(type, "array"), {rows, columns}));
    *array = {owner->data.get(), rows, columns, columns, 1, type, memory, owner};
  });
}

void overtone_array_free(overtone_array* array) {
  if (array == nullptr) return;
  delete static_cast<DeviceArray*>(array->owner);
  *array = {};
}

overtone_status overtone_blas_asum(const char* device, const overtone_array* x, double* result) {
  return on_device(device, [&](const Context& context) {
    *needed(result, "result") = blas::asum(context, viewed(x, "x"));
  });
}

overtone_status overtone_blas_axpy(const char* device, double alpha, const overtone_array* x,
                                   const overtone_array* y) {
  return on_device(device, [&](const Context& context) {
    blas::axpy(context, alpha, viewed(x, "x"), viewed(y, "y"));
  });
}

overtone_status overtone_blas_copy(const char* device, const overtone_array* x,
                                   const overtone_array* y) {
  return on_device(
      device, [&](const Context& context) { blas::copy(context, viewed(x, "x"), viewed(y, "y")); });
}

overtone_status overtone_blas_dot(const char* device, const overtone_array* x,
                                  const overtone_array* y, double* result) {
  return on_device(device, [&](const Context& context) {
    *needed(result, "result") = blas::dot(context, viewed(x, "x"), viewed(y, "y"));
  });
}

overtone_status overtone_blas_nrm2(const char* device, const overtone_array* x, double* result) {
  return on_device(device, [&](const Context& context) {
    *needed(result, "result") = blas::nrm2(context, viewed(x, "x"));
  });
}

overtone_status overtone_blas_rot(const char* device, const overtone_array* x,
                                  const overtone_array* y, double c, double s) {
  return on_device(device, [&](const Context& context) {
    blas::rot(context, viewed(x, "x"), viewed(y, "y"), c, s);
  });
}

overtone_status overtone_blas_rotm(const char* device, const overtone_array* x,
                                   const overtone_array* y, const double* param) {
  return on_device(device, [&](const Context& context) {
    blas::rotm(context, viewed(x, "x"), viewed(y, "y"), five_of(param));
  });
}

overtone_status overtone_blas_scal(const char* device, double alpha, const overtone_array* x) {
  return on_device(device,
                   [&](const Context& context) { blas::scal(context, alpha, viewed(x, "x")); });
}

overtone_status overtone_blas_cscal(const char* device, double alpha_real, double alpha_imaginary,
                                    const overtone_array* x) {
  return on_device(device, [&](const Context& context) {
    blas::cscal(context, {alpha_real, alpha_imaginary}, viewed(x, "x"));
  });
}

overtone_status overtone_blas_swap(const char* device, const overtone_array* x,
                                   const overtone_array* y) {
  return on_device(
      device, [&](const Context& context) { blas::swap(context, viewed(x, "x"), viewed(y, "y")); });
}

overtone_status overtone_blas_iamax(const char* device, const overtone_array* x, int64_t* result) {
  return on_device(device, [&](const Context& context) {
    *needed(result, "result") = blas::iamax(context, viewed(x, "x"));
  });
}

overtone_status overtone_blas_gemv(const char* device, overtone_trans trans, double alpha,
                                   const overtone_array* a, const overtone_array* x, double beta,
                                   const overtone_array* y) {
  return on_device(device, [&](const Context& context) {
    blas::gemv(context, option<blas::Trans>(trans, "trans"), alpha, viewed(a, "A"), viewed(x, "x"),
               beta, viewed(y, "y"));
  });
}

overtone_status overtone_blas_ger(const char* device, double alpha, const overtone_array* x,
                                  const overtone_array* y, const overtone_array* a) {
  return on_device(device, [&](const Context& context) {
    blas::ger(context, alpha, viewed(x, "x"), viewed(y, "y"), viewed(a, "A"));
  });
}

overtone_status overtone_blas_symv(const char* device, overtone_uplo uplo, double alpha,
                                   const overtone_array* a, const overtone_array* x, double beta,
                                   const overtone_array* y) {
  return on_device(device, [&](const Context& context) {
    blas::symv(context, option<blas::Uplo>(uplo, "uplo"), alpha, viewed(a, "A"), viewed(x, "x"),
               beta, viewed(y, "y"));
  });
}

overtone_status overtone_blas_syr(const char* device, overtone_uplo uplo, double alpha,
                                  const overtone_array* x, const overtone_array* a) {
  return on_device(device, [&](const Context& context) {
    blas::syr(context, option<blas::Uplo>(uplo, "uplo"), alpha, viewed(x, "x"), viewed(a, "A"));
  });
}

overtone_status overtone_blas_syr2(const char* device, overtone_uplo uplo, double alpha,
                                   const overtone_array* x, const overtone_array* y,
                                   const overtone_array* a) {
  return on_device(device, [&](const Context& context) {
    blas::syr2(context, option<blas::Uplo>(uplo, "uplo"), alpha, viewed(x, "x"), viewed(y, "y"),
               viewed(a, "A"));
  });
}

overtone_status overtone_blas_trmv(const char* device, overtone_uplo uplo, overtone_trans trans,
                                   overtone_diag diag, const overtone_array* a,
                                   const overtone_array* x) {
  return on_device(device, [&](const Context& context) {
    blas::trmv(context, option<blas::Uplo>(uplo, "uplo"), option<blas::Trans>(trans, "trans"),
               option<blas::Diag>(diag, "diag"), viewed(a, "A"), viewed(x, "x"));
  });
}

overtone_status overtone_blas_trsv(const char* device, overtone_uplo uplo, overtone_trans trans,
                                   overtone_diag diag, const overtone_array* a,
                                   const overtone_array* x) {
  return on_device(device, [&](const Context& context) {
    blas::trsv(context, option<blas::Uplo>(uplo, "uplo"), option<blas::Trans>(trans, "trans"),
               option<blas::Diag>(diag, "diag"), viewed(a, "A"), viewed(x, "x"));
  });
}

overtone_status overtone_blas_gemm(const char* device, overtone_trans trans_a,
                                   overtone_trans trans_b, double alpha, const overtone_array* a,
                                   const overtone_array* b, double beta, const overtone_array* c) {
  return on_device(device, [&](const Context& context) {
    blas::gemm(context, option<blas::Trans>(trans_a, "trans_a"),
               option<blas::Trans>(trans_b, "trans_b"), alpha, viewed(a, "A"), viewed(b, "B"), beta,
               viewed(c, "C"));
  });
}

overtone_status overtone_blas_gemmtr(const char* device, overtone_uplo uplo, overtone_trans trans_a,
                                     overtone_trans trans_b, double alpha, const overtone_array* a,
                                     const overtone_array* b, double beta,
                                     const overtone_array* c) {
  return on_device(device, [&](const Context& context) {
    blas::gemmtr(context, option<blas::Uplo>(uplo, "uplo"), option<blas::Trans>(trans_a, "trans_a"),
                 option<blas::Trans>(trans_b, "trans_b"), alpha, viewed(a, "A"), viewed(b, "B"),
                 beta, viewed(c, "C"));
  });
}

overtone_status overtone_blas_symm(const char* device, overtone_side side, overtone_uplo uplo,
                                   double alpha, const overtone_array* a, const overtone_array* b,
                                   double beta, const overtone_array* c) {
  return on_device(device, [&](const Context& context) {
    blas::symm(context, option<blas::Side>(side, "side"), option<blas::Uplo>(uplo, "uplo"), alpha,
               viewed(a, "A"), viewed(b, "B"), beta, viewed(c, "C"));
  });
}

overtone_status overtone_blas_syrk(const char* device, overtone_uplo uplo, overtone_trans trans,
                                   double alpha, const overtone_array* a, double beta,
                                   const overtone_array* c) {
  return on_device(device, [&](const Context& context) {
    blas::syrk(context, option<blas::Uplo>(uplo, "uplo"), option<blas::Trans>(trans, "trans"),
               alpha, viewed(a, "A"), beta, viewed(c, "C"));
  });
}

overtone_status overtone_blas_syr2k(const char* device, overtone_uplo uplo, overtone_trans trans,
                                    double alpha, const overtone_array* a, const overtone_array* b,
                                    double beta, const overtone_array* c) {
  return on_device(device, [&](const Context& context) {
    blas::syr2k(context, option<blas::Uplo>(uplo, "uplo"), option<blas::Trans>(trans, "trans"),
                alpha, viewed(a, "A"), viewed(b, "B"), beta, viewed(c, "C"));
  });
}

overtone_status overtone_blas_trmm(const char* device, overtone_side side, overtone_uplo uplo,
                                   overtone_trans trans, overtone_diag diag, double alpha,
                                   const overtone_array* a, const overtone_array* b) {
  return on_device(device, [&](const Context& context) {
    blas::trmm(context, option<blas::Side>(side, "side"), option<blas::Uplo>(uplo, "uplo"),
               option<blas::Trans>(trans, "trans"), option<blas::Diag>(diag, "diag"), alpha,
               viewed(a, "A"), viewed(b, "B"));
  });
}

overtone_status overtone_blas_trsm(const char* device, overtone_side side, overtone_uplo uplo,
                                   overtone_trans trans, overtone_diag diag, double alpha,
                                   const overtone_array* a, const overtone_array* b) {
  return on_device(device, [&](const Context& context) {
    blas::trsm(context, option<blas::Side>(side, "side"), option<blas::Uplo>(uplo, "uplo"),
               option<blas::Trans>(trans, "trans"), option<blas::Diag>(diag, "diag"), alpha,
               viewed(a, "A"), viewed(b, "B"));
  });
}
