// Threads copy chunks of the host's arrays to pinned buffers, which the kernel reads and writes
// across the bus. So both directions overlap with the arithmetic, and a chunk takes just one
// launch.

#include "backend/cuda/band_math.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>

#include "backend/cuda/band_kernel.h"
#include "backend/cuda/staging.h"
#include "backend/cuda/transfer.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

/// More threads than this gain nothing on the bus.
constexpr Index kMostCarriers = 16;

class ChunkedCall {
 public:
  ChunkedCall(Queue& queue, const BandCall& call)
      : call_(call), grid_(call.program), chunk_(call.gpu_chunk()), totals_(call.empty_totals()) {
    for (const auto* arrays : {&call.inputs, &call.outputs}) {
      for (const BandArray& array : *arrays) {
        places_.push_back(
            {array.resident ? static_cast<std::byte*>(array.data) : nullptr, staged_bytes_});
        if (!array.resident) staged_bytes_ += chunk_ * array.element_bytes;
      }
    }
    const Index total_bytes = std::ssize(totals_) * Index{sizeof(BandTotal)};
    most_blocks_ = (kSlotBytes - staged_bytes_) / std::max<Index>(total_bytes, 1);
    if (most_blocks_ < 1) throw DeviceError("the expression has too many arrays for the GPU");
    for (Index i = 0; i < chunks(); ++i)
      parts_.insert(parts_.end(), totals_.begin(), totals_.end());

    Parcel<const std::byte> parcel;
    parcel.add(std::as_bytes(std::span(call.program.steps)));
    const Index constants = parcel.add(std::as_bytes(std::span(call.program.constants)));
    const Index places = parcel.add(std::as_bytes(std::span(places_)));
    program_ = upload_parcel(queue, parcel);
    launch_ = {reinterpret_cast<const BandInstruction*>(program_.data()),
               reinterpret_cast<const std::uint64_t*>(program_.data() + constants),
               reinterpret_cast<const BandPlace*>(program_.data() + places),
               static_cast<int>(call.inputs.size())};
  }

  Index chunks() const { return ceil_div(call_.count, chunk_); }
  Index carriers() const { return staged_bytes_ > 0 ? std::min(chunks(), kMostCarriers) : 1; }

  /// Takes chunks until none is left. One is on the GPU while the next is copied.
  void carry(Queue& queue) {
    // A thread takes a run of chunks, so that it alone faults in the pages of their outputs.
    const Index run = std::clamp<Index>(chunks() / (4 * kMostCarriers), 1, 8);
    std::deque<BorrowedSlot> slots;
    Index waiting = -1;
    Index turn = 0;
    for (Index first = 0; (first = next_.fetch_add(run)) < chunks();) {
      for (Index number = first; number < std::min(first + run, chunks()); ++number, ++turn) {
        if (turn < 2) slots.emplace_back();
        start(queue, number, slots[turn % 2]);
        if (waiting >= 0) finish(waiting, slots[(turn + 1) % 2]);
        waiting = number;
      }
    }
    if (waiting >= 0) finish(waiting, slots[(turn + 1) % 2]);
  }

  std::vector<BandTotal> totals() {
    call_.merge(parts_, totals_);
    return totals_;
  }

 private:
  Index count_of(Index number) const { return std::min(chunk_, call_.count - number * chunk_); }
  Index blocks_of(Index number) const {
    return std::min(grid_.blocks_for(count_of(number)), most_blocks_);
  }
  std::byte* part(const BandArray& array, Index number) const {
    return static_cast<std::byte*>(array.data) + number * chunk_ * array.element_bytes;
  }

  void start(Queue& queue, Index number, const BorrowedSlot& slot) const {
    BandLaunch launch = launch_;
    launch.staged = slot.memory();
    launch.first = number * chunk_;
    launch.count = count_of(number);
    launch.totals = reinterpret_cast<BandTotal*>(launch.staged + staged_bytes_);
    for (std::size_t i = 0; i < call_.inputs.size(); ++i) {
      const BandArray& array = call_.inputs[i];
      if (array.resident) continue;
      std::memcpy(launch.staged + places_[i].offset, part(array, number),
                  launch.count * array.element_bytes);
    }
    grid_.launch(queue, launch, blocks_of(number));
    slot.used_by(queue);
  }

  void finish(Index number, const BorrowedSlot& slot) {
    const std::byte* staged = slot.memory();
    for (std::size_t i = 0; i < call_.outputs.size(); ++i) {
      const BandArray& array = call_.outputs[i];
      if (array.resident) continue;
      std::memcpy(part(array, number), staged + places_[call_.inputs.size() + i].offset,
                  count_of(number) * array.element_bytes);
    }
    const std::size_t each = totals_.size();
    call_.merge(
        {reinterpret_cast<const BandTotal*>(staged + staged_bytes_), blocks_of(number) * each},
        std::span(parts_).subspan(number * each, each));
  }

  const BandCall& call_;
  BandGrid grid_;
  Index chunk_;
  std::vector<BandTotal> totals_;
  std::vector<BandTotal> parts_;
  std::vector<BandPlace> places_;
  /// A slot holds a chunk of each array, and then each block's totals.
  Index staged_bytes_ = 0;
  Index most_blocks_;
  Buffer<std::byte> program_;
  BandLaunch launch_{};
  std::atomic<Index> next_ = 0;
};

}  // namespace

std::vector<BandTotal> chunked_band_math(const Context& context, const BandCall& call) {
  const OnOurGpu selected;
  Queue queue(context);
  ChunkedCall chunked(queue, call);
  const Index carriers = std::min(chunked.carriers(), free_threads(context));
  if (carriers <= 1) {
    chunked.carry(queue);
  } else {
    queue.wait();
    parallel_for(context, carriers, [&](Index) {
      Queue own(context);
      chunked.carry(own);
    });
  }
  traffic().bytes_to_device += call.count * BandCall::bytes_of(call.inputs, false);
  traffic().bytes_from_device += call.count * BandCall::bytes_of(call.outputs, false);
  traffic().launches += chunked.chunks();
  return chunked.totals();
}

}  // namespace overtone::cuda
