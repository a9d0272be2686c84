#include "backend/cuda/band_math.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>

#include "backend/cuda/band_kernel.h"
#include "backend/cuda/transfer.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

/// More threads than this gain nothing on the bus.
constexpr Index kMostCarriers = 16;

/// One chunk, from its upload to its write-back.
class BandChunk {
 public:
  BandChunk(const Context& context, const BandCall& call, const BandGrid& grid, Index first,
            Index count)
      : queue_(context), call_(call), first_(first), count_(count) {
    std::vector<std::byte*> places;
    for (const BandArray& array : call.inputs) {
      places.push_back(place_of(array));
      if (!array.resident) copy_to_gpu(queue_, places.back(), part(array), bytes(array));
    }
    for (const BandArray& array : call.outputs) outputs_.push_back(place_of(array));
    places.insert(places.end(), outputs_.begin(), outputs_.end());

    Parcel<const std::byte> parcel;
    parcel.add(std::as_bytes(std::span(call.program.steps)));
    const Index constants = parcel.add(std::as_bytes(std::span(call.program.constants)));
    const Index arrays = parcel.add(std::as_bytes(std::span(places)));
    const std::byte* base = held_.emplace_back(upload_parcel(queue_, parcel)).data();
    totals_ = Buffer<BandTotal>(queue_, grid.blocks_for(count) * std::ssize(call.program.totals));
    grid.launch(queue_, {reinterpret_cast<const BandStep*>(base),
                         reinterpret_cast<const std::uint64_t*>(base + constants),
                         reinterpret_cast<std::byte* const*>(base + arrays),
                         static_cast<int>(call.inputs.size()), count, totals_.data()});
  }

  Index first() const { return first_; }

  void finish(std::span<BandTotal> totals) {
    queue_.wait();
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const BandArray& array = call_.outputs[i];
      if (!array.resident) copy_from_gpu(queue_, part(array), outputs_[i], bytes(array));
    }
    if (!totals.empty()) call_.merge(download(queue_, totals_), totals);
  }

 private:
  Index bytes(const BandArray& array) const { return count_ * array.element_bytes; }
  std::byte* part(const BandArray& array) const {
    return static_cast<std::byte*>(array.data) + first_ * array.element_bytes;
  }
  std::byte* place_of(const BandArray& array) {
    return array.resident ? part(array) : held_.emplace_back(queue_, bytes(array)).data();
  }

  Queue queue_;
  const BandCall& call_;
  Index first_;
  Index count_;
  std::vector<Buffer<std::byte>> held_;
  std::vector<std::byte*> outputs_;
  Buffer<BandTotal> totals_;
};

}  // namespace

// Each thread uploads a chunk while the GPU works on its last, and then writes that one back.
std::vector<BandTotal> chunked_band_math(const Context& context, const BandCall& call) {
  const OnOurGpu selected;
  const BandGrid grid(call.program);
  const Index moved =
      BandCall::bytes_of(call.inputs, false) + BandCall::bytes_of(call.outputs, false);
  const Index room = memory_limit() / 4 / std::max<Index>(moved, 1);
  const Index chunk = std::min(call.gpu_chunk(), round_up(room + 1, 4096));
  const Index chunks = ceil_div(call.count, chunk);
  const Index carriers =
      moved == 0 ? 1 : std::clamp(std::min(room / chunk, chunks), Index{1}, kMostCarriers);

  std::vector<BandTotal> totals = call.empty_totals();
  std::vector<BandTotal> parts;
  for (Index i = 0; i < chunks; ++i) parts.insert(parts.end(), totals.begin(), totals.end());
  Traffic all;
  std::mutex mutex;
  Index next = 0;
  const auto take = [&] {
    const std::lock_guard lock(mutex);
    return chunk * next++;
  };
  parallel_for(context, std::min(carriers, free_threads(context)), [&](Index) {
    const Traffic before = std::exchange(traffic(), {});
    std::deque<BandChunk> running;
    for (Index first = take(); first < call.count || !running.empty(); first = take()) {
      if (first < call.count)
        running.emplace_back(context, call, grid, first, std::min(chunk, call.count - first));
      if (running.size() == 1 && first < call.count) continue;
      const std::size_t at = running.front().first() / chunk * totals.size();
      running.front().finish(std::span(parts).subspan(at, totals.size()));
      running.pop_front();
    }
    const std::lock_guard lock(mutex);
    add_traffic(std::exchange(traffic(), before), all);
  });
  all.upload_seconds /= static_cast<double>(std::min(carriers, free_threads(context)));
  add_traffic(all, traffic());
  call.merge(parts, totals);
  return totals;
}

}  // namespace overtone::cuda
