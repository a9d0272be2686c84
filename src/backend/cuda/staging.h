#pragma once

// The driver copies ordinary memory at a fraction of the bus's rate, since one thread moves it all
// through a pinned buffer. Here the threads of our pool each do that for a piece.

#include <functional>

#include "backend/cuda/queue.h"

namespace overtone::cuda {

inline constexpr Index kSlotBytes = Index{2} << 20;

/// A pinned buffer, and the end of the last work that used it.
struct Slot {
  std::byte* memory = nullptr;
  cudaEvent_t copied = nullptr;
};

class BorrowedSlot {
 public:
  BorrowedSlot();
  BorrowedSlot(const BorrowedSlot&) = delete;
  BorrowedSlot& operator=(const BorrowedSlot&) = delete;
  ~BorrowedSlot();

  /// Waits until the GPU has finished with it.
  std::byte* memory() const;
  /// Marks it as in use until the queue has done what it has now.
  void used_by(const Queue& queue) const;
  void copy(const Queue& queue, void* target, const void* source, Index bytes) const;

 private:
  Slot slot_;
};

/// Writes or reads bytes [first, last) of a transfer, which lie from `staged` on. Several threads
/// call it at once. `first` is a multiple of 4096.
using Stage = std::function<void(Index first, Index last, std::byte* staged)>;

/// Returns once the bytes are on their way, so their source may then change.
void send(Queue& queue, void* target, Index bytes, const Stage& write);
/// Waits for the queue's work, and then for the bytes.
void receive(Queue& queue, const void* source, Index bytes, const Stage& read);

}  // namespace overtone::cuda
