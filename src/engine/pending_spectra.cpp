#include "engine/pending_spectra.h"

#include <algorithm>
#include <atomic>

#include "core/checks.h"
#include "core/muted.h"
#include "core/real.h"
#include "core/step_chain.h"
#include "engine/row_step.h"
#include "offload/plugins.h"
#include "offload/residency.h"

namespace overtone {
namespace {

/// A GPU's steps wait on its shared memory and on sums across a row, for about as long as its main
/// memory takes to move so many bytes.
constexpr double kGpuBytesPerStep = 1.2;

bool add_stage(const Step& step, RowProgram& program) {
  if (!step.fitted() || step.n_features() != program.outputs()) return false;
  if (const auto* own = dynamic_cast<const RowStep*>(&step)) return own->add_to(program);
  const std::optional<BandOperator> map = step.linear_operator();
  if (map) program.apply(*map);
  return map.has_value();
}

}  // namespace

PendingSpectra::PendingSpectra(std::shared_ptr<HeldSpectra> spectra)
    : spectra_(std::move(spectra)), program_(spectra_->cols()) {}

void PendingSpectra::restart(std::shared_ptr<HeldSpectra> result) const {
  spectra_ = std::move(result);
  steps_.clear();
  program_ = RowProgram(spectra_->cols());
}

template <class Action>
void PendingSpectra::run_steps(const Context& context, Action action) const {
  const Muted muted(context);
  try {
    action(buffer_ != nullptr ? muted.context() : context, spectra_->on_host(context));
  } catch (const InvalidInput& error) {
    throw EarlierRefusal(error.what());
  }
}

void PendingSpectra::add(const Context& context, const Step& step) {
  if (!shape().empty() && add_stage(step, program_)) {
    steps_.push_back(&step);
  } else {
    const Inputs inputs(on_host(context));
    run_steps(context, [&](const Context& own, MatrixView /*x*/) {
      restart(std::make_shared<HeldSpectra>(step.apply("transform", own, inputs).take_matrix()));
    });
  }
  has_had_steps_ = true;
  checked_ = false;
}

Inputs PendingSpectra::offered_to(const Context& context, const Step& step,
                                  std::string_view operation, Inputs others) const {
  const bool taken = std::ranges::count(step.info().takes_pending, operation) > 0;
  others.pending = taken && !is_on_host() ? this : nullptr;
  return others.set("X", others.pending != nullptr ? shape() : on_host(context));
}

bool PendingSpectra::in_blocks(const Context& context,
                               const std::function<void(Index, MatrixView)>& take) const {
  std::atomic<bool> usable = true;
  run_steps(context, [&](const Context& own, MatrixView x) {
    transform_blocks_by(own, steps_, x, [&](Index first, MatrixView block) {
      for (Index i = 0; i < block.rows; ++i) {
        if (!all_usable(block.row(i))) usable = false;
      }
      take(first, block);
    });
  });
  return usable;
}

Matrix PendingSpectra::rows_on_host(const Context& context, Index first, Index count) const {
  Matrix out;
  run_steps(context, [&](const Context& own, MatrixView x) {
    out = transform_by(own, steps_, x.row_range(first, count));
  });
  return out;
}

MatrixView PendingSpectra::on_cpu(const Context& context) const {
  const MatrixView size = shape();
  if (steps_.size() == 1 && buffer_ == nullptr) {
    restart(std::make_shared<HeldSpectra>(rows_on_host(context, 0, size.rows)));
  } else if (!steps_.empty()) {
    Matrix fresh;
    Matrix& out = buffer_ != nullptr ? *buffer_ : fresh;
    if (out.rows() != size.rows || out.cols() != size.cols)
      out = Matrix::unset(size.rows, size.cols);
    checked_ = in_blocks(context, [&](Index first, MatrixView block) {
      std::copy_n(block.data, block.size(), out[first]);
    });
    restart(buffer_ != nullptr ? std::make_shared<HeldSpectra>(out.view())
                               : std::make_shared<HeldSpectra>(std::move(out)));
  }
  return spectra_->on_host(context);
}

MatrixView PendingSpectra::on_host(const Context& context) const {
  if (steps_.empty() || !leans_to_gpu(context)) return on_cpu(context);
  const auto on_device = [&](RowKernels& kernels, const RowSource& rows) {
    Matrix out = Matrix::unset(shape().rows, shape().cols);
    const DeviceArray twin = allocate_twin(context, {out.rows(), out.cols()});
    kernels.write_rows(context, rows, twin.data ? twin : array_of(out));
    if (twin.data) required_gpu(Device::kCuda).copy(context, twin, array_of(out));
    restart(std::make_shared<HeldSpectra>(std::move(out), twin));
    checked_ = true;
  };
  run(
      context, {.kernel = "steps", .returned = 8 * real(shape().size())}, on_device,
      [&] { on_cpu(context); }, false);
  return spectra_->on_host(context);
}

MatrixView PendingSpectra::checked_on_host(const Context& context) const {
  const MatrixView x = on_host(context);
  if (!checked_) check_finite(context, x, has_had_steps_ ? "X, after the steps," : "X");
  checked_ = true;
  return x;
}

Matrix PendingSpectra::take(const Context& context) && {
  const MatrixView x = on_host(context);
  return spectra_.use_count() == 1 ? std::move(*spectra_).take(context) : Matrix(x);
}

DeviceArray PendingSpectra::to_gpu(const Context& context) const {
  const MatrixView size = shape();
  DeviceArray out =
      allocate_array(context, Device::kCuda, ElementType::kFloat64, {size.rows, size.cols});
  const double bytes = 8 * real(size.size());
  run(
      context, {.kernel = "steps", .resident_written = bytes},
      [&](RowKernels& kernels, const RowSource& rows) { kernels.write_rows(context, rows, out); },
      [&] { required_gpu(Device::kCuda).copy(context, array_of(on_cpu(context)), out); }, false);
  return out;
}

bool PendingSpectra::leans_to_gpu(const Context& context) const {
  return context.device == Device::kCuda ||
         (context.device == Device::kAuto && spectra_->is_on_gpu());
}

void PendingSpectra::count_in(Work& work, double passes, bool stored) const {
  const double read = 8 * real(spectra_->rows() * spectra_->cols());
  const double written = 8 * real(shape().size());
  if (likely_gpu() != Device::kCuda) {
    work.sent += passes * written;
    return;
  }
  const double steps = real(spectra_->rows()) * program_.operations();
  work.gpu_operations += passes * steps;
  work.gpu_traffic += passes * (read + written + kGpuBytesPerStep * steps);
  work.launches += 2;
  if (!spectra_->is_on_gpu()) work.sent += passes * read;
  if (!spectra_->is_on_host()) work.resident_read += read;
  if (!steps_.empty()) work.preparing = {read, stored ? written : 0, steps};
}

RowSource PendingSpectra::on_gpu(const Context& context) const {
  RowSource rows = spectra_->on_gpu(context);
  rows.program = &program_;
  return rows;
}

void PendingSpectra::run(const Context& context, Work work,
                         const std::function<void(RowKernels&, const RowSource&)>& on_device,
                         const std::function<void()>& otherwise, bool stored) const {
  count_in(work, 1, stored);
  std::string detail =
      text(step_count(), " step(s) on ", spectra_->rows(), " x ", spectra_->cols());
  Placement placement = place(context, work);
  run_placed(
      context, placement, work, [&] { return detail; },
      [&] {
        if (!is_gpu(placement.device)) return otherwise();
        RowKernels* kernels = placement.backend->row_kernels();
        if (kernels == nullptr) throw Lacking("kernels for a pipeline's steps");
        on_device(*kernels, on_gpu(context));
      });
}

}  // namespace overtone
