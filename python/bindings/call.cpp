#include "call.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

namespace overtone::python {

Call::Call(nb::object settings)
    : settings_(std::move(settings)),
      on_progress_(settings_.attr("progress")),
      context_{.device = parse_device(nb::cast<std::string>(settings_.attr("device"))),
               .seed = nb::cast<std::uint64_t>(settings_.attr("seed")),
               .observer = this,
               .gpu_min_work = nb::cast<double>(settings_.attr("gpu_min_work"))},
      tracing_(nb::cast<bool>(settings_.attr("tracing"))) {}

template <class Action>
void Call::in_python(Action action) {
  const WithGil locked;
  try {
    action();
  } catch (const nb::python_error&) {
    interruption_ = std::current_exception();
    stop_ = true;
  }
}

bool Call::cancelled() {
  if (stop_ || std::this_thread::get_id() != caller_) return stop_;
  if (Clock::now() - last_poll_ < std::chrono::milliseconds(50)) return false;
  in_python([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
  last_poll_ = Clock::now();
  return stop_;
}

void Call::progress(std::string_view task, double fraction) {
  if (stop_ || on_progress_.is_none() || std::this_thread::get_id() != caller_) return;
  in_python([&] { on_progress_(task, fraction); });
}

void Call::warning(const std::string& message) {
  const std::lock_guard lock(mutex_);
  warnings_.push_back(message);
}

void Call::kernel_ran(const KernelCall& call) {
  const std::lock_guard lock(mutex_);
  kernel_calls_.emplace_back(Record{{"kernel", call.kernel},
                                    {"device", call.device},
                                    {"reason", call.reason},
                                    {"detail", call.detail},
                                    {"predicted_seconds", call.predicted_seconds},
                                    {"actual_seconds", call.actual_seconds},
                                    {"bytes_to_device", call.traffic.bytes_to_device},
                                    {"bytes_from_device", call.traffic.bytes_from_device},
                                    {"upload_seconds", call.traffic.upload_seconds},
                                    {"launches", call.traffic.launches},
                                    {"predicted_cpu_seconds", call.predicted_cpu_seconds},
                                    {"predicted_gpu_seconds", call.predicted_gpu_seconds},
                                    {"operations", call.operations}});
}

void Call::finish() {
  if (interruption_) std::rethrow_exception(interruption_);
  if (warnings_.empty() && kernel_calls_.empty()) return;
  settings_.attr("report")(to_python(warnings_), to_python(std::move(kernel_calls_)));
}

}  // namespace overtone::python
