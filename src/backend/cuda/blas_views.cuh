#pragma once

#include "backend/cuda/blas_kernels.h"
#include "backend/cuda/launch.cuh"

namespace overtone::cuda {

template <class T>
struct Strided {
  explicit Strided(const blas::Array& x) : data(values_of<T>(x)), stride(x.row_stride) {}
  __device__ T& operator[](Index i) const { return data[i * stride]; }

  T* data;
  Index stride;
};

/// A matrix as it lies in memory. Row i of `part` is line i.
template <class T>
struct Lines {
  Lines(const blas::Array& a, Part of_a)
      : data(values_of<T>(a)),
        pitch(leading_dimension(a)),
        count(static_cast<int>(column_major(a) ? a.cols : a.rows)),
        width(static_cast<int>(column_major(a) ? a.rows : a.cols)),
        part(column_major(a) ? flipped(of_a) : of_a) {}

  /// Whether a tile of lines [top, bottom) and places [left, right) has any of the part.
  __device__ bool meets(int top, int bottom, int left, int right) const {
    return part == Part::kAll || (part == Part::kLower ? left < bottom : right > top);
  }

  T* data;
  Index pitch;
  int count;
  int width;
  Part part;
};

}  // namespace overtone::cuda
