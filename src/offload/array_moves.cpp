#include "offload/array_moves.h"

#include "offload/plugins.h"
#include "offload/residency.h"

namespace overtone {
namespace {

bool is_dense(const blas::Array& a, bool by_columns) {
  const blas::Array own = by_columns ? a : a.transposed();
  return (own.rows == 1 || own.row_stride == 1) && (own.cols == 1 || own.col_stride == own.rows);
}

HeldArray make_dense(const Context& context, const blas::Array& like, bool by_columns,
                     Device device) {
  return make_packed(context, like, by_columns || like.cols == 1, device);
}

void copy_within(const Context& context, const blas::Array& from, const blas::Array& to,
                 Part part) {
  Backend& backend = to.device == Device::kCpu ? cpu_backend() : required_gpu(to.device);
  backend.blas(context, {.routine = BlasRoutine::kCopy, .a = from, .c = to, .part = part});
}

DeviceArray flat(const blas::Array& a) {
  return DeviceArray::borrow(a.data, a.type, {a.rows * a.cols}, a.device);
}

}  // namespace

HeldArray make_packed(const Context& context, const blas::Array& like, bool by_columns,
                      Device device) {
  HeldArray held{packed_like(like, by_columns, nullptr, device)};
  held.memory = allocate_array(context, device, like.type, {span_of(held.array)});
  held.array.data = held.memory.data.get();
  return held;
}

void move_entries(const Context& context, const blas::Array& from, const blas::Array& to,
                  Part part) {
  if (to.rows == 0 || to.cols == 0) return;
  if (from.device == to.device) return copy_within(context, from, to, part);
  if (is_gpu(from.device) && is_gpu(to.device)) {
    const HeldArray between = make_dense(context, from, column_major(from), Device::kCpu);
    move_entries(context, from, between.array);
    return move_entries(context, between.array, to, part);
  }
  // It travels in the layout that it has on the host, since a GPU is the faster to change one.
  const blas::Array& hosted = from.device == Device::kCpu ? from : to;
  const bool by_columns = std::abs(hosted.row_stride) <= std::abs(hosted.col_stride);
  HeldArray source{from};
  if (!is_dense(from, by_columns)) {
    source = make_dense(context, from, by_columns, from.device);
    copy_within(context, from, source.array, Part::kAll);
  }
  const bool direct = part == Part::kAll && is_dense(to, by_columns);
  const HeldArray target = direct ? HeldArray{to} : make_dense(context, to, by_columns, to.device);
  required_gpu(is_gpu(to.device) ? to.device : from.device)
      .copy(context, flat(source.array), flat(target.array));
  if (!direct) copy_within(context, target.array, to, part);
}

}  // namespace overtone
