#include "backend/cuda/band_math.h"
#include "backend/cuda/distances.h"
#include "backend/cuda/factorisations.h"
#include "backend/cuda/gemm.h"
#include "backend/cuda/pls_workspace.h"
#include "backend/cuda/resident_kernel.h"
#include "backend/cuda/resident_points.h"
#include "backend/cuda/transfer.h"

namespace overtone::cuda {
namespace {

Matrix multiply(Queue& queue, MatrixView a, Transpose a_op, MatrixView b, Transpose b_op) {
  const bool flip_a = a_op == Transpose::kYes;
  const bool flip_b = b_op == Transpose::kYes;
  const Index rows = flip_a ? a.cols : a.rows;
  const Index depth = flip_a ? a.rows : a.cols;
  const Index cols = flip_b ? b.rows : b.cols;
  const bool same =
      a.data == b.data && a.rows == b.rows && a.cols == b.cols && a.stride == b.stride;
  const Buffer<double> left = upload_matrix(queue, a, padded_stride(a.cols));
  const Buffer<double> right =
      same ? Buffer<double>() : upload_matrix(queue, b, padded_stride(b.cols));
  const Buffer<double> out(queue, rows * cols);
  SlicedGemm(queue, {left.data(), padded_stride(a.cols), flip_a},
             {(same ? left : right).data(), padded_stride(b.cols), !flip_b}, out.data(), rows, cols,
             depth, SlicedGemm::slices_for(rows, cols, depth))
      .run(queue);
  return download_matrix(queue, out, rows, cols);
}

Matrix multiply_by_itself(Queue& queue, MatrixView a, Transpose op) {
  const bool flip = op == Transpose::kYes;
  const Index order = flip ? a.cols : a.rows;
  const Buffer<double> values = upload_matrix(queue, a, padded_stride(a.cols));
  const Factor factor{values.data(), padded_stride(a.cols), flip};
  return download_matrix(queue, cross_products(queue, factor, order, a.size() / order), order,
                         order);
}

Matrix compare_rows(Queue& queue, MatrixView a, MatrixView b) {
  const Buffer<double> left = upload_matrix(queue, a, a.cols);
  const Buffer<double> right = upload_matrix(queue, b, b.cols);
  const Buffer<double> out(queue, a.rows * b.rows);
  squared_distances(queue, {left.data(), a.rows, a.cols}, {right.data(), b.rows, b.cols},
                    out.data());
  return download_matrix(queue, out, a.rows, b.rows);
}

/// Each call has a queue of its own, so threads can call at once.
template <class Kernel, class... Arguments>
auto on_gpu(const Context& context, Kernel kernel, Arguments... arguments) {
  const OnOurGpu selected;
  Queue queue(context);
  return kernel(queue, arguments...);
}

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

  Traffic take_traffic() override { return std::exchange(traffic(), {}); }
};

}  // namespace
}  // namespace overtone::cuda

extern "C" __attribute__((visibility("default"))) void overtone_open_plugin(
    overtone::PluginReport* report) {
  static overtone::cuda::CudaBackend backend;
  try {
    const overtone::cuda::Gpu& gpu = overtone::cuda::gpu();
    *report = {&backend, gpu.description, gpu.peak_rate, gpu.memory_bytes};
  } catch (const overtone::DeviceError& error) {
    report->description = error.what();
  }
}
