#include "offload/machine_costs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/band_program.h"
#include "core/real.h"
#include "overtone/error.h"

namespace overtone {
namespace {

// How the kernels' counts of operations stand to what is measured.
constexpr double kCpuPeakPerProduct = 0.75;
constexpr double kGpuPeakPerProduct = 1.5;
/// A call has steps that one core does alone: a quarter of it, up to this many operations.
constexpr double kSerialOperations = 2.5e7;
/// A kernel's copies, allocations and waits, and one launch, in calls of band math.
constexpr double kPassesPerCall = 3;
constexpr double kPassesPerLaunch = 0.1;

double step_seconds(const ByWidth& steps, const ByWidth& rates) {
  return std::inner_product(steps.begin(), steps.end(), rates.begin(), 0.0, std::plus(),
                            std::divides());
}

}  // namespace

std::vector<std::pair<std::string, double*>> MachineCosts::fields() {
  std::vector<std::pair<std::string, double*>> all{{"threads", &threads}};
  const auto add_rate = [&](const std::string& name, Rate& rate) {
    all.emplace_back(name + "_per_second_one_thread", &rate.one);
    all.emplace_back(name + "_per_second", &rate.all);
  };
  const auto add_pass = [&](const std::string& device, PassCosts& costs) {
    all.emplace_back(device + "_call_seconds", &costs.call_seconds);
    all.emplace_back(device + "_team_seconds", &costs.team_seconds);
    add_rate(device + "_bytes_in", costs.read);
    add_rate(device + "_bytes_out", costs.written);
    for (std::size_t i = 0; i < costs.steps.size(); ++i)
      all.emplace_back(text(device, "_", element_name(kWorkTypes[i]), "_steps_per_second"),
                       &costs.steps[i]);
  };
  add_rate("cpu_multiply_adds", cpu_products);
  all.emplace_back("cpu_speedup", &cpu_speedup);
  add_pass("cpu", cpu);
  all.emplace_back("gpu_start_seconds", &gpu_start_seconds);
  all.emplace_back("gpu_multiply_adds_per_second", &gpu_products);
  all.emplace_back("gpu_resident_bytes_per_second", &gpu_bandwidth);
  all.emplace_back("gpu_resident_call_seconds", &gpu_resident_seconds);
  add_pass("gpu", gpu);
  return all;
}

double MachineCosts::at(Rate rate, double thread_count) const {
  if (thread_count <= 1 || threads <= 1) return rate.one;
  if (thread_count == threads) return rate.all;
  return rate.one * std::pow(rate.all / rate.one, std::log(thread_count) / std::log(threads));
}

double MachineCosts::moving_seconds(const PassCosts& costs, double read, double written,
                                    double thread_count) const {
  const double used = std::min(thread_count, threads);
  return read / at(costs.read, used) + written / at(costs.written, used);
}

double MachineCosts::cpu_seconds(const Work& work, int thread_count) const {
  const double read = work.sent + work.resident_read;
  const double written = work.returned + work.resident_written;
  const double fetching =
      work.resident_read + work.resident_written > 0
          ? 2 * gpu.call_seconds +
                moving_seconds(gpu, work.resident_written, work.resident_read, thread_count)
          : 0;
  if (work.pass) {
    const Pass& pass = *work.pass;
    const double used = std::min<double>(thread_count, pass.cpu_tasks);
    return fetching + cpu.call_seconds + (used > 1 ? cpu.team_seconds : 0) +
           moving_seconds(cpu, read, written, used) +
           step_seconds(pass.cpu_steps, cpu.steps) / at({1, cpu_speedup}, used);
  }
  const double used = thread_count;
  const double factor = (work.float32 ? 2 : 1) * kCpuPeakPerProduct;
  const Rate peak{factor * cpu_products.one, factor * cpu_products.all};
  const double serial = real(work.calls) * work.serial_operations +
                        std::min(work.cpu_operations / 4, kSerialOperations) * (1 - 1 / used);
  const double preparing =
      moving_seconds(cpu, work.preparing.read, work.preparing.written, used) +
      work.preparing.steps / cpu.steps[3] / at({1, cpu_speedup}, std::min(used, threads));
  return fetching + preparing +
         std::max(work.cpu_operations / at(peak, used) + serial / peak.one,
                  moving_seconds(cpu, read, written, used));
}

double MachineCosts::gpu_seconds(const Work& work, int thread_count) const {
  const double traffic = work.gpu_traffic / gpu_bandwidth;
  if (!work.pass) {
    const double each =
        (work.sent + work.returned > 0 ? kPassesPerCall * gpu.call_seconds : gpu_resident_seconds) +
        work.launches * kPassesPerLaunch * gpu_resident_seconds;
    const double pieces = std::max(1.0, (work.sent + work.returned) / real(work.calls) / 0x1p19);
    // Float32 products are taken to gain as much on float64 ones as additions do.
    const double products = gpu_products * (work.float32 ? gpu.steps[2] / gpu.steps[3] : 1);
    return real(work.calls) * each +
           moving_seconds(gpu, work.sent, work.returned, std::min<double>(thread_count, pieces)) +
           traffic + work.gpu_operations / (kGpuPeakPerProduct * products);
  }
  const double kernel = std::max(traffic, step_seconds(work.pass->gpu_steps, gpu.steps));
  if (work.sent + work.returned == 0) return gpu_resident_seconds + kernel;
  // Copies and kernels overlap, but for one chunk.
  const double chunks = work.pass->gpu_chunks;
  const double used = std::min<double>(thread_count, chunks);
  const double copies = moving_seconds(gpu, work.sent, work.returned, used);
  return gpu.call_seconds + (used > 1 ? gpu.team_seconds * used / threads : 0) +
         std::max(copies, kernel) + std::min(copies, kernel) / chunks;
}

}  // namespace overtone
