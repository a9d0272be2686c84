#include "offload/blas_work.h"

#include "core/real.h"

namespace overtone {
namespace {

/// The multiply-adds that a core could do while it reads a byte.
constexpr double kOperationsPerByte = 2;
/// Whoever has put arrays on a GPU is taken to make about so many calls.
constexpr Index kResidentCalls = 1000;

double multiply_adds(const BlasCall& call) {
  if (level_of(call.routine) == 1) return real(std::max(call.a.rows, call.c.rows * call.c.cols));
  const double all = real(call.c.rows) * real(call.c.cols) * real(call.a.cols);
  const bool whole = call.part == Part::kAll || call.routine == BlasRoutine::kSymv ||
                     call.routine == BlasRoutine::kSymm || call.routine == BlasRoutine::kSyr2 ||
                     call.routine == BlasRoutine::kSyr2k;
  return whole ? all : all / 2;
}

}  // namespace

Work blas_work(const char* name, const BlasCall& call) {
  const double operations = multiply_adds(call);
  const bool narrow = call.type() == ElementType::kFloat32;
  Work work{.kernel = name,
            .cpu_operations = operations,
            .gpu_operations = 1.2 * operations,
            .launches = 2,
            .needs_libraries = prefers_vendor(call),
            .float32 = narrow};
  for (const blas::Array* array : {&call.a, &call.b, &call.c}) {
    const double bytes = real(array->rows * array->cols * element_bytes(array->type));
    const bool written = array == &call.c || (array == &call.a && writes_two(call.routine));
    const bool resident = array->device != Device::kCpu;
    if (resident) work.home = array->device;
    (resident ? work.resident_read : work.sent) += bytes;
    (resident ? work.resident_written : work.returned) += written ? bytes : 0;
    work.gpu_traffic += (written ? 2 : 1) * bytes;
  }
  work.held_bytes = work.sent + work.resident_read;
  if (work.resident_read > 0) work.repeats = kResidentCalls;
  if (call.routine == BlasRoutine::kSymv || call.routine == BlasRoutine::kTrsv)
    work.serial_operations = kOperationsPerByte * work.gpu_traffic / 2;
  return work;
}

}  // namespace overtone
