#pragma once

#include <mutex>

#include "backend/row_kernels.h"

namespace overtone {

/// A matrix that does not change, and that lies on the host, on CUDA or on both. It moves each way
/// at most once. Threads may share it.
class HeldSpectra {
 public:
  /// x must outlive this.
  explicit HeldSpectra(MatrixView x) : rows_(x.rows), cols_(x.cols), host_(x) {}
  /// Of float64, in two dimensions.
  explicit HeldSpectra(const DeviceArray& x);
  /// `twin`, if it has data, holds the same values on CUDA.
  explicit HeldSpectra(Matrix x, const DeviceArray& twin = {});

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  bool is_on_host() const;
  bool is_on_gpu() const { return twin() != nullptr; }

  /// Kernels that are given this view read the GPU's copy, if the values came from there.
  MatrixView on_host(const Context& context) const;
  /// Sends them, unless they would take much of the memory. They then pass through for each kernel.
  RowSource on_gpu(const Context& context) const;
  /// Keeps any twin that the host's values have just now; see Unchanging.
  void keep_twin() const { twin(); }
  /// A copy, unless it owns the values.
  Matrix take(const Context& context) &&;

 private:
  std::shared_ptr<const double> twin() const;

  Index rows_;
  Index cols_;
  Matrix own_;
  mutable std::recursive_mutex mutex_;
  mutable MatrixView host_;
  /// Keeps `host_` alive, or a mirror.
  mutable DeviceArray host_array_;
  mutable std::shared_ptr<const double> twin_;
};

}  // namespace overtone
