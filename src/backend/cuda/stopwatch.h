#pragma once

#include <functional>

#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// The GPU's time for what `work` queues. The GPU is held up for `head_start` seconds first, so
/// that it need not wait for the host in between.
double gpu_seconds(Queue& queue, double head_start, const std::function<void()>& work);

}  // namespace overtone::cuda
