#pragma once

#include <limits>
#include <memory>

#include "backend/band_program.h"
#include "backend/blas_call.h"
#include "backend/pls_problem.h"
#include "overtone/context.h"
#include "overtone/error.h"

namespace overtone {

class KernelMatrix;
struct KernelFunction;
class PointSet;
struct Outline;

/// Thrown by a GPU, before it has changed any operand, for work that it has no kernel for. The CPU
/// then does that work. The message names what is lacking.
class Lacking : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A row program met a value that a step or a model would refuse or warn of.
class OddValues : public Lacking {
 public:
  OddValues() : Lacking("the messages for values that are out of range") {}
};

enum class Transpose { kNo, kYes };

/// Eigenvalues in descending order, with an eigenvector in each row.
struct EigenPairs {
  Vector values;
  Matrix vectors;
};

/// a = left * diag(values) * right, with r = min(m, n) values in descending order.
struct Svd {
  Matrix left;  // m x r
  Vector values;
  Matrix right;  // r x n
};

/// a = q * r, for m >= n.
struct Qr {
  Matrix q;  // m x n
  Matrix r;  // n x n, upper triangular
};

/// A PLS problem as one device holds it, with whatever it has learned to share between fits.
class PlsWorkspace {
 public:
  virtual ~PlsWorkspace() = default;
  /// Fits every job on each of its splits.
  virtual void run(const Context& context, Form form, Outputs outputs, Jobs jobs) = 0;
};

/// The kernels that every device provides. Shapes are checked by the engine, not here.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::string name(const Context& context) const = 0;

  virtual Matrix product(const Context& context, MatrixView a, Transpose a_op, MatrixView b,
                         Transpose b_op) = 0;
  /// op(a) * op(a)'
  virtual Matrix cross_products(const Context& context, MatrixView a, Transpose op) = 0;
  /// Between each row of a and each row of b, from differences: equal rows give exactly zero.
  virtual Matrix squared_distances(const Context& context, MatrixView a, MatrixView b) = 0;
  virtual EigenPairs symmetric_eigen(const Context& context, MatrixView a) = 0;
  virtual Svd svd(const Context& context, MatrixView a) = 0;
  virtual Qr qr(const Context& context, MatrixView a) = 0;
  /// The lower factor. Refuses a matrix that is not positive definite.
  virtual Matrix cholesky(const Context& context, MatrixView a) = 0;
  /// Solves op(lower) * x = b.
  virtual Matrix solve_triangular(const Context& context, MatrixView lower, Transpose op,
                                  MatrixView b) = 0;
  /// The inverse of lower * lower'.
  virtual Matrix inverse_from_cholesky(const Context& context, MatrixView lower) = 0;
  /// The problem must outlive the workspace.
  virtual std::unique_ptr<PlsWorkspace> prepare(const PlsProblem& problem) = 0;
  /// x must outlive the points, which are for the calling thread alone.
  virtual std::unique_ptr<PointSet> hold(const Context& context, MatrixView x,
                                         const Outline& outline) = 0;
  /// It is for the calling thread alone.
  virtual std::unique_ptr<KernelMatrix> kernel_matrix(const Context& context, MatrixView x,
                                                      const KernelFunction& kernel) = 0;
  /// Returns the program's totals.
  virtual std::vector<BandTotal> band_math(const Context& context, const BandCall& call) = 0;
  virtual BlasResult blas(const Context& context, const BlasCall& call) = 0;
  /// Null if it has none. If it has, its PLS takes a problem's `source` too.
  virtual RowKernels* row_kernels() { return nullptr; }

  /// What this thread has moved since it last asked.
  virtual Traffic take_traffic() { return {}; }
};

/// A device with memory of its own.
class GpuBackend : public Backend {
 public:
  virtual Index allowed_bytes() const { return std::numeric_limits<Index>::max(); }
  virtual Index largest_array_bytes() const { return allowed_bytes() / 4; }
  virtual std::shared_ptr<void> allocate(const Context& context, Index bytes) = 0;
  /// Either array, or both, are on the device.
  virtual void copy(const Context& context, const DeviceArray& from, const DeviceArray& to) = 0;
  /// Waits for all work on the device, whoever queued it.
  virtual void wait_for_all() = 0;
  /// Multiplies a float64 matrix at the start of a resident array by itself, to be timed.
  virtual void square(const Context& context, const DeviceArray& values, Index order) = 0;
  /// The device's own time for one of so many calls, run back to back.
  virtual double time_blas(const Context& context, const BlasCall& call, Index repeats) = 0;
};

Backend& cpu_backend();
Backend& scalar_backend();

/// What a plug-in's entry point, `overtone_open_plugin`, fills in, unless it throws DeviceError.
struct PluginReport {
  /// Null if the device cannot be used; `description` then says why.
  GpuBackend* backend = nullptr;
  std::string description;
  /// Float64 multiply-adds per second.
  double peak_rate = 0;
  Index memory_bytes = 0;
  Index cache_bytes = 0;
  /// It runs on the CPU, so it is never chosen.
  bool software = false;
  /// If not, float64 has fewer digits there, and only a caller who names the device gets it.
  bool whole_float64 = true;
  /// Whether PLS has the Dual form there, and whether X may pass through in slabs.
  bool has_dual_form = true;
  bool streams = true;
  /// Whether it has factorisations.
  bool factorises = true;
  // The loader sets these.
  double start_seconds = 0;
  /// The reason that a trace gives, if there is no back end.
  std::string absence;
};
using PluginEntry = void (*)(PluginReport*);

}  // namespace overtone
