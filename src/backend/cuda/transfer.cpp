#include "backend/cuda/transfer.h"

#include <algorithm>
#include <cstring>

#include "backend/cuda/staging.h"
#include "core/mirrors.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

constexpr Index kValueBytes = sizeof(double);

/// Writes bytes [first, last) of an array that is followed by zeros.
void write_padded(std::span<const std::byte> array, Index first, Index last, std::byte* out) {
  const Index real = std::clamp(std::ssize(array), first, last) - first;
  if (real > 0) std::memcpy(out, array.data() + first, real);
  std::memset(out + real, 0, last - first - real);
}

/// Calls visit(array, from, to, staged) with each array's share of a range of the parcel.
template <class Byte, class Visit>
Stage each_array(const Parcel<Byte>& parcel, Visit visit) {
  return [&parcel, visit](Index first, Index last, std::byte* staged) {
    const Indices& starts = parcel.starts;
    for (Index i = std::ranges::upper_bound(starts, first) - starts.begin() - 1; starts[i] < last;
         ++i) {
      const Index from = std::max(first, starts[i]);
      visit(parcel.arrays[i], from - starts[i], std::min(last, starts[i + 1]) - starts[i],
            staged + (from - first));
    }
  };
}

std::shared_ptr<const double> find_or_make_twin(Queue& queue, MatrixView a) {
  const Index bytes = a.size() * kValueBytes;
  std::shared_ptr<const double> known = twin_of(a);
  if (known || !awaits_twin(a) || bytes > memory_limit() / kTwinShare) return known;
  try {
    const std::shared_ptr<void> twin = allocate(queue, bytes);
    copy_to_gpu(queue, twin.get(), a.data, bytes);
    queue.wait();
    set_twin(a, twin);
  } catch (const OutOfMemory&) {
    return nullptr;
  }
  return twin_of(a);
}

}  // namespace

void copy_to_gpu(Queue& queue, void* target, const void* source, Index bytes) {
  send(queue, target, bytes, [&](Index first, Index last, std::byte* staged) {
    std::memcpy(staged, static_cast<const std::byte*>(source) + first, last - first);
  });
}

void copy_from_gpu(Queue& queue, void* target, const void* source, Index bytes) {
  receive(queue, source, bytes, [&](Index first, Index last, std::byte* staged) {
    std::memcpy(static_cast<std::byte*>(target) + first, staged, last - first);
  });
}

void copy_array(Queue& queue, const DeviceArray& from, const DeviceArray& to) {
  if (from.device == Device::kCpu) {
    copy_to_gpu(queue, to.data.get(), from.data.get(), from.bytes());
  } else if (to.device == Device::kCpu) {
    copy_from_gpu(queue, to.data.get(), from.data.get(), from.bytes());
  } else {
    check(cudaMemcpyAsync(to.data.get(), from.data.get(), from.bytes(), cudaMemcpyDefault,
                          queue.stream()),
          "copy");
  }
  queue.wait();
}

Index padded_stride(Index cols) { return round_up(cols, cols < 64 ? 2 : 8); }

Buffer<double> upload_matrix(Queue& queue, MatrixView a, Index stride) {
  Buffer<double> buffer(queue, a.rows * stride);
  if (const std::shared_ptr<const double> twin = find_or_make_twin(queue, a)) {
    queue.keep(twin);
    if (stride > a.cols) buffer.fill_bytes(0);
    check(cudaMemcpy2DAsync(buffer.data(), stride * kValueBytes, twin.get(), a.stride * kValueBytes,
                            a.cols * kValueBytes, a.rows, cudaMemcpyDefault, queue.stream()),
          "copy");
    return buffer;
  }
  if (a.cols == stride && a.stride == stride) {
    copy_to_gpu(queue, buffer.data(), a.data, buffer.bytes());
    return buffer;
  }
  const Index row_bytes = stride * kValueBytes;
  send(queue, buffer.data(), buffer.bytes(), [&](Index first, Index last, std::byte* staged) {
    for (Index row = first / row_bytes; row * row_bytes < last; ++row) {
      const Index start = row * row_bytes;
      const Index from = std::max(first, start);
      write_padded(std::as_bytes(a.row(row)), from - start, std::min(last - start, row_bytes),
                   staged + (from - first));
    }
  });
  return buffer;
}

Matrix download_matrix(Queue& queue, const Buffer<double>& buffer, Index rows, Index cols) {
  Matrix out = Matrix::unset(rows, cols);
  copy_from_gpu(queue, out.data(), buffer.data(), out.size() * kValueBytes);
  return out;
}

Buffer<std::byte> upload_parcel(Queue& queue, const Parcel<const std::byte>& parcel) {
  Buffer<std::byte> buffer(queue, parcel.starts.back());
  send(queue, buffer.data(), buffer.bytes(), each_array(parcel, write_padded));
  return buffer;
}

void download_parcel(Queue& queue, const void* source, const Parcel<std::byte>& parcel) {
  const auto read = [](std::span<std::byte> array, Index from, Index to, const std::byte* staged) {
    std::copy(staged, staged + (to - from), array.begin() + from);
  };
  receive(queue, source, parcel.starts.back(), each_array(parcel, read));
}

}  // namespace overtone::cuda
