#include "offload/known_costs.h"

#include <atomic>
#include <forward_list>
#include <mutex>

#include "core/parallel.h"
#include "offload/cost_cache.h"
#include "offload/measure_costs.h"
#include "offload/plugins.h"
#include "overtone/devices.h"
#include "overtone/error.h"

namespace overtone {
namespace {

struct Knowledge {
  std::atomic<const MachineCosts*> in_use{nullptr};
  std::atomic<bool> measuring_failed{false};
  std::once_flag read;
  MachineCosts cached;
};

Knowledge& knowledge_of(Device gpu) {
  static std::array<Knowledge, 2> all;
  return all.at(gpu == Device::kWebGpu ? 1 : 0);
}

/// Held to measure, or to replace the constants.
std::mutex measuring;

const MachineCosts& adopt(Device gpu, MachineCosts costs) {
  static std::forward_list<MachineCosts> kept;
  knowledge_of(gpu).in_use = &kept.emplace_front(std::move(costs));
  return kept.front();
}

void measure_and_keep(const Context& context, Device gpu) {
  write_costs(cost_cache_path(gpu), adopt(gpu, measure_costs(context, gpu)));
}

}  // namespace

const MachineCosts& known_costs(Device gpu) {
  Knowledge& own = knowledge_of(gpu);
  if (const MachineCosts* costs = own.in_use) return *costs;
  std::call_once(own.read,
                 [&] { own.cached = read_costs(cost_cache_path(gpu)).value_or(MachineCosts()); });
  return own.cached;
}

const MachineCosts& costs_for(const Context& context, Device gpu) {
  const auto suit = [&] {
    const MachineCosts& costs = known_costs(gpu);
    return costs.gpu_name == open_gpu(gpu).description && costs.threads >= context.thread_count();
  };
  if (suit() || knowledge_of(gpu).measuring_failed) return known_costs(gpu);
  // Inside a loop the other threads are busy. Nor does a caller wait for another's measurement.
  const std::unique_lock lock(measuring, std::try_to_lock);
  if (!lock || free_threads(context) < context.thread_count() || suit()) return known_costs(gpu);
  try {
    measure_and_keep(context, gpu);
  } catch (const FileError& error) {
    context.warn(text("The machine will be measured again in each process: ", error.what(), "."));
  } catch (const DeviceError&) {
    knowledge_of(gpu).measuring_failed = true;
  }
  return known_costs(gpu);
}

PretendedGpu::PretendedGpu(PluginReport report, MachineCosts costs, Device gpu)
    : gpu_(gpu), report_(std::move(report)), before_(known_costs(gpu)) {
  const std::lock_guard lock(measuring);
  costs.gpu_name = report_.description;
  adopt(gpu, std::move(costs));
  replace_gpu(gpu, &report_);
}

PretendedGpu::~PretendedGpu() {
  replace_gpu(gpu_, nullptr);
  knowledge_of(gpu_).in_use = &before_;
}

CostModel cost_model(Device gpu) {
  require(gpu == Device::kAuto || is_gpu(gpu), "device must be auto, cuda or webgpu here");
  // Only a machine that has measured WebGPU starts a GPU to answer.
  if (!is_gpu(gpu)) gpu = known_costs(Device::kWebGpu).measured ? automatic_gpu() : likely_gpu();
  MachineCosts costs = known_costs(gpu);
  CostModel model{costs.measured, cost_cache_path(gpu)};
  for (const auto& [name, value] : costs.fields()) {
    const bool guessed = costs.measured && costs.gpu_name.empty() && name.starts_with("gpu");
    if (!guessed) model.constants.emplace_back(name, *value);
  }
  return model;
}

CostModel measure_devices(const Context& context) {
  if (is_gpu(context.device)) required_gpu(context.device);
  const Device gpu = is_gpu(context.device) ? context.device : automatic_gpu();
  const std::lock_guard lock(measuring);
  measure_and_keep(context, gpu);
  return cost_model(gpu);
}

}  // namespace overtone
