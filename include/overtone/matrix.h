#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace overtone {

using Index = std::int64_t;
using Indices = std::vector<Index>;
using Vector = std::vector<double>;
using Span = std::span<const double>;

namespace detail {
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;

/// Aligns to a cache line and leaves new elements unset, so a large result is written only once.
template <class T>
struct Allocator {
  using value_type = T;
  Allocator() = default;
  template <class U>
  Allocator(const Allocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { release(memory); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const Allocator&) const = default;
};
}  // namespace detail

using Storage = std::vector<double, detail::Allocator<double>>;

/// A borrowed row-major matrix. `stride` is the distance between rows, in elements.
struct MatrixView {
  const double* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;

  MatrixView() = default;
  MatrixView(const double* data, Index rows, Index cols) : MatrixView(data, rows, cols, cols) {}
  MatrixView(const double* data, Index rows, Index cols, Index stride)
      : data(data), rows(rows), cols(cols), stride(stride) {}

  static MatrixView column(Span values) { return {values.data(), std::ssize(values), 1}; }
  static MatrixView one_row(Span values) { return {values.data(), 1, std::ssize(values)}; }

  const double* operator[](Index row) const { return data + row * stride; }
  Span row(Index i) const { return {(*this)[i], static_cast<std::size_t>(cols)}; }
  MatrixView row_range(Index first, Index count) const {
    return {(*this)[first], count, cols, stride};
  }
  MatrixView column_range(Index first, Index count) const {
    return {data + first, rows, count, stride};
  }
  Index size() const { return rows * cols; }
  bool empty() const { return size() == 0; }
};

/// An owned, dense, row-major matrix.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index cols, double fill = 0.0);
  Matrix(Index rows, Index cols, Storage values);
  explicit Matrix(MatrixView source);
  /// The caller writes every element.
  static Matrix unset(Index rows, Index cols);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index size() const { return rows_ * cols_; }
  bool empty() const { return size() == 0; }
  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }
  double* operator[](Index row) { return data() + row * cols_; }
  const double* operator[](Index row) const { return data() + row * cols_; }
  MatrixView view() const { return {data(), rows_, cols_}; }
  operator MatrixView() const { return view(); }
  Span row(Index i) const { return view().row(i); }
  Storage release() && { return std::move(values_); }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Storage values_;
};

Matrix transposed(MatrixView a);
Matrix take_rows(MatrixView a, std::span<const Index> rows);
Matrix take_columns(MatrixView a, std::span<const Index> columns);
Vector column_of(MatrixView a, Index column);
/// The integers from `first` up to, but not including, `last`.
Indices index_range(Index first, Index last);

}  // namespace overtone
