#pragma once

#include <atomic>
#include <chrono>

#include "overtone/context.h"

namespace overtone {

/// A context for one fit, which shows whether more such fits should run one after another. All that
/// it hears is passed on.
class LoadWatch final : private Observer {
 public:
  explicit LoadWatch(const Context& outer) : context_(outer), outer_(outer) {
    context_.observer = this;
  }
  LoadWatch(const LoadWatch&) = delete;
  LoadWatch& operator=(const LoadWatch&) = delete;
  const Context& context() const { return context_; }

  /// Whether the work so far used a GPU, or was long and mostly in calls that keep all cores busy.
  /// This rests on timing, so no result may depend on it.
  bool fills_machine() const {
    const auto taken = std::chrono::steady_clock::now() - start_;
    return used_gpu_ || (taken > kLongFit && 2 * std::chrono::nanoseconds(in_long_calls_) > taken);
  }

 private:
  static constexpr std::chrono::milliseconds kLongFit{500};
  static constexpr double kLongCallSeconds = 2e-3;

  bool cancelled() override { return outer_.observer != nullptr && outer_.observer->cancelled(); }
  void progress(std::string_view task, double part) override { outer_.progress(task, part); }
  void warning(const std::string& message) override { outer_.warn(message); }
  bool tracing() override { return true; }
  void kernel_ran(const KernelCall& call) override {
    if (is_gpu(parse_device(call.device))) used_gpu_ = true;
    if (call.actual_seconds > kLongCallSeconds)
      in_long_calls_ += static_cast<Index>(1e9 * call.actual_seconds);
    if (outer_.observer != nullptr && outer_.observer->tracing()) outer_.observer->kernel_ran(call);
  }

  Context context_;
  Context outer_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<bool> used_gpu_ = false;
  /// In nanoseconds.
  std::atomic<Index> in_long_calls_ = 0;
};

}  // namespace overtone
