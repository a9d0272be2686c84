#include "backend/cuda/streams.h"

#include <bit>
#include <memory>

namespace overtone::cuda {
namespace {

constexpr Index kMostSpareBytes = Index{8} << 20;

struct IdleStreams {
  std::mutex mutex;
  std::vector<Stream*> list;
} idle_streams;

int size_class(Index bytes) {
  return static_cast<int>(
      std::bit_width(static_cast<std::size_t>(std::max<Index>(bytes, 256) - 1)));
}

}  // namespace

Stream& Stream::take() {
  const std::lock_guard lock(idle_streams.mutex);
  if (idle_streams.list.empty()) {
    auto made = std::make_unique<Stream>();
    check(cudaStreamCreateWithFlags(&made->handle_, cudaStreamNonBlocking), "make a stream");
    return *made.release();
  }
  Stream& stream = *idle_streams.list.back();
  idle_streams.list.pop_back();
  return stream;
}

void Stream::put_back() {
  const std::lock_guard lock(idle_streams.mutex);
  idle_streams.list.push_back(this);
}

void* Stream::allocate(Index bytes) {
  void* memory = nullptr;
  if (const int size = size_class(bytes); size < kSizes) {
    bytes = Index{1} << size;
    const std::lock_guard lock(mutex_);
    if (!spare_[size].empty()) {
      memory = spare_[size].back();
      spare_[size].pop_back();
      spare_bytes_ -= bytes;
      return memory;
    }
  }
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, gpu().pool, handle_);
  if (status != cudaErrorMemoryAllocation) check(status, "allocate memory");
  cudaGetLastError();
  return status == cudaSuccess ? memory : nullptr;
}

void Stream::release(void* memory, Index bytes) {
  if (const int size = size_class(bytes); size < kSizes) {
    const std::lock_guard lock(mutex_);
    if (spare_bytes_ < kMostSpareBytes) {
      spare_[size].push_back(memory);
      spare_bytes_ += Index{1} << size;
      return;
    }
  }
  if (cudaFreeAsync(memory, handle_) != cudaSuccess) cudaGetLastError();
}

}  // namespace overtone::cuda
