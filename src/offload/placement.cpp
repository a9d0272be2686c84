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

std::atomic<bool> libraries_started{false};

Placement on_cpu(const char* reason) { return {&cpu_backend(), Device::kCpu, reason}; }

/// cuBLAS and cuSOLVER take about as long as CUDA itself.
double starting_seconds(const MachineCosts& costs, Device gpu, const Work& work) {
  const bool loads = work.needs_libraries && gpu == Device::kCuda && !libraries_started;
  const int starts = (gpu_was_opened(gpu) ? 0 : 1) + (loads ? 1 : 0);
  return starts * costs.gpu_start_seconds / real(work.repeats);
}

Placement by_prediction(const MachineCosts& costs, Device gpu, const Context& context,
                        const Work& work) {
  const int threads = context.thread_count();
  const double on_host = costs.cpu_seconds(work, threads);
  const double on_gpu = starting_seconds(costs, gpu, work) + costs.gpu_seconds(work, threads);
  if (kMargin * on_gpu < on_host) return {nullptr, gpu, nullptr, on_host, on_gpu};
  return {&cpu_backend(), Device::kCpu, nullptr, on_host, on_gpu};
}

Device candidate_for(const Work& work) { return is_gpu(work.home) ? work.home : likely_gpu(); }

/// Null if there is none.
const char* obstacle(Device gpu, const Work& work) {
  const PluginReport& report = open_gpu(gpu);
  if (report.backend == nullptr) return report.absence.c_str();
  if (report.software) return "the only adapter is a software one";
  if (!report.whole_float64 && !work.float32) return "the GPU has no float64 of full precision";
  if (work.factorises && !report.factorises) return "the GPU has no factorisations";
  return work.held_bytes > real(usable_gpu_bytes(gpu)) ? "too large for the GPU's memory" : nullptr;
}

Placement fastest(const Context& context, const Work& work) {
  if (work.operations() < context.gpu_min_work)
    return on_cpu("fewer operations than the floor set for the GPU");
  Device gpu = candidate_for(work);
  const MachineCosts& known = known_costs(gpu);
  Placement choice = by_prediction(known, gpu, context, work);
  if (choice.device == Device::kCpu) {
    if (!gpu_was_opened(gpu)) choice.reason = "too little work to repay starting a GPU";
    return choice;
  }
  if (!is_gpu(work.home)) gpu = automatic_gpu();
  if (const char* reason = obstacle(gpu, work)) return on_cpu(reason);
  const MachineCosts& own = costs_for(context, gpu);
  if (&own != &known) choice = by_prediction(own, gpu, context, work);
  if (is_gpu(choice.device)) choice.backend = open_gpu(gpu).backend;
  return choice;
}

bool is_absent(Device gpu) { return gpu_was_opened(gpu) && open_gpu(gpu).backend == nullptr; }

std::string reason_for(const Placement& placement, Device gpu) {
  if (!placement.failure.empty()) return "the GPU failed: " + placement.failure;
  if (!placement.lack.empty()) return placement.lack;
  if (placement.reason != nullptr) return placement.reason;
  if (is_absent(gpu)) return "too little work to repay a GPU, even if there were one";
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
    default:
      return {&required_gpu(context.device), context.device, "asked for"};
  }
}

void run_traced(const Context& context, const Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action) {
  context.checkpoint();
  if (placement.device == Device::kCuda && work.needs_libraries) libraries_started = true;
  if (context.observer == nullptr || !context.observer->tracing()) return action();
  placement.backend->take_traffic();
  const auto start = std::chrono::steady_clock::now();
  action();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const Device rival = is_gpu(context.device) ? context.device : candidate_for(work);
  const double cpu = known_costs(rival).cpu_seconds(work, context.thread_count());
  const double gpu = known_costs(rival).gpu_seconds(work, context.thread_count());
  context.observer->kernel_ran(
      {.kernel = work.kernel,
       .device = std::string(device_name(placement.device)),
       .reason = reason_for(placement, rival),
       .detail = detail() + "; " + placement.backend->name(context),
       .predicted_seconds = is_gpu(placement.device) ? gpu : cpu,
       .actual_seconds = taken.count(),
       .traffic = placement.backend->take_traffic(),
       .predicted_cpu_seconds = cpu,
       .predicted_gpu_seconds = is_absent(rival) ? std::nullopt : std::optional(gpu),
       .operations = work.operations()});
}

void run_or_fall_back(const Context& context, Placement& placement,
                      const std::function<void()>& action) {
  if (!is_gpu(placement.device)) return action();
  const Device gpu = placement.device;
  try {
    return action();
  } catch (const Lacking& lack) {
    placement = on_cpu(nullptr);
    placement.lack = text("device '", device_name(gpu), "' lacks ", lack.what());
  } catch (const DeviceError& error) {
    if (context.device != Device::kAuto) throw;
    placement = on_cpu(nullptr);
    placement.failure = error.what();
    context.warn(text("The GPU failed, so the work was done on the CPU: ", error.what(), "."));
  }
  action();
}

void run_placed(const Context& context, Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action) {
  run_or_fall_back(context, placement,
                   [&] { run_traced(context, placement, work, detail, action); });
}

std::vector<DeviceInfo> devices() {
  const PluginReport& cuda = open_gpu(Device::kCuda);
  const PluginReport& webgpu = open_gpu(Device::kWebGpu);
  return {{"cpu", true,
           text(cpu_backend().name({}), ", ", default_threads(), " thread(s); ",
                cpu::blas_description())},
          {"scalar", true, "plain loops on one thread, for checking the others"},
          {"cuda", cuda.backend != nullptr, cuda.description},
          {"webgpu", webgpu.backend != nullptr, webgpu.description}};
}

}  // namespace overtone
