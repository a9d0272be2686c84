#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "convert.h"
#include "gil.h"
#include "overtone/context.h"
#include "overtone/error.h"

namespace overtone::python {

/// One call into the library, made without the GIL, on behalf of an overtone._call.Settings.
///
/// Python is only ever entered from the calling thread: to look for Ctrl-C, to show progress, and
/// at the end to hand over warnings and the trace.
class Call final : private Observer {
 public:
  explicit Call(nb::object settings);

  /// Returns work(context).
  template <class Work>
  auto run(Work work) {
    std::optional<decltype(work(context_))> result;
    try {
      const WithoutGil unlocked;
      result.emplace(work(context_));
    } catch (const Cancelled&) {
      if (!interruption_) throw;
    }
    finish();
    return std::move(*result);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool cancelled() override;
  void progress(std::string_view task, double fraction) override;
  void warning(const std::string& message) override;
  bool tracing() override { return tracing_; }
  void kernel_ran(const KernelCall& call) override;

  template <class Action>
  void in_python(Action action);
  void finish();

  nb::object settings_;
  nb::object on_progress_;
  Context context_;
  bool tracing_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point last_poll_ = Clock::now();
  std::atomic<bool> stop_{false};
  std::exception_ptr interruption_;
  std::mutex mutex_;
  Names warnings_;
  List kernel_calls_;
};

}  // namespace overtone::python
