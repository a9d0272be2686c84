#pragma once

#include <atomic>
#include <cstring>

#include "backend/backend.h"
#include "backend/kernel_matrix.h"
#include "backend/point_set.h"
#include "core/mirrors.h"
#include "offload/machine_costs.h"
#include "overtone/error.h"
#include "plain_rows.h"

namespace overtone::testing {

/// The costs of a GPU that is worth using for anything.
inline MachineCosts instant_gpu() {
  MachineCosts costs{.measured = true, .threads = kMaxThreads};
  for (const auto& [name, value] : costs.fields()) {
    if (name.starts_with("gpu")) *value = name.ends_with("seconds") ? 1e-15 : 1e20;
  }
  return costs;
}

/// The CPU, posing as a GPU that fails after so many kernel calls.
class FailingGpu final : public GpuBackend, public RowKernels {
 public:
  std::atomic<int> calls_left = 1 << 30;
  bool full = false;
  /// Band math then does nothing.
  bool idle = false;
  /// Bytes of spectra that have come from the host, and gone to it.
  std::atomic<Index> sent = 0;
  std::atomic<Index> returned = 0;

  std::string name(const Context& /*c*/) const override { return "a stand-in"; }
  Matrix product(const Context& c, MatrixView a, Transpose x, MatrixView b, Transpose y) override {
    return call().product(c, a, x, b, y);
  }
  Matrix cross_products(const Context& c, MatrixView a, Transpose op) override {
    return call().cross_products(c, a, op);
  }
  Matrix squared_distances(const Context& c, MatrixView a, MatrixView b) override {
    return call().squared_distances(c, a, b);
  }
  EigenPairs symmetric_eigen(const Context& c, MatrixView a) override {
    return call().symmetric_eigen(c, a);
  }
  Svd svd(const Context& c, MatrixView a) override { return call().svd(c, a); }
  Qr qr(const Context& c, MatrixView a) override { return call().qr(c, a); }
  Matrix cholesky(const Context& c, MatrixView a) override { return call().cholesky(c, a); }
  Matrix solve_triangular(const Context& c, MatrixView a, Transpose op, MatrixView b) override {
    return call().solve_triangular(c, a, op, b);
  }
  Matrix inverse_from_cholesky(const Context& c, MatrixView a) override {
    return call().inverse_from_cholesky(c, a);
  }
  std::unique_ptr<PointSet> hold(const Context& c, MatrixView x, const Outline& outline) override {
    return call().hold(c, x, outline);
  }
  std::unique_ptr<KernelMatrix> kernel_matrix(const Context& c, MatrixView x,
                                              const KernelFunction& kernel) override {
    return call().kernel_matrix(c, x, kernel);
  }
  std::vector<BandTotal> band_math(const Context& c, const BandCall& work) override {
    return idle ? work.empty_totals() : call().band_math(c, work);
  }
  BlasResult blas(const Context& c, const BlasCall& work) override { return call().blas(c, work); }
  double time_blas(const Context& /*c*/, const BlasCall& /*work*/, Index /*repeats*/) override {
    return 0;
  }
  std::unique_ptr<PlsWorkspace> prepare(const PlsProblem& problem) override {
    return std::make_unique<Workspace>(*this, problem);
  }

  RowKernels* row_kernels() override { return this; }
  void write_rows(const Context& /*c*/, const RowSource& rows, const DeviceArray& out) override {
    const Matrix result = made(rows);
    std::memcpy(out.data.get(), result.data(), out.bytes());
    if (out.device == Device::kCpu) returned += out.bytes();
  }
  Matrix scan_columns(const Context& /*c*/, const RowSource& rows) override {
    return plain_scan(made(rows));
  }
  void write_distances(const Context& c, const RowSource& rows, MatrixView points,
                       double* out) override {
    const Matrix squares = cpu_backend().squared_distances(c, made(rows), points);
    std::copy_n(squares.data(), squares.size(), out);
  }

  std::shared_ptr<void> allocate(const Context& /*c*/, Index bytes) override {
    if (full) throw DeviceError("it is full");
    return {detail::allocate(bytes), detail::release};
  }
  void copy(const Context& /*c*/, const DeviceArray& from, const DeviceArray& to) override {
    std::memcpy(to.data.get(), from.data.get(), from.bytes());
    if (from.device == Device::kCpu) sent += from.bytes();
    if (to.device == Device::kCpu) returned += from.bytes();
  }
  void wait_for_all() override {}
  void square(const Context& /*c*/, const DeviceArray& /*values*/, Index /*order*/) override {}

 private:
  /// It fails after its work, with rubbish left in the jobs.
  struct Workspace final : PlsWorkspace {
    Workspace(FailingGpu& gpu, const PlsProblem& given) : gpu(gpu), problem(given) {
      if (given.source.program != nullptr) {
        x = gpu.made(given.source);
        problem.x = x;
      } else {
        gpu.sent += static_cast<Index>(bytes_to_send(given.x));
      }
      inner = cpu_backend().prepare(problem);
    }
    void run(const Context& c, Form form, Outputs outputs, Jobs jobs) override {
      inner->run(c, form, outputs, jobs);
      for (Job* job : gpu.calls_left > 0 ? Jobs() : jobs) {
        job->components = -1;
        if (outputs.errors) job->errors[1] = -1;
      }
      gpu.call();
    }
    FailingGpu& gpu;
    PlsProblem problem;
    Matrix x;
    std::unique_ptr<PlsWorkspace> inner;
  };

  Matrix made(const RowSource& rows) {
    call();
    if (!rows.resident) sent += 8 * rows.values.size();
    return plain_rows(rows);
  }

  Backend& call() {
    if (calls_left-- <= 0) throw DeviceError("it is on fire");
    return cpu_backend();
  }
};

}  // namespace overtone::testing
