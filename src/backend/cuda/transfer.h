#pragma once

#include <span>

#include "backend/cuda/queue.h"
#include "overtone/device_array.h"

namespace overtone::cuda {

void copy_to_gpu(Queue& queue, void* target, const void* source, Index bytes);
void copy_from_gpu(Queue& queue, void* target, const void* source, Index bytes);

/// Either array, or both, are on the GPU. It waits for the copy.
void copy_array(Queue& queue, const DeviceArray& from, const DeviceArray& to);

template <class Array>
auto upload(Queue& queue, const Array& values) {
  Buffer<typename Array::value_type> buffer(queue, std::ssize(values));
  copy_to_gpu(queue, buffer.data(), values.data(), buffer.bytes());
  return buffer;
}

template <class T>
std::vector<T> download(Queue& queue, const Buffer<T>& buffer) {
  std::vector<T> values(buffer.size());
  copy_from_gpu(queue, values.data(), buffer.data(), buffer.bytes());
  return values;
}

/// An even distance between rows, since kernels read two values at once.
Index padded_stride(Index cols);
/// Rows lie `stride` apart, with zeros between them.
Buffer<double> upload_matrix(Queue& queue, MatrixView a, Index stride);
Matrix download_matrix(Queue& queue, const Buffer<double>& buffer, Index rows, Index cols);

/// Borrowed host arrays that lie end to end on the GPU, and so travel as one.
template <class Byte>
struct Parcel {
  std::vector<std::span<Byte>> arrays;
  Indices starts{0};

  /// Returns the array's place, in bytes. Zeros follow it up to a multiple of `alignment`.
  Index add(std::span<Byte> array, Index alignment = 1) {
    const Index start = starts.back();
    arrays.push_back(array);
    starts.push_back(start + (std::ssize(array) + alignment - 1) / alignment * alignment);
    return start;
  }
};

Buffer<std::byte> upload_parcel(Queue& queue, const Parcel<const std::byte>& parcel);
void download_parcel(Queue& queue, const void* source, const Parcel<std::byte>& parcel);

}  // namespace overtone::cuda
