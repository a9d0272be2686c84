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

std::atomic<const MachineCosts*> costs_in_use{nullptr};
std::atomic<bool> measuring_failed{false};
/// Held to measure, or to replace the constants.
std::mutex measuring;

const MachineCosts& adopt(MachineCosts costs) {
  static std::forward_list<MachineCosts> kept;
  costs_in_use = &kept.emplace_front(std::move(costs));
  return kept.front();
}

}  // namespace

const MachineCosts& known_costs() {
  if (const MachineCosts* costs = costs_in_use) return *costs;
  static const MachineCosts first = read_costs(cost_cache_path()).value_or(MachineCosts());
  return first;
}

const MachineCosts& costs_for(const Context& context, const PluginReport& cuda) {
  const auto suit = [&](const MachineCosts& costs) {
    return costs.gpu_name == cuda.description && costs.threads >= context.thread_count();
  };
  if (suit(known_costs()) || measuring_failed) return known_costs();
  // Inside a loop the other threads are busy. Nor does a caller wait for another's measurement.
  const std::unique_lock lock(measuring, std::try_to_lock);
  if (!lock || free_threads(context) < context.thread_count() || suit(known_costs())) {
    return known_costs();
  }
  try {
    write_costs(cost_cache_path(), adopt(measure_costs(context, cuda)));
  } catch (const FileError& error) {
    context.warn(text("The machine will be measured again in each process: ", error.what(), "."));
  } catch (const DeviceError&) {
    measuring_failed = true;
  }
  return known_costs();
}

PretendedGpu::PretendedGpu(PluginReport report, MachineCosts costs)
    : report_(std::move(report)), before_(known_costs()) {
  const std::lock_guard lock(measuring);
  costs.gpu_name = report_.description;
  adopt(std::move(costs));
  replace_cuda(&report_);
}

PretendedGpu::~PretendedGpu() {
  replace_cuda(nullptr);
  costs_in_use = &before_;
}

CostModel cost_model() {
  MachineCosts costs = known_costs();
  CostModel model{costs.measured, cost_cache_path()};
  for (const auto& [name, value] : costs.fields()) {
    const bool guessed = costs.measured && costs.gpu_name.empty() && name.starts_with("gpu");
    if (!guessed) model.constants.emplace_back(name, *value);
  }
  return model;
}

CostModel measure_devices(const Context& context) {
  const std::lock_guard lock(measuring);
  write_costs(cost_cache_path(), adopt(measure_costs(context, open_cuda())));
  return cost_model();
}

}  // namespace overtone
