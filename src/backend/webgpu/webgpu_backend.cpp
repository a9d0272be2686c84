#include "backend/kernel_matrix.h"
#include "backend/point_set.h"
#include "backend/webgpu/adapter_test.h"
#include "backend/webgpu/band_math.h"
#include "backend/webgpu/blas.h"
#include "backend/webgpu/pls_workspace.h"
#include "core/real.h"

namespace overtone::webgpu {
namespace {

/// op(a), on the device.
Scratch sent(Commands& commands, MatrixView a, Transpose op) {
  Scratch own(ElementType::kFloat64, a.rows, a.cols);
  const Matrix packed = a.stride == a.cols ? Matrix() : Matrix(a);
  commands.upload(a.stride == a.cols ? a.data : packed.data(), own.data, 8 * a.size());
  if (op == Transpose::kYes) static_cast<blas::Array&>(own) = own.transposed();
  return own;
}

Matrix fetched_product(Commands& commands, const blas::Array& a, const blas::Array& b) {
  const Scratch c(ElementType::kFloat64, a.rows, b.cols);
  multiply(commands, a, b, c);
  Matrix out = Matrix::unset(c.rows, c.cols);
  commands.download(c.data, out.data(), 8 * out.size());
  return out;
}

void require_one_buffer(std::initializer_list<Index> sizes) {
  if (8 * std::max(sizes) > largest_buffer_bytes() - 32)
    throw Lacking("buffers for so large a product");
}

class WebGpuBackend final : public GpuBackend {
 public:
  std::string description;

  std::string name(const Context& /*context*/) const override { return description; }

  Matrix product(const Context& context, MatrixView a, Transpose a_op, MatrixView b,
                 Transpose b_op) override {
    require_one_buffer({a.size(), b.size(),
                        (a_op == Transpose::kYes ? a.cols : a.rows) *
                            (b_op == Transpose::kYes ? b.rows : b.cols)});
    Commands commands(context);
    return fetched_product(commands, sent(commands, a, a_op), sent(commands, b, b_op));
  }
  Matrix cross_products(const Context& context, MatrixView a, Transpose op) override {
    const Index order = op == Transpose::kYes ? a.cols : a.rows;
    require_one_buffer({a.size(), order * order});
    Commands commands(context);
    const Scratch factor = sent(commands, a, op);
    Matrix out = fetched_product(commands, factor, factor.transposed());
    for (Index i = 0; i < order; ++i) {
      for (Index j = 0; j < i; ++j) out[j][i] = out[i][j];
    }
    return out;
  }
  std::unique_ptr<PlsWorkspace> prepare(const PlsProblem& problem) override {
    return std::make_unique<Workspace>(problem);
  }
  std::vector<BandTotal> band_math(const Context& context, const BandCall& call) override {
    Commands commands(context);
    std::vector<BandTotal> totals = run_band_math(commands, call);
    commands.wait();
    return totals;
  }
  BlasResult blas(const Context& context, const BlasCall& call) override {
    Commands commands(context);
    const double number = run_blas_call(commands, call);
    commands.wait();
    return {number, "own kernel"};
  }

  // NOLINTBEGIN(readability-named-parameter)
  Matrix squared_distances(const Context&, MatrixView, MatrixView) override {
    throw Lacking("distances");
  }
  EigenPairs symmetric_eigen(const Context&, MatrixView) override {
    throw Lacking(kFactorisations);
  }
  Svd svd(const Context&, MatrixView) override { throw Lacking(kFactorisations); }
  Qr qr(const Context&, MatrixView) override { throw Lacking(kFactorisations); }
  Matrix cholesky(const Context&, MatrixView) override { throw Lacking(kFactorisations); }
  Matrix solve_triangular(const Context&, MatrixView, Transpose, MatrixView) override {
    throw Lacking(kFactorisations);
  }
  Matrix inverse_from_cholesky(const Context&, MatrixView) override {
    throw Lacking(kFactorisations);
  }
  std::unique_ptr<PointSet> hold(const Context&, MatrixView, const Outline&) override {
    throw Lacking("distances");
  }
  std::unique_ptr<KernelMatrix> kernel_matrix(const Context&, MatrixView,
                                              const KernelFunction&) override {
    throw Lacking("kernel matrices");
  }
  // NOLINTEND(readability-named-parameter)

  Index allowed_bytes() const override { return allowed_memory(); }
  Index largest_array_bytes() const override {
    return std::min(largest_buffer_bytes(), allowed_memory() / 4);
  }
  std::shared_ptr<void> allocate(const Context& context, Index bytes) override {
    const Commands turn(context);
    return webgpu::allocate(bytes);
  }
  void copy(const Context& context, const DeviceArray& from, const DeviceArray& to) override {
    Commands commands(context);
    if (to.device == Device::kCpu)
      return commands.download(from.data.get(), to.data.get(), from.bytes());
    from.device == Device::kCpu ? commands.upload(from.data.get(), to.data.get(), from.bytes())
                                : commands.copy(from.data.get(), to.data.get(), from.bytes());
    commands.wait();
  }
  /// No other library can queue work on this device.
  void wait_for_all() override {}
  void square(const Context& context, const DeviceArray& values, Index order) override {
    const auto a = blas::Array::matrix(static_cast<double*>(values.data.get()), order, order);
    Commands commands(context);
    multiply(commands, a, a.transposed(), Scratch(a.type, order, order));
    commands.wait();
  }
  double time_blas(const Context& context, const BlasCall& call, Index repeats) override {
    Commands commands(context);
    run_blas_call(commands, call);
    return commands.seconds([&] {
      for (Index i = 0; i < repeats; ++i) run_blas_call(commands, call);
    }) / real(repeats);
  }

  Traffic take_traffic() override { return std::exchange(traffic(), {}); }

 private:
  static constexpr const char* kFactorisations = "factorisations";
};

}  // namespace
}  // namespace overtone::webgpu

#pragma GCC visibility push(default)

extern "C" bool overtone_has_hardware() { return !overtone::webgpu::adapter().software; }

extern "C" void overtone_open_plugin(overtone::PluginReport* report) {
  using namespace overtone;
  using namespace overtone::webgpu;
  static WebGpuBackend backend;
  backend.description =
      text(adapter().name, adapter().software ? ", in software; " : "; ", test_adapter());
  // WebGPU tells neither its speed nor its memory. The first sizes a batch's first round.
  *report = {
      .backend = &backend,
      .description = backend.description,
      .peak_rate = adapter().software   ? 1e9
                   : adapter().discrete ? 1e12
                                        : 3e10,
      .memory_bytes = std::min(Index{32} << 30, 2 * static_cast<Index>(gpu().limits.buffer_bytes)),
      .software = adapter().software,
      .whole_float64 = gpu().wide == Precision::kNative,
      .has_dual_form = false,
      .streams = false,
      .factorises = false};
}

#pragma GCC visibility pop
