#include "offload/placement.h"

#include <atomic>
#include <chrono>
#include <cmath>

#include "backend/cpu/blas.h"
#include "core/real.h"
#include "offload/known_costs.h"
#include "offload/plugins.h"
#include "overtone/devices.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// At a tie the CPU has it, which leaves the GPU to others.
constexpr double kMargin = 1.05;
constexpr const char* kNoWebGpu = "this overtone has no WebGPU back end";

std::atomic<bool> libraries_started{false};

Placement on_cpu(const char* reason) { return {&cpu_backend(), Device::kCpu, reason}; }

/// cuBLAS and cuSOLVER take about as long as CUDA itself.
double starting_seconds(const MachineCosts& costs, const Work& work) {
  const int starts =
      (cuda_was_opened() ? 0 : 1) + (work.needs_libraries && !libraries_started ? 1 : 0);
  return starts * costs.gpu_start_seconds / real(work.repeats);
}

Placement by_prediction(const MachineCosts& costs, const Context& context, const Work& work) {
  const int threads = context.thread_count();
  const double cpu = costs.cpu_seconds(work, threads);
  const double gpu = starting_seconds(costs, work) + costs.gpu_seconds(work, threads);
  if (kMargin * gpu < cpu) return {nullptr, Device::kCuda, nullptr, cpu, gpu};
  return {&cpu_backend(), Device::kCpu, nullptr, cpu, gpu};
}

Placement fastest(const Context& context, const Work& work) {
  if (work.operations() < context.gpu_min_work) return on_cpu("fewer operations than gpu_min_work");
  const MachineCosts& known = known_costs();
  Placement choice = by_prediction(known, context, work);
  if (choice.device == Device::kCpu) {
    if (!cuda_was_opened()) choice.reason = "too little work to repay starting a GPU";
    return choice;
  }
  const PluginReport& cuda = open_cuda();
  if (cuda.backend == nullptr) return on_cpu(cuda.absence.c_str());
  if (work.held_bytes > real(usable_gpu_bytes())) return on_cpu("too large for the GPU's memory");
  const MachineCosts& own = costs_for(context, cuda);
  if (&own != &known) choice = by_prediction(own, context, work);
  if (choice.device == Device::kCuda) choice.backend = cuda.backend;
  return choice;
}

bool gpu_is_absent() { return cuda_was_opened() && open_cuda().backend == nullptr; }

std::string reason_for(const Placement& placement) {
  if (!placement.failure.empty()) return "the GPU failed: " + placement.failure;
  if (placement.reason != nullptr) return placement.reason;
  if (gpu_is_absent()) return "too little work to repay a GPU, even if there were one";
  return text(placement.device == Device::kCpu ? "too little work to repay using the GPU: " : "",
              "predicted ", placement.cpu_seconds, " s on the CPU and ", placement.gpu_seconds,
              " s on the GPU");
}

}  // namespace

Placement place(const Context& context, const Work& work) {
  switch (context.device) {
    case Device::kAuto:
      return fastest(context, work);
    case Device::kCpu:
      return on_cpu("asked for");
    case Device::kScalar:
      return {&scalar_backend(), Device::kScalar, "asked for"};
    case Device::kCuda:
      return {&required_cuda(), Device::kCuda, "asked for"};
    default:
      throw DeviceError(text("device 'webgpu' is not available: ", kNoWebGpu));
  }
}

void run_traced(const Context& context, const Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action) {
  context.checkpoint();
  const bool on_gpu = placement.device == Device::kCuda;
  if (on_gpu && work.needs_libraries) libraries_started = true;
  if (context.observer == nullptr || !context.observer->tracing()) return action();
  placement.backend->take_traffic();
  const auto start = std::chrono::steady_clock::now();
  action();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const double cpu = known_costs().cpu_seconds(work, context.thread_count());
  const double gpu = known_costs().gpu_seconds(work, context.thread_count());
  context.observer->kernel_ran(
      {.kernel = work.kernel,
       .device = std::string(device_name(placement.device)),
       .reason = reason_for(placement),
       .detail = detail() + "; " + placement.backend->name(context),
       .predicted_seconds = on_gpu ? gpu : cpu,
       .actual_seconds = taken.count(),
       .traffic = placement.backend->take_traffic(),
       .predicted_cpu_seconds = cpu,
       .predicted_gpu_seconds = gpu_is_absent() ? std::nullopt : std::optional(gpu),
       .operations = work.operations()});
}

void run_or_fall_back(const Context& context, Placement& placement,
                      const std::function<void()>& action) {
  if (context.device != Device::kAuto || placement.device != Device::kCuda) return action();
  try {
    return action();
  } catch (const DeviceError& error) {
    placement = on_cpu(nullptr);
    placement.failure = error.what();
  }
  context.warn(text("The GPU failed, so the work was done on the CPU: ", placement.failure, "."));
  action();
}

void run_placed(const Context& context, Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action) {
  run_or_fall_back(context, placement,
                   [&] { run_traced(context, placement, work, detail, action); });
}

std::vector<DeviceInfo> devices() {
  const PluginReport& cuda = open_cuda();
  return {{"cpu", true,
           text(cpu_backend().name({}), ", ", default_threads(), " thread(s); ",
                cpu::blas_description())},
          {"scalar", true, "plain loops on one thread, for checking the others"},
          {"cuda", cuda.backend != nullptr, cuda.description},
          {"webgpu", false, kNoWebGpu}};
}

}  // namespace overtone
