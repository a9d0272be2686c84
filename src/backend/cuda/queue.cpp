#include "backend/cuda/queue.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace overtone::cuda {
namespace {

constexpr double kSecondsAhead = 0.03;
constexpr Index kMegabyte = Index{1} << 20;

std::atomic<Index> bytes_held{0};

double most_work() { return kSecondsAhead * gpu().peak_rate; }

}  // namespace

Traffic& traffic() {
  thread_local Traffic own;
  return own;
}

Index memory_limit() {
  const char* setting = std::getenv("OVERTONE_CUDA_MEMORY_MB");
  if (setting == nullptr || *setting == '\0') return gpu().memory_bytes;
  char* end = nullptr;
  const Index megabytes = std::strtoll(setting, &end, 10);
  require(*end == '\0' && megabytes > 0,
          "OVERTONE_CUDA_MEMORY_MB must be a positive whole number; got '", setting, "'");
  return std::min(megabytes, gpu().memory_bytes / kMegabyte) * kMegabyte;
}

Queue::Queue(const Context& context) : context_(context), stream_(Stream::take()) {}

// Any failure has been reported already, or belongs to work that an exception abandoned.
Queue::~Queue() {
  cudaStreamSynchronize(stream());
  cudaGetLastError();
  stream_.put_back();
}

Index Queue::most_blocks(double work_per_block) {
  const double blocks = std::min(most_work() / (work_per_block + 1), 0x1p30);
  return std::max(static_cast<Index>(blocks), 2 * gpu().processors);
}

void Queue::launched(double work) {
  check(cudaGetLastError(), "launch a kernel");
  ++traffic().launches;
  queued_work_ += work;
  if (queued_work_ > most_work() / 2) wait();
  context_.checkpoint();
}

void Queue::wait() {
  queued_work_ = 0;
  check(cudaStreamSynchronize(stream()), "finish its work");
}

void Queue::follow(const Queue& other) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "make an event");
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, other.stream()), "order two streams");
  check(cudaStreamWaitEvent(stream(), event), "order two streams");
}

void Release::operator()(void* memory) const {
  stream->release(memory, bytes);
  bytes_held -= bytes;
}

std::unique_ptr<void, Release> allocate(const Queue& queue, Index bytes) {
  if (bytes == 0) return {};
  void* memory = bytes_held + bytes > memory_limit() ? nullptr : queue.stream_.allocate(bytes);
  if (memory == nullptr) {
    throw OutOfMemory(text("the GPU has no room for another ", (bytes - 1) / kMegabyte + 1,
                           " MB; free some of its memory, or use device 'cpu'"));
  }
  bytes_held += bytes;
  return {memory, Release{&queue.stream_, bytes}};
}

}  // namespace overtone::cuda
