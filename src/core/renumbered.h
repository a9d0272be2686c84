#pragma once

#include "overtone/error.h"
#include "overtone/pipeline.h"

namespace overtone {

/// Runs work on some of the caller's rows, so that its messages give the caller's row numbers.
class Renumbered final : private Observer {
 public:
  /// `origins` has an entry for each row that the work sees, and must outlive this.
  Renumbered(const Context& outer, const Origins& origins);
  Renumbered(const Renumbered&) = delete;
  Renumbered& operator=(const Renumbered&) = delete;

  template <class Work>
  auto run(Work work) {
    try {
      return work(context_);
    } catch (const InvalidInput& error) {
      refuse(translated(error.what()));
    }
  }

 private:
  std::string translated(std::string message) const;

  bool cancelled() override { return outer_->cancelled(); }
  void progress(std::string_view task, double part) override { outer_->progress(task, part); }
  void warning(const std::string& message) override { outer_->warning(translated(message)); }
  bool tracing() override { return outer_->tracing(); }
  void kernel_ran(const KernelCall& call) override { outer_->kernel_ran(call); }

  Context context_;
  Observer* outer_;
  const Origins& origins_;
};

}  // namespace overtone
