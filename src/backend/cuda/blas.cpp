#include "backend/cuda/blas.h"

#include <chrono>
#include <optional>

#include "backend/cuda/blas_kernels.h"
#include "backend/cuda/blas_vendor.h"
#include "backend/cuda/stopwatch.h"
#include "backend/cuda/transfer.h"

namespace overtone::cuda {
namespace {

bool is_entrywise(const BlasCall& call) {
  return call.routine == BlasRoutine::kRescale ||
         (call.routine == BlasRoutine::kCopy && (call.c.cols > 1 || call.part != Part::kAll));
}

/// Up to this order, all of a square product takes no longer than its triangle.
constexpr Index kLargestWholeProduct = 1100;

bool uses_cublas(const BlasCall& call) {
  if (level_of(call.routine) == 3) return true;
  if (is_entrywise(call)) return false;
  return call.kernel == BlasKernel::kVendor ||
         (call.kernel == BlasKernel::kFastest && prefers_vendor(call));
}

/// A call that can be queued many times.
class ReadyCall {
 public:
  ReadyCall(Queue& queue, const BlasCall& call)
      : queue_(queue), call_(call), result_(queue, reduces(call.routine) ? 1 : 0) {
    if (uses_cublas(call)) library_.emplace(Library::kBlas, queue);
  }
  ReadyCall(const ReadyCall&) = delete;
  ReadyCall& operator=(const ReadyCall&) = delete;
  /// cuBLAS's workspace belongs to its handle, which another queue may take next.
  ~ReadyCall() { cudaStreamSynchronize(queue_.stream()); }

  void start() {
    const BlasRoutine routine = call_.routine;
    if (library_) return start_cublas(*library_);
    if (call_.kernel == BlasKernel::kDriver) return start_driver();
    if (is_entrywise(call_)) {
      BlasCall own = call_;
      if (routine == BlasRoutine::kCopy) own.beta = 0;
      return map_matrix(queue_, own);
    }
    if (reduces(routine)) return reduce_vectors(queue_, call_, result_.data());
    if (level_of(routine) == 1) return map_vectors(queue_, call_);
    if (routine == BlasRoutine::kTrsv) return substitute(queue_, call_);
    (routine < BlasRoutine::kGer ? multiply_vector : update_matrix)(queue_, call_);
  }

  BlasResult finish() {
    queue_.wait();
    return {reduces(call_.routine) ? download(queue_, result_)[0] : 0,
            library_ ? "cuBLAS" : "own kernel"};
  }

 private:
  void start_driver() {
    check(
        cudaMemcpyAsync(call_.c.data, call_.a.data, span_of(call_.c) * element_bytes(call_.type()),
                        cudaMemcpyDefault, queue_.stream()),
        "copy");
  }

  void start_cublas(const LibraryCalls& library) {
    if (call_.routine == BlasRoutine::kGemmtr && call_.kernel != BlasKernel::kVendor &&
        column_major(call_.a) == column_major(call_.b)) {
      start_gemmtr(library);
    } else {
      call_cublas(library, call_, result_.data());
    }
    queue_.launched(0);
  }

  /// cuBLAS fills a triangle only from factors of opposite layouts.
  void start_gemmtr(const LibraryCalls& library) {
    BlasCall call = call_;
    const bool whole = call.c.rows <= kLargestWholeProduct;
    blas::Array& own = whole ? call.c : call.b;
    own = packed_like(own, column_major(own) == whole, nullptr, Device::kCuda);
    const Buffer<std::byte> memory(queue_, span_of(own) * element_bytes(call.type()));
    own.data = memory.data();
    if (whole) {
      call_cublas(library, {BlasRoutine::kGemm, call.a, call.b, own, call.alpha}, nullptr);
      return map_matrix(queue_, {BlasRoutine::kCopy, own, {}, call_.c, 1, call.beta, call.part});
    }
    map_matrix(queue_, {.routine = BlasRoutine::kCopy, .a = call_.b, .c = own});
    call_cublas(library, call, nullptr);
  }

  Queue& queue_;
  const BlasCall& call_;
  Buffer<double> result_;
  std::optional<LibraryCalls> library_;
};

}  // namespace

BlasResult run_blas_call(Queue& queue, const BlasCall& call) {
  ReadyCall ready(queue, call);
  ready.start();
  return ready.finish();
}

double time_blas_call(Queue& queue, const BlasCall& call, Index repeats) {
  using Clock = std::chrono::steady_clock;
  ReadyCall ready(queue, call);
  // The first call warms up, and shows how long the host takes to queue one.
  const auto start = Clock::now();
  ready.start();
  const double queuing = std::chrono::duration<double>(Clock::now() - start).count();
  const auto count = static_cast<double>(repeats);
  return gpu_seconds(queue, std::min(2e-5 + count * queuing, 0.003),
                     [&] {
                       for (Index i = 0; i < repeats; ++i) ready.start();
                     }) /
         count;
}

}  // namespace overtone::cuda
