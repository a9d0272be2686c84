#pragma once

// The driver copies ordinary memory at a fraction of the bus's rate, since one thread moves it all
// through a pinned buffer. Here the threads of our pool each do that for a piece.

#include <functional>

#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// Writes or reads bytes [first, last) of a transfer, which lie from `staged` on. Several threads
/// call it at once. `first` is a multiple of 4096.
using Stage = std::function<void(Index first, Index last, std::byte* staged)>;

/// Returns once the bytes are on their way, so their source may then change.
void send(Queue& queue, void* target, Index bytes, const Stage& write);
/// Waits for the queue's work, and then for the bytes.
void receive(Queue& queue, const void* source, Index bytes, const Stage& read);

}  // namespace overtone::cuda
