#pragma once

#include "backend/webgpu/commands.h"

namespace overtone::webgpu {

/// Queues a call of any size. For a reduction it waits, and returns the number.
double run_blas_call(Commands& commands, const BlasCall& call);

/// c = alpha a b + beta c
void multiply(Commands& commands, const blas::Array& a, const blas::Array& b, const blas::Array& c,
              double alpha = 1, double beta = 0);

// The rest take only what one launch can bind.

// blas_entries.cpp

/// Level 1 but for its reductions, and ger, syr and syr2.
void map_entries(Commands& commands, BlasCall call);
/// Row i of c is that of a, times weights[i].
void weigh_rows(Commands& commands, const blas::Array& a, const blas::Array& weights,
                const blas::Array& c);
double reduce_vector(Commands& commands, const BlasCall& call);

// blas_products.cpp

/// gemv, symv and trmv.
void multiply_vector(Commands& commands, const BlasCall& call);
/// gemm, gemmtr and symm.
void multiply_tiles(Commands& commands, const BlasCall& call);
/// Rows [first, last) of c are those of a times c.cols columns of b, from `column` on. `bands`
/// holds those three for each 64 rows or fewer.
void multiply_bands(Commands& commands, const BlasCall& call, const Scratch& bands);
inline constexpr Index kTileSide = 64;
/// trmm, trsv and trsm, up to an order of kTileSide.
void use_triangle(Commands& commands, BlasCall call);

}  // namespace overtone::webgpu
