#include "backend/cuda/staging.h"

#include <chrono>
#include <deque>
#include <mutex>

#include "core/parallel.h"

namespace overtone::cuda {
namespace {

constexpr Index kSmallestPiece = Index{256} << 10;
constexpr Index kEnoughSlots = 32;

/// Pinning is slow, so slots are made as they are needed and kept until the process ends.
class Slots {
 public:
  /// The slot that has rested longest, which may still be in use by the GPU.
  Slot take() {
    std::unique_lock lock(mutex_);
    if (!resting_.empty() && (made_ >= kEnoughSlots || idle(resting_.front()))) {
      const Slot slot = resting_.front();
      resting_.pop_front();
      return slot;
    }
    ++made_;
    lock.unlock();
    return make();
  }

  void put_back(Slot slot) {
    const std::lock_guard lock(mutex_);
    resting_.push_back(slot);
  }

 private:
  static bool idle(Slot slot) {
    const cudaError_t status = cudaEventQuery(slot.copied);
    if (status != cudaErrorNotReady) check(status, "copy");
    cudaGetLastError();
    return status == cudaSuccess;
  }

  static Slot make() {
    Slot slot;
    check(cudaEventCreateWithFlags(&slot.copied, cudaEventDisableTiming), "make an event");
    void* memory = nullptr;
    const cudaError_t status = cudaMallocHost(&memory, kSlotBytes);
    if (status != cudaSuccess) cudaEventDestroy(slot.copied);
    check(status, "pin memory");
    slot.memory = static_cast<std::byte*>(memory);
    return slot;
  }

  std::mutex mutex_;
  std::deque<Slot> resting_;
  Index made_ = 0;
};

Slots& slots() {
  static Slots all;
  return all;
}

template <class Move>
void in_pieces(const Queue& queue, Index bytes, Move move) {
  const Index share = round_up(ceil_div(bytes, queue.context().thread_count()), 4096);
  parallel_ranges(queue.context(), bytes, std::clamp(share, kSmallestPiece, kSlotBytes),
                  [&](Index first, Index last) { move(first, last, BorrowedSlot()); });
}

}  // namespace

BorrowedSlot::BorrowedSlot() : slot_(slots().take()) {}
BorrowedSlot::~BorrowedSlot() { slots().put_back(slot_); }

std::byte* BorrowedSlot::memory() const {
  check(cudaEventSynchronize(slot_.copied), "finish its work");
  return slot_.memory;
}

void BorrowedSlot::used_by(const Queue& queue) const {
  check(cudaEventRecord(slot_.copied, queue.stream()), "copy");
}

void BorrowedSlot::copy(const Queue& queue, void* target, const void* source, Index bytes) const {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, queue.stream()), "copy");
  used_by(queue);
}

void send(Queue& queue, void* target, Index bytes, const Stage& write) {
  const auto start = std::chrono::steady_clock::now();
  in_pieces(queue, bytes, [&](Index first, Index last, const BorrowedSlot& slot) {
    std::byte* staged = slot.memory();
    write(first, last, staged);
    slot.copy(queue, static_cast<std::byte*>(target) + first, staged, last - first);
  });
  // The time is only true if it includes the last pieces. For small copies it is not worth the
  // wait.
  if (bytes > 8 * kSlotBytes) queue.wait();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  traffic().bytes_to_device += bytes;
  traffic().upload_seconds += taken.count();
}

void receive(Queue& queue, const void* source, Index bytes, const Stage& read) {
  queue.wait();
  in_pieces(queue, bytes, [&](Index first, Index last, const BorrowedSlot& slot) {
    slot.copy(queue, slot.memory(), static_cast<const std::byte*>(source) + first, last - first);
    read(first, last, slot.memory());
  });
  traffic().bytes_from_device += bytes;
}

}  // namespace overtone::cuda
