#include "offload/placement.h"

#include <cmath>

#include "backend/cpu/blas.h"
#include "offload/plugins.h"
#include "overtone/devices.h"
#include "overtone/error.h"

namespace overtone {
namespace {

// Typical figures for a current server. Only the GPU's arithmetic rate is read from the machine.
constexpr double kCoreRate = 2.2e10;
constexpr double kSerialSeconds = 4e-3;
constexpr double kFastestGpuRate = 3.3e13;
constexpr double kCudaStartSeconds = 0.3;
constexpr double kLaunchSeconds = 6e-6;
constexpr double kGpuCallSeconds = 2e-4;
constexpr double kCopyRatePerThread = 5e9;
constexpr double kBusRate = 3e10;
/// The predictions are too rough to leave the CPU for a smaller gain.
constexpr double kMargin = 1.5;

constexpr const char* kNoWebGpu = "this overtone has no WebGPU back end";

double cpu_seconds(const Context& context, const Work& work) {
  const double alone = work.cpu_operations / kCoreRate;
  const double threads = work.serial ? 1 : context.thread_count();
  // Cores share the memory bus, so sixteen do the work of about nine. A short call also has steps
  // that one core does alone.
  return alone / std::pow(threads, 0.8) + std::min(alone / 4, kSerialSeconds) * (1 - 1 / threads);
}

double gpu_seconds(const Context& context, const Work& work, double rate) {
  const double copy_rate = std::min(kBusRate, kCopyRatePerThread * context.thread_count());
  return static_cast<double>(work.calls) * (kGpuCallSeconds + work.launches * kLaunchSeconds) +
         work.bytes / copy_rate + work.gpu_operations / rate;
}

Placement on_cpu(std::string reason) { return {&cpu_backend(), Device::kCpu, std::move(reason)}; }

Placement fastest(const Context& context, const Work& work) {
  const double cpu = cpu_seconds(context, work);
  const double start =
      cuda_was_opened() ? 0 : kCudaStartSeconds / static_cast<double>(work.repeats);
  if (cpu <= start + kMargin * gpu_seconds(context, work, kFastestGpuRate)) {
    return on_cpu(start > 0 ? "too little work to repay starting a GPU"
                            : "too little work to repay the copies to a GPU");
  }
  const PluginReport& cuda = open_cuda();
  if (cuda.backend == nullptr) return on_cpu("no GPU: " + cuda.description);
  if (2 * work.bytes / static_cast<double>(work.calls) + 1.2 * work.held_bytes >
      static_cast<double>(cuda.memory_bytes)) {
    return on_cpu("too large for the GPU's memory");
  }
  const double gpu = gpu_seconds(context, work, cuda.peak_rate);
  std::string reason = text("predicted ", cpu, " s on the CPU and ", gpu, " s on the GPU");
  return kMargin * gpu < cpu ? Placement{cuda.backend, Device::kCuda, reason} : on_cpu(reason);
}

}  // namespace

Placement place(const Context& context, const Work& work) {
  if (context.device == Device::kWebGpu) {
    throw DeviceError(text("device 'webgpu' is not available: ", kNoWebGpu));
  }
  if (context.device == Device::kScalar) return {&scalar_backend(), Device::kScalar, "asked for"};
  if (context.device == Device::kCpu) return on_cpu("asked for");
  if (context.device == Device::kCuda && open_cuda().backend == nullptr) {
    throw DeviceError("device 'cuda' is not available: " + open_cuda().description);
  }
  if (context.device == Device::kAuto) return fastest(context, work);
  return {open_cuda().backend, Device::kCuda, "asked for"};
}

void run_traced(const Context& context, const Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action) {
  context.checkpoint();
  if (context.observer == nullptr || !context.observer->tracing()) return action();
  placement.backend->take_traffic();
  const auto start = std::chrono::steady_clock::now();
  action();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  context.observer->kernel_ran(
      {.kernel = work.kernel,
       .device = std::string(device_name(placement.device)),
       .reason = placement.reason,
       .detail = detail() + "; " + placement.backend->name(context),
       .predicted_seconds = placement.device == Device::kCuda
                                ? gpu_seconds(context, work, open_cuda().peak_rate)
                                : cpu_seconds(context, work),
       .actual_seconds = taken.count(),
       .traffic = placement.backend->take_traffic()});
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
