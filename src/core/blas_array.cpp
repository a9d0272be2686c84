#include "overtone/blas.h"
#include "overtone/error.h"

namespace overtone::blas {

Array Array::of(const DeviceArray& array) {
  const Indices& shape = array.shape;
  require(shape.size() == 1 || shape.size() == 2, "a vector or a matrix is needed; got ",
          shape.size(), " dimensions");
  const Index cols = shape.size() == 2 ? shape[1] : 1;
  return {array.data.get(), array.type, array.device, shape[0], cols, cols};
}

Array Array::block(Index top, Index height, Index left, Index width) const {
  require(top >= 0 && height >= 0 && top + height <= rows && left >= 0 && width >= 0 &&
              left + width <= cols,
          "the block does not lie within its ", rows, " x ", cols, " array");
  Array part = *this;
  part.rows = height;
  part.cols = width;
  if (height > 0 && width > 0) {
    part.data = static_cast<std::byte*>(data) +
                (top * row_stride + left * col_stride) * element_bytes(type);
  }
  return part;
}

}  // namespace overtone::blas
