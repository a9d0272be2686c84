#pragma once

#include <optional>

#include "backend/blas_call.h"

namespace overtone {

/// What the arrays a, b and c of a routine are called. A vector's name is in lower case, and an
/// array that the routine lacks has none.
struct BlasSignature {
  const char* name;
  std::array<std::string_view, 3> arrays;
};
const BlasSignature& signature_of(BlasRoutine routine);
BlasRoutine blas_routine(std::string_view name);

/// A BLAS call as a user makes it. Its arrays have the places that they have in a BlasCall.
struct BlasRequest {
  BlasRoutine routine;
  blas::Array a;
  blas::Array b;
  /// Unless the work is in place, it may be left out, and then counts as zeros.
  std::optional<blas::Array> c;
  double alpha = 1;
  double beta = 1;
  blas::Uplo uplo = blas::Uplo::kLower;
  blas::Trans trans_a = blas::Trans::kNo;
  blas::Trans trans_b = blas::Trans::kNo;
  blas::Diag diag = blas::Diag::kNonUnit;
  blas::Side side = blas::Side::kLeft;
  /// As rotm has them. For rot, c and s are alpha and beta.
  std::array<double, 5> param{};

  /// If not, the results go to `out`, or to new arrays if that is empty.
  bool in_place = true;
  std::vector<blas::Array> out;
  BlasKernel kernel = BlasKernel::kFastest;
};

struct BlasOutcome {
  double number = 0;
  /// On the GPU if any of the request's arrays is.
  std::vector<DeviceArray> made;
};

/// Nothing is written unless the whole request is sound.
BlasOutcome run_blas(const Context& context, const BlasRequest& request);

/// The context's GPU's own time for a call on resident arrays, run in place so many times.
double time_blas(const Context& context, const BlasRequest& request, Index repeats);

}  // namespace overtone
