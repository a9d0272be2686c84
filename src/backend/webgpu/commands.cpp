#include "backend/webgpu/commands.h"

#include <chrono>
#include <cstring>

#include "core/parallel.h"

namespace overtone::webgpu {
namespace {

constexpr Index kTransferBytes = Index{8} << 20;
constexpr Index kParameterWords = kParameterBytes / sizeof(Size);
constexpr Index kMostLaunches = 2048;
/// The GPU starts on so many while the host records more.
constexpr Index kLaunchesAtOnce = 64;

std::timed_mutex queue_mutex;
thread_local bool has_queue = false;

Handle parameter_buffer() {
  static Handle own = make_buffer(kUniform | kCopyTarget, kMostLaunches * kParameterBytes);
  return own;
}

/// It takes effect before the next commands that are submitted.
void write_buffer(Place place, const void* from, Index bytes) {
  wgpu<"wgpuQueueWriteBuffer">(gpu().queue, place.buffer, place.offset, from, bytes);
}

}  // namespace

Traffic& traffic() {
  thread_local Traffic own;
  return own;
}

double longest_launch() {
  const double native = adapter().software ? 0x1p26 : adapter().discrete ? 0x1p33 : 0x1p30;
  return gpu().wide == Precision::kPaired ? native / 4 : native;
}

Commands::Commands(const Context& context)
    : context_(context), lock_(queue_mutex, std::defer_lock) {
  if (has_queue) throw DeviceError("WebGPU cannot be used from a handler that has interrupted it");
  while (!lock_.try_lock_for(std::chrono::milliseconds(20))) context.checkpoint();
  check("begin");
  has_queue = true;
}

Commands::~Commands() {  // NOLINT(bugprone-exception-escape)
  has_queue = false;
  end_pass();
  if (encoder_ != nullptr) wgpu<"wgpuCommandEncoderRelease">(encoder_);
}

Handle Commands::encoder() {
  end_pass();
  if (encoder_ == nullptr)
    encoder_ = wgpu<"wgpuDeviceCreateCommandEncoder", Handle>(gpu().device, Handle{});
  return encoder_;
}

void Commands::begin_pass(const TimestampWrites* timestamps) {
  const PassDescriptor descriptor{.timestamps = timestamps};
  pass_ = wgpu<"wgpuCommandEncoderBeginComputePass", Handle>(encoder(), &descriptor);
}

void Commands::end_pass() {
  if (pass_ == nullptr) return;
  wgpu<"wgpuComputePassEncoderEnd">(pass_);
  wgpu<"wgpuComputePassEncoderRelease">(std::exchange(pass_, nullptr));
}

// The library ends the process if it is given commands that it has found fault with.
void Commands::submit() {
  if (encoder_ == nullptr) return;
  const std::unique_ptr<void, void (*)(Handle)> finished(
      wgpu<"wgpuCommandEncoderFinish", Handle>(encoder(), Handle{}),
      wgpu<"wgpuCommandBufferRelease", void, Handle>);
  wgpu<"wgpuCommandEncoderRelease">(std::exchange(encoder_, nullptr));
  if (!parameters_.empty())
    write_buffer({parameter_buffer(), 0}, parameters_.data(), 8 * std::ssize(parameters_));
  parameters_.clear();
  check("queue its work");
  Handle list = finished.get();
  wgpu<"wgpuQueueSubmit">(gpu().queue, Size{1}, &list);
}

void Commands::wait() {
  encoder();
  submit();
  wgpu<"wgpuDevicePoll", Word>(gpu().device, Word{1}, Handle{});
  queued_work_ = 0;
  check("finish its work");
}

void Commands::run(const Kernel& kernel, Index groups, double work) {
  Handle pipeline = kernel.pipeline();
  const std::unique_ptr<void, void (*)(Handle)> bound(kernel.bind_group(parameter_buffer()),
                                                      wgpu<"wgpuBindGroupRelease", void, Handle>);
  check("bind its arrays");
  const Index most = most_workgroups();
  for (Index first = 0; first < groups; first += most) {
    if (std::ssize(parameters_) >= (timing_ ? kMostLaunches : kLaunchesAtOnce) * kParameterWords)
      submit();
    const std::size_t slot = parameters_.size();
    parameters_.resize(slot + kParameterWords);
    std::ranges::copy(kernel.parameters(), &parameters_[slot]);
    parameters_[slot] = static_cast<Size>(first);
    const auto offset = static_cast<Word>(8 * slot);
    if (pass_ == nullptr) begin_pass();
    wgpu<"wgpuComputePassEncoderSetPipeline">(pass_, pipeline);
    wgpu<"wgpuComputePassEncoderSetBindGroup">(pass_, Word{0}, bound.get(), Size{1}, &offset);
    wgpu<"wgpuComputePassEncoderDispatchWorkgroups">(
        pass_, static_cast<Word>(std::min(most, groups - first)), Word{1}, Word{1});
    ++traffic().launches;
  }
  queued_work_ += work;
  if (!timing_ && queued_work_ > 2 * longest_launch()) wait();
  context_.checkpoint();
}

void Commands::upload(const void* from, void* to, Index bytes) {
  const auto start = std::chrono::steady_clock::now();
  const Place place = locate(to, bytes);
  const auto* source = static_cast<const std::byte*>(from);
  submit();
  const Index whole = bytes / 4 * 4;
  for (Index done = 0; done < whole; done += kTransferBytes) {
    // The library holds a copy of each piece until it has arrived.
    if (done > 0) {
      encoder();
      done % (8 * kTransferBytes) == 0 ? wait() : submit();
      context_.checkpoint();
    }
    write_buffer({place.buffer, place.offset + done}, source + done,
                 std::min(kTransferBytes, whole - done));
  }
  if (whole < bytes) {
    Word rest = 0;
    std::memcpy(&rest, source + whole, bytes - whole);
    write_buffer({place.buffer, place.offset + whole}, &rest, 4);
  }
  check("take in data");
  traffic().bytes_to_device += bytes;
  traffic().upload_seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Commands::read_back(Handle source, Index offset, void* to, Index bytes) {
  static Handle staging = make_buffer(kMapRead | kCopyTarget, kTransferBytes);
  const Index padded = round_up(bytes, 4);
  wgpu<"wgpuCommandEncoderCopyBufferToBuffer">(encoder(), source, offset, staging, Size{0}, padded);
  submit();
  static Word status = 0;
  const auto mapped = [](Word own, Text /*message*/, void* /*a*/, void* /*b*/) { status = own; };
  status = 0;
  wgpu<"wgpuBufferMapAsync", Size>(staging, kMapRead, Size{0}, padded,
                                   Callback<void(Word, Text, void*, void*)>{.function = mapped});
  check("hand over its results");
  wgpu<"wgpuDevicePoll", Word>(gpu().device, Word{1}, Handle{});
  queued_work_ = 0;
  check("finish its work");
  if (status != 1) throw DeviceError("the GPU could not hand over its results");
  const auto* values =
      wgpu<"wgpuBufferGetConstMappedRange", const std::byte*>(staging, Size{0}, padded);
  const std::unique_ptr<void, void (*)(Handle)> unmapper(staging,
                                                         wgpu<"wgpuBufferUnmap", void, Handle>);
  parallel_ranges(context_, bytes, Index{1} << 19, [&](Index first, Index last) {
    std::memcpy(static_cast<std::byte*>(to) + first, values + first, last - first);
  });
}

void Commands::download(const void* from, void* to, Index bytes) {
  const Place place = locate(from, bytes);
  for (Index done = 0; done < bytes; done += kTransferBytes) {
    read_back(place.buffer, place.offset + done, static_cast<std::byte*>(to) + done,
              std::min(kTransferBytes, bytes - done));
  }
  traffic().bytes_from_device += bytes;
}

void Commands::copy(const void* from, void* to, Index bytes) {
  const Place source = locate(from, bytes);
  const Place target = locate(to, bytes);
  wgpu<"wgpuCommandEncoderCopyBufferToBuffer">(encoder(), source.buffer, source.offset,
                                               target.buffer, target.offset, round_up(bytes, 4));
}

double Commands::seconds(const std::function<void()>& work) {
  if (!gpu().has_timestamps) throw DeviceError("this adapter cannot time its work");
  const QueriesDescriptor descriptor{.count = 2};
  static Handle queries = wgpu<"wgpuDeviceCreateQuerySet", Handle>(gpu().device, &descriptor);
  static Handle resolved = make_buffer(kQueryResolve | kCopySource, 16);
  const TimestampWrites start{queries, 0}, end{queries, 1};
  wait();
  timing_ = true;
  begin_pass(&start);
  work();
  begin_pass(&end);
  timing_ = false;
  wgpu<"wgpuCommandEncoderResolveQuerySet">(encoder(), queries, Word{0}, Word{2}, resolved,
                                            Size{0});
  std::array<Size, 2> ticks{};
  read_back(resolved, 0, ticks.data(), sizeof ticks);
  return 1e-9 * static_cast<double>(ticks[1] - ticks[0]) *
         wgpu<"wgpuQueueGetTimestampPeriod", float>(gpu().queue);
}

}  // namespace overtone::webgpu
