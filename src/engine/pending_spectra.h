#pragma once

#include <functional>

#include "backend/row_program.h"
#include "engine/held_spectra.h"
#include "offload/placement.h"
#include "overtone/method.h"

namespace overtone {

/// Spectra, and fitted steps that are still to be applied to them. The kernel that first needs the
/// result applies the steps, on its own device. So spectra go to a GPU once, as they were measured,
/// and what the steps make of them need not come back.
///
/// The steps' errors and warnings come then too, and always from their CPU code. Copies share the
/// spectra, and each is for one thread.
class PendingSpectra {
 public:
  explicit PendingSpectra(std::shared_ptr<HeldSpectra> spectra);

  /// Adds a step, which must outlive this. One that a GPU cannot run is applied at once.
  void add(const Context& context, const Step& step);
  /// For steps that have given their warnings. The CPU's result will lie in `buffer`, so none may
  /// be added once it is made.
  void repeat_in(Matrix& buffer) { buffer_ = &buffer; }

  /// It has no data.
  MatrixView shape() const { return {nullptr, spectra_->rows(), program_.outputs()}; }
  const HeldSpectra& spectra() const { return *spectra_; }
  Index step_count() const { return std::ssize(steps_); }
  bool is_on_host() const { return steps_.empty() && spectra_->is_on_host(); }
  /// `others`, with this as X in the way that the step's operation, or its "fit", takes it.
  Inputs offered_to(const Context& context, const Step& step, std::string_view operation,
                    Inputs others) const;

  /// The result, which is kept.
  MatrixView on_host(const Context& context) const;
  /// The same, made by the CPU.
  MatrixView on_cpu(const Context& context) const;
  /// The same, if a model can use it.
  MatrixView checked_on_host(const Context& context) const;
  Matrix take(const Context& context) &&;
  /// On CUDA, where the spectra must lie.
  DeviceArray to_gpu(const Context& context) const;
  /// The result in blocks on the CPU, without keeping it. See Pipeline::transform_blocks. Returns
  /// whether a model can use every value.
  bool in_blocks(const Context& context, const std::function<void(Index, MatrixView)>& take) const;
  Matrix rows_on_host(const Context& context, Index first, Index count) const;

  /// Adds to the work of a kernel what it takes to prepare its spectra, on either device. It is
  /// `stored` if the CPU writes out the result only for the kernel to read it.
  void count_in(Work& work, double passes, bool stored) const;
  /// For a back end that has row kernels.
  RowSource on_gpu(const Context& context) const;
  /// Places a kernel that reads the result. `work` is the kernel's own.
  void run(const Context& context, Work work,
           const std::function<void(RowKernels&, const RowSource&)>& on_device,
           const std::function<void()>& otherwise, bool stored = true) const;
  /// Whether a GPU is worth considering for work that only passes over the rows and ends on the
  /// host. A row's result otherwise stays the same alone and in any batch.
  bool leans_to_gpu(const Context& context) const;

 private:
  /// Starts again from the result.
  void restart(std::shared_ptr<HeldSpectra> result) const;
  template <class Action>
  void run_steps(const Context& context, Action action) const;

  // Making the result changes these, but not what they stand for.
  mutable std::shared_ptr<HeldSpectra> spectra_;
  mutable std::vector<const Step*> steps_;
  mutable RowProgram program_;
  mutable bool checked_ = false;
  bool has_had_steps_ = false;
  Matrix* buffer_ = nullptr;
};

}  // namespace overtone
