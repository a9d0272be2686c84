#include "backend/webgpu/blas.h"

#include "backend/blas_split.h"

namespace overtone::webgpu {
namespace {

void multiply_matrices(Commands& commands, BlasCall call) {
  if (call.routine == BlasRoutine::kSyrk || call.routine == BlasRoutine::kSyr2k) {
    const bool twice = call.routine == BlasRoutine::kSyr2k;
    const blas::Array a = call.a, b = twice ? call.b : call.a;
    multiply_tiles(commands, {BlasRoutine::kGemmtr, a, b.transposed(), call.c, call.alpha,
                              call.beta, call.part});
    if (twice)
      multiply_tiles(commands,
                     {BlasRoutine::kGemmtr, b, a.transposed(), call.c, call.alpha, 1, call.part});
    return;
  }
  if (call.routine == BlasRoutine::kGemm && call.c.rows == 1)
    call = {call.routine,        call.b.transposed(), call.a.transposed(),
            call.c.transposed(), call.alpha,          call.beta};
  (call.routine == BlasRoutine::kGemm && call.c.cols == 1 ? multiply_vector : multiply_tiles)(
      commands, call);
}

double run_piece(Commands& commands, const BlasCall& call) {
  const BlasRoutine routine = call.routine;
  if (reduces(routine)) return reduce_vector(commands, call);
  if (routine == BlasRoutine::kTrsv || routine == BlasRoutine::kTrmm ||
      routine == BlasRoutine::kTrsm) {
    use_triangle(commands, call);
  } else if (level_of(routine) == 3) {
    multiply_matrices(commands, call);
  } else if (level_of(routine) == 2 && routine < BlasRoutine::kGer) {
    multiply_vector(commands, call);
  } else {
    map_entries(commands, call);
  }
  return 0;
}

}  // namespace

double run_blas_call(Commands& commands, const BlasCall& call) {
  const Index size = element_bytes(call.type());
  if (call.kernel == BlasKernel::kDriver) {
    commands.copy(call.a.data, call.c.data, span_of(call.c) * size);
    return 0;
  }
  return split_blas(call, {most_bound_bytes() / size, longest_launch(), kTileSide},
                    [&](const BlasCall& piece) { return run_piece(commands, piece); });
}

void multiply(Commands& commands, const blas::Array& a, const blas::Array& b, const blas::Array& c,
              double alpha, double beta) {
  run_blas_call(commands, {BlasRoutine::kGemm, a, b, c, alpha, beta});
}

}  // namespace overtone::webgpu
