#pragma once

#include <memory>
#include <set>

#include "backend/cuda/streams.h"
#include "overtone/context.h"

namespace overtone::cuda {

/// What this thread has moved and launched.
Traffic& traffic();

/// How much of the GPU's memory overtone may hold: all of it, or OVERTONE_CUDA_MEMORY_MB.
Index memory_limit();

/// Returns memory to the pool once the stream has finished with it.
struct Release {
  Stream* stream = nullptr;
  Index bytes = 0;
  void operator()(void* memory) const;
};

/// A stream of work for one caller. It never runs far ahead of the GPU, so cancelling is prompt.
///
/// Work is counted in the multiply-adds that the GPU could do at its peak rate in the same time.
class Queue {
 public:
  explicit Queue(const Context& context);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  const Context& context() const { return context_; }
  void set_context(const Context& context) { context_ = context; }
  cudaStream_t stream() const { return stream_.handle(); }

  /// How many blocks of this much work one launch may have.
  static Index most_blocks(double work_per_block);
  /// Checks the launch just made, and waits if much is queued.
  void launched(double work);
  void wait();
  /// Holds back later work until the other queue has done what it has now.
  void follow(const Queue& other);
  /// Keeps memory that its work reads alive until the queue ends.
  void keep(std::shared_ptr<const void> memory) { kept_.insert(std::move(memory)); }

 private:
  friend std::unique_ptr<void, Release> allocate(const Queue& queue, Index bytes);

  Context context_;
  Stream& stream_;
  double queued_work_ = 0;
  std::set<std::shared_ptr<const void>> kept_;
};

/// Each call has a queue of its own, so threads can call at once.
template <class Kernel, class... Arguments>
auto on_gpu(const Context& context, Kernel kernel, Arguments... arguments) {
  const OnOurGpu selected;
  Queue queue(context);
  return kernel(queue, arguments...);
}

/// Throws OutOfMemory.
std::unique_ptr<void, Release> allocate(const Queue& queue, Index bytes);

/// An array on the GPU, unset at first. The queue must outlive it.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Queue& queue, Index count) : memory_(allocate(queue, count * Index{sizeof(T)})) {}

  /// Null if the array is empty.
  T* data() const { return static_cast<T*>(memory_.get()); }
  Index bytes() const { return memory_.get_deleter().bytes; }
  Index size() const { return bytes() / Index{sizeof(T)}; }

  void fill_bytes(int value) const {
    if (bytes() == 0) return;
    check(cudaMemsetAsync(data(), value, bytes(), memory_.get_deleter().stream->handle()),
          "fill memory");
  }

 private:
  std::unique_ptr<void, Release> memory_;
};

}  // namespace overtone::cuda
