#include "backend/cuda/band_math.h"
#include "backend/cuda/blas.h"
#include "backend/cuda/dense.h"
#include "backend/cuda/factorisations.h"
#include "backend/cuda/gemm.h"
#include "backend/cuda/pls_workspace.h"
#include "backend/cuda/prepared_rows.h"
#include "backend/cuda/resident_kernel.h"
#include "backend/cuda/resident_points.h"
#include "backend/cuda/transfer.h"

namespace overtone::cuda {
namespace {

class CudaBackend final : public GpuBackend {
 public:
  std::string name(const Context& /*context*/) const override { return gpu().description; }

  Matrix product(const Context& context, MatrixView a, Transpose a_op, MatrixView b,
                 Transpose b_op) override {
    return on_gpu(context, multiply, a, a_op, b, b_op);
  }
  Matrix cross_products(const Context& context, MatrixView a, Transpose op) override {
    return on_gpu(context, multiply_by_itself, a, op);
  }
  Matrix squared_distances(const Context& context, MatrixView a, MatrixView b) override {
    return on_gpu(context, compare_rows, a, b);
  }
  EigenPairs symmetric_eigen(const Context& context, MatrixView a) override {
    return on_gpu(context, solver_eigen, a);
  }
  Svd svd(const Context& context, MatrixView a) override { return on_gpu(context, solver_svd, a); }
  Qr qr(const Context& context, MatrixView a) override { return on_gpu(context, solver_qr, a); }
  Matrix cholesky(const Context& context, MatrixView a) override {
    return on_gpu(context, solver_cholesky, a);
  }
  Matrix solve_triangular(const Context& context, MatrixView lower, Transpose op,
                          MatrixView b) override {
    return on_gpu(context, blas_solve_triangular, lower, op, b);
  }
  Matrix inverse_from_cholesky(const Context& context, MatrixView lower) override {
    return on_gpu(context, blas_inverse, lower);
  }

  std::unique_ptr<PlsWorkspace> prepare(const PlsProblem& problem) override {
    const OnOurGpu selected;
    return std::make_unique<Workspace>(problem);
  }
  std::unique_ptr<PointSet> hold(const Context& context, MatrixView x,
                                 const Outline& /*outline*/) override {
    return resident_points(context, x);
  }
  std::unique_ptr<KernelMatrix> kernel_matrix(const Context& context, MatrixView x,
                                              const KernelFunction& kernel) override {
    return resident_kernel(context, x, kernel);
  }
  std::vector<BandTotal> band_math(const Context& context, const BandCall& call) override {
    return chunked_band_math(context, call);
  }
  BlasResult blas(const Context& context, const BlasCall& call) override {
    return on_gpu(context, run_blas_call, call);
  }

  RowKernels* row_kernels() override { return &cuda::row_kernels(); }

  Index allowed_bytes() const override { return memory_limit(); }
  std::shared_ptr<void> allocate(const Context& context, Index bytes) override {
    return on_gpu(context, cuda::allocate, bytes);
  }
  void copy(const Context& context, const DeviceArray& from, const DeviceArray& to) override {
    on_gpu(context, copy_array, from, to);
  }
  void wait_for_all() override {
    const OnOurGpu selected;
    check(cudaDeviceSynchronize(), "finish its work");
  }
  void square(const Context& context, const DeviceArray& values, Index order) override {
    on_gpu(context, [&](Queue& queue) {
      const Factor factor{static_cast<const double*>(values.data.get()), order};
      const Buffer<double> out(queue, order * order);
      SlicedGemm(queue, factor, factor, out.data(), order, order, order, 1).run(queue);
      queue.wait();
    });
  }
  double time_blas(const Context& context, const BlasCall& call, Index repeats) override {
    return on_gpu(context, time_blas_call, call, repeats);
  }

  Traffic take_traffic() override { return std::exchange(traffic(), {}); }
};

}  // namespace
}  // namespace overtone::cuda

extern "C" __attribute__((visibility("default"))) void overtone_open_plugin(
    overtone::PluginReport* report) {
  static overtone::cuda::CudaBackend backend;
  const overtone::cuda::Gpu& gpu = overtone::cuda::gpu();
  *report = {&backend, gpu.description, gpu.peak_rate, gpu.memory_bytes, gpu.cache_bytes};
}
