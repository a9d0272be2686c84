#include "backend/cuda/resident_points.h"

#include <functional>

#include "backend/cuda/gemm.h"
#include "backend/cuda/point_kernels.h"
#include "backend/cuda/transfer.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

/// The most values in a block's rows and products.
constexpr Index kBlockValues = Index{1} << 26;

class ResidentPoints final : public PointSet {
 public:
  ResidentPoints(const Context& context, MatrixView x)
      : queue_(context),
        values_(upload_spectra(x)),
        x_(values_.data(), x.rows, x.cols, padded_stride(x.cols)),
        squares_(queue_, x.rows) {
    squared_lengths(queue_, x_, squares_.data());
    // Later copies are too short to repay waking other threads.
    Context alone = context;
    alone.threads = 1;
    queue_.set_context(alone);
  }

  void add_responses(const Responses& responses) override {
    const MatrixView y = responses.y;
    y_ = upload_matrix(queue_, y, y.cols);
    responses_ = responses;
    responses_.y = {y_.data(), y.rows, y.cols};
  }

  void find_nearer(Rows rows, Rows others, std::span<double> nearest) override {
    const Buffer<double> found = upload(queue_, nearest);
    compare(rows, others, [&](const Comparison& block, Index first) {
      cuda::find_nearer(queue_, block, found.data() + first);
    });
    copy_from_gpu(queue_, nearest.data(), found.data(), found.bytes());
  }

  void find_farther(Rows rows, Rows others, std::span<Partner> farthest) override {
    const Buffer<Partner> found = upload(queue_, farthest);
    compare(rows, others, [&](const Comparison& block, Index first) {
      cuda::find_farther(queue_, block, found.data() + first);
    });
    copy_from_gpu(queue_, farthest.data(), found.data(), found.bytes());
  }

  std::vector<ClosePair> close_pairs(Rows rows, Span limits) override {
    const Buffer<double> own_limits = upload(queue_, limits);
    // If the guess at their number is too low, a second pass has the count.
    for (Index room = 64 * std::ssize(rows);;) {
      const Buffer<ClosePair> listed(queue_, room);
      const Buffer<unsigned long long> counter(queue_, 1);
      counter.fill_bytes(0);
      compare(rows, rows, [&](const Comparison& block, Index first) {
        list_close_pairs(queue_, block, first, own_limits.data(), listed.data(), room,
                         counter.data());
      });
      const auto count = static_cast<Index>(download(queue_, counter)[0]);
      if (count > std::exchange(room, count)) continue;
      std::vector<ClosePair> pairs(count);
      if (count > 0) copy_from_gpu(queue_, pairs.data(), listed.data(), count * sizeof(ClosePair));
      return pairs;
    }
  }

 private:
  Buffer<double> upload_spectra(MatrixView x) {
    try {
      return upload_matrix(queue_, x, padded_stride(x.cols));
    } catch (const OutOfMemory& error) {
      throw DeviceError(text("X (", x.rows, " x ", x.cols, ") does not fit: ", error.what()));
    }
  }

  /// Calls finish(block, first) on the rows from `first` on, a block at a time.
  void compare(Rows rows, Rows others,
               const std::function<void(const Comparison&, Index)>& finish) {
    const Index count = std::ssize(rows);
    const Index width = std::ssize(others);
    if (count == 0 || width == 0) return;
    const Index spare = (memory_limit() - values_.bytes()) / Index{4 * sizeof(double)};
    const Index most = std::max<Index>(1, std::min(kBlockValues, spare) / (width + x_.stride));
    const Index height = ceil_div(count, ceil_div(count, most));

    const Buffer<Index> own_rows = upload(queue_, rows);
    const Buffer<Index> other_rows = upload(queue_, others);
    const Buffer<double> left(queue_, height * x_.stride);
    const Buffer<double> right(queue_, width * x_.stride);
    const Buffer<double> products(queue_, height * width);
    gather_rows(queue_, x_, other_rows.data(), width, right.data());
    for (Index first = 0; first < count; first += height) {
      const Index size = std::min(height, count - first);
      gather_rows(queue_, x_, own_rows.data() + first, size, left.data());
      SlicedGemm(queue_, {left.data(), x_.stride}, {right.data(), x_.stride}, products.data(), size,
                 width, x_.cols, 1)
          .run(queue_);
      finish({x_, squares_.data(), responses_, own_rows.data() + first, size, other_rows.data(),
              width, products.data()},
             first);
    }
  }

  OnOurGpu selected_;
  Queue queue_;
  Buffer<double> values_;
  MatrixView x_;
  Buffer<double> squares_;
  Buffer<double> y_;
  Responses responses_;
};

}  // namespace

std::unique_ptr<PointSet> resident_points(const Context& context, MatrixView x) {
  return std::make_unique<ResidentPoints>(context, x);
}

}  // namespace overtone::cuda
