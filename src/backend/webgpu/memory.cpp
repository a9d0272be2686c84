#include "backend/webgpu/memory.h"

#include <sys/mman.h>

#include <bit>
#include <map>
#include <mutex>

#include "core/parallel.h"

namespace overtone::webgpu {
namespace {

/// Drivers are slow to hand memory out, and the library clears each new buffer.
constexpr Index kMostKept = Index{1280} << 20;

class Pool {
 public:
  void* take(Index bytes) {
    const std::lock_guard lock(mutex_);
    if (used_ + bytes > allowed_memory())
      throw OutOfMemory("the GPU is out of memory, as OVERTONE_WEBGPU_MEMORY_MB limits it");
    const auto idle = idle_.find(bytes);
    std::byte* address = idle != idle_.end() ? idle->second : make(bytes);
    if (idle != idle_.end()) {
      idle_.erase(idle);
      kept_ -= bytes;
    }
    used_ += bytes;
    return address;
  }

  /// Queued work that uses it comes before any that will use it next.
  void give_back(void* address, Index bytes) {
    const std::lock_guard lock(mutex_);
    used_ -= bytes;
    if (bytes > kMostKept) return release(static_cast<std::byte*>(address));
    if (kept_ + bytes > kMostKept) empty();
    idle_.emplace(bytes, static_cast<std::byte*>(address));
    kept_ += bytes;
  }

  Place find(const std::byte* address, Index bytes) {
    const std::lock_guard lock(mutex_);
    const auto own = buffers_.lower_bound(address);
    require(own != buffers_.end() && address - own->first + bytes <= own->second.bytes,
            "an array that is said to be on 'webgpu' does not lie within its memory");
    return {own->second.handle, address - own->first};
  }

 private:
  struct Buffer {
    Handle handle;
    Index bytes;
  };

  std::byte* make(Index bytes) {
    Handle handle = nullptr;
    try {
      handle = make_buffer(kStorage | kCopySource | kCopyTarget, bytes);
    } catch (const OutOfMemory&) {
      if (idle_.empty()) throw;
      empty();
      wgpu<"wgpuDevicePoll", Word>(gpu().device, Word{1}, Handle{});
      return make(bytes);
    }
    void* address =
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address == MAP_FAILED) {
      wgpu<"wgpuBufferRelease">(handle);
      throw OutOfMemory("the process has no addresses left");
    }
    buffers_[static_cast<std::byte*>(address)] = {handle, bytes};
    return static_cast<std::byte*>(address);
  }
  void release(std::byte* address) {
    const Buffer own = buffers_.extract(address).mapped();
    wgpu<"wgpuBufferRelease">(own.handle);
    munmap(address, own.bytes);
  }
  void empty() {
    for (const auto& entry : std::exchange(idle_, {})) release(entry.second);
    kept_ = 0;
  }

  std::mutex mutex_;
  /// From the highest address down.
  std::map<const std::byte*, Buffer, std::greater<>> buffers_;
  std::multimap<Index, std::byte*> idle_;
  Index used_ = 0;
  Index kept_ = 0;
};

/// Arrays may outlive every static object.
Pool& pool() {
  static auto* own = new Pool;
  return *own;
}

}  // namespace

Handle make_buffer(Size usage, Index bytes) {
  const BufferDescriptor descriptor{.usage = usage, .bytes = static_cast<Size>(bytes)};
  Handle buffer = wgpu<"wgpuDeviceCreateBuffer", Handle>(gpu().device, &descriptor);
  std::unique_ptr<void, void (*)(Handle)> owner(buffer, wgpu<"wgpuBufferRelease", void, Handle>);
  check("allocate memory");
  return owner.release();
}

std::shared_ptr<void> allocate(Index bytes) {
  const Index most = largest_buffer_bytes() / 32 * 32;
  if (bytes > most)
    throw OutOfMemory(text("an array on this GPU may have ", most, " bytes; this one has ", bytes));
  // Few sizes, so that buffers are used again.
  const auto step = static_cast<Index>(std::bit_floor(static_cast<Size>(bytes)) / 8);
  const Index size =
      std::min(most, round_up(std::max<Index>(bytes, 1), std::max<Index>(step, 256)));
  return {pool().take(size), [size](void* address) { pool().give_back(address, size); }};
}

Place locate(const void* address, Index bytes) {
  return pool().find(static_cast<const std::byte*>(address), bytes);
}

Scratch::Scratch(ElementType own_type, Index height, Index width)
    : blas::Array{nullptr, own_type, Device::kWebGpu, height, width, width, 1},
      memory(allocate(height * width * element_bytes(own_type))) {
  data = memory.get();
}

}  // namespace overtone::webgpu
