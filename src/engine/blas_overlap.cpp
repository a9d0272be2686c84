#include <algorithm>
#include <numeric>

#include "engine/blas_checks.h"

namespace overtone {
namespace {

/// Runs of bytes at equal distances.
struct ByteRuns {
  explicit ByteRuns(const blas::Array& array) {
    const Index bytes = element_bytes(array.type);
    const bool down = array.cols == 1 ||
                      (array.rows > 1 && std::abs(array.row_stride) > std::abs(array.col_stride));
    const blas::Array a = down ? array : array.transposed();
    start = reinterpret_cast<std::intptr_t>(a.data) +
            bytes * (std::min<Index>((a.rows - 1) * a.row_stride, 0) +
                     std::min<Index>((a.cols - 1) * a.col_stride, 0));
    length = bytes * ((a.cols - 1) * std::abs(a.col_stride) + 1);
    pitch = bytes * std::max<Index>(std::abs(a.row_stride), 1);
    count = a.rows;
    if (length < pitch) return;
    pitch = length = end() - start;
    count = 1;
  }

  Index end() const { return start + (count - 1) * pitch + length; }
  /// The first run that ends beyond an address.
  Index first_after(Index address) const {
    return address < start + length ? 0 : (address - start - length) / pitch + 1;
  }
  bool meets(Index from, Index to) const {
    const Index run = first_after(from);
    return run < count && start + run * pitch < to;
  }

  Index start;
  Index length;
  Index pitch;
  Index count;
};

}  // namespace

bool overlap(const blas::Array& a, const blas::Array& b) {
  if (a.device != b.device || a.data == nullptr || b.data == nullptr) return false;
  if (span_of(a) == 0 || span_of(b) == 0) return false;
  ByteRuns sparse(a);
  ByteRuns other(b);
  if (sparse.pitch < other.pitch) std::swap(sparse, other);
  // Within the other's range, the two patterns come back into step after this many runs.
  const Index period = other.pitch / std::gcd(sparse.pitch, other.pitch);
  const Index first = sparse.first_after(other.start);
  for (Index run = first; run < std::min(sparse.count, first + period + 2); ++run) {
    const Index from = sparse.start + run * sparse.pitch;
    if (from >= other.end()) break;
    if (other.meets(from, from + sparse.length)) return true;
  }
  return false;
}

bool same_entries(const blas::Array& a, const blas::Array& b) {
  return a.data == b.data && a.device == b.device && a.rows == b.rows && a.cols == b.cols &&
         (a.rows <= 1 || a.row_stride == b.row_stride) &&
         (a.cols <= 1 || a.col_stride == b.col_stride);
}

}  // namespace overtone
