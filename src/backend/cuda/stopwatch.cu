#include "backend/cuda/launch.cuh"
#include "backend/cuda/stopwatch.h"

namespace overtone::cuda {
namespace {

__device__ Index nanoseconds() {
  Index now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void idle_kernel(Index /*first_block*/, Index duration) {
  for (const Index end = nanoseconds() + duration; nanoseconds() < end;) __nanosleep(1000);
}

auto recorded_event(const Queue& queue) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "make an event");
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, queue.stream()), "time its work");
  return owner;
}

}  // namespace

double gpu_seconds(Queue& queue, double head_start, const std::function<void()>& work) {
  launch(queue, {1, 1, 0}, idle_kernel, static_cast<Index>(1e9 * head_start));
  const auto start = recorded_event(queue);
  work();
  const auto end = recorded_event(queue);
  queue.wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "time its work");
  return 1e-3 * milliseconds;
}

}  // namespace overtone::cuda
