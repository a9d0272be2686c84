#include "engine/linalg.h"

#include "core/mirrors.h"
#include "core/real.h"
#include "offload/placement.h"
#include "overtone/error.h"

namespace overtone {
namespace {

template <class Call>
auto dispatch(const Context& context, const Work& work, MatrixView a, Call call) {
  require(!a.empty(), work.kernel, " was given an empty matrix");
  Placement placement = place(context, work);
  decltype(call(*placement.backend)) result;
  run_placed(
      context, placement, work, [&] { return text(a.rows, " x ", a.cols); },
      [&] { result = call(*placement.backend); });
  return result;
}

/// A factorisation of `factor` m n min(m, n) operations. A GPU runs these far below its peak, a
/// few columns to a launch, and has a library to load.
Work factorisation(const char* kernel, MatrixView a, double factor) {
  const double rank = real(std::min(a.rows, a.cols));
  const double operations = factor * real(a.size()) * rank;
  return {.kernel = kernel,
          .gpu_operations = 20 * operations,
          .sent = bytes_to_send(a),
          .returned = 8 * real(a.size()),
          .launches = 200 + 4 * rank,
          .serial_operations = operations,
          .needs_libraries = true,
          .factorises = true,
          .held_bytes = 32 * real(a.size())};
}

/// One that is nearly all products, which the CPU shares among its threads.
Work by_blocks(const char* kernel, MatrixView a, double factor) {
  Work work = factorisation(kernel, a, factor);
  work.cpu_operations = std::exchange(work.serial_operations, 0);
  work.gpu_operations = 4 * work.cpu_operations;
  return work;
}

void check_square(MatrixView a) {
  require(a.rows == a.cols, "a square matrix is needed; got ", a.rows, " x ", a.cols);
}

}  // namespace

Matrix product(const Context& context, MatrixView a, MatrixView b, Transpose a_op, Transpose b_op) {
  const Index depth = a_op == Transpose::kYes ? a.rows : a.cols;
  const Index b_depth = b_op == Transpose::kYes ? b.cols : b.rows;
  require(depth == b_depth && !b.empty(), "cannot multiply: the inner sizes are ", depth, " and ",
          b_depth);
  const double results = real(a.size()) / real(depth) * real(b.size()) / real(depth);
  const Work work{.kernel = "product",
                  .cpu_operations = results * real(depth),
                  .gpu_operations = 1.5 * results * real(depth),
                  .gpu_traffic = 8 * (real(a.size() + b.size()) + results),
                  .sent = bytes_to_send(a) + bytes_to_send(b),
                  .returned = 8 * results};
  return dispatch(context, work, a,
                  [&](Backend& on) { return on.product(context, a, a_op, b, b_op); });
}

Matrix cross_products(const Context& context, MatrixView a, Transpose op) {
  const double order = real(op == Transpose::kYes ? a.cols : a.rows);
  const Work work{.kernel = "cross_products",
                  .cpu_operations = 0.5 * order * real(a.size()),
                  .gpu_operations = 0.75 * order * real(a.size()),
                  .gpu_traffic = 8 * (real(a.size()) + order * order),
                  .sent = bytes_to_send(a),
                  .returned = 8 * order * order};
  return dispatch(context, work, a, [&](Backend& on) { return on.cross_products(context, a, op); });
}

Matrix squared_distances(const Context& context, MatrixView a, MatrixView b) {
  require(a.cols == b.cols && !b.empty(), "cannot compare rows of ", a.cols, " and ", b.cols,
          " values");
  const double terms = real(a.size()) * real(b.rows);
  const Work work{.kernel = "squared_distances",
                  .cpu_operations = 3 * terms,
                  .gpu_operations = 6 * terms,
                  .sent = bytes_to_send(a) + bytes_to_send(b),
                  .returned = 8 * real(a.rows) * real(b.rows)};
  return dispatch(context, work, a,
                  [&](Backend& on) { return on.squared_distances(context, a, b); });
}

EigenPairs symmetric_eigen(const Context& context, MatrixView a) {
  check_square(a);
  // Much of a small one's time is in loops that no kernel speeds up.
  const double factor = 3 + 1150 / real(a.rows);
  return dispatch(context, factorisation("symmetric_eigen", a, factor), a,
                  [&](Backend& on) { return on.symmetric_eigen(context, a); });
}

Svd svd(const Context& context, MatrixView a) {
  Work work = factorisation("svd", a, 11);
  // cuSOLVER's time grows with the rank, far beyond its arithmetic.
  const double rank = real(std::min(a.rows, a.cols));
  work.launches += rank * (30 + rank / 20);
  return dispatch(context, work, a, [&](Backend& on) { return on.svd(context, a); });
}

Qr qr(const Context& context, MatrixView a) {
  require(a.rows >= a.cols, "QR needs at least as many rows as columns; got ", a.rows, " x ",
          a.cols);
  return dispatch(context, factorisation("qr", a, 3), a,
                  [&](Backend& on) { return on.qr(context, a); });
}

Matrix cholesky(const Context& context, MatrixView a) {
  check_square(a);
  return dispatch(context, by_blocks("cholesky", a, 0.25), a,
                  [&](Backend& on) { return on.cholesky(context, a); });
}

Matrix solve_triangular(const Context& context, MatrixView lower, Transpose op, MatrixView b) {
  check_square(lower);
  require(lower.rows == b.rows && !b.empty(), "cannot solve: the matrix has ", lower.rows,
          " rows and the right-hand side ", b.rows);
  Work work = by_blocks("solve_triangular", lower, 0.6 * real(b.cols) / real(b.rows));
  work.sent += bytes_to_send(b);
  work.returned = 8 * real(b.size());
  return dispatch(context, work, lower,
                  [&](Backend& on) { return on.solve_triangular(context, lower, op, b); });
}

Matrix inverse_from_cholesky(const Context& context, MatrixView lower) {
  check_square(lower);
  return dispatch(context, by_blocks("inverse_from_cholesky", lower, 0.45), lower,
                  [&](Backend& on) { return on.inverse_from_cholesky(context, lower); });
}

}  // namespace overtone
