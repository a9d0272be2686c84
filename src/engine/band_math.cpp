#include <algorithm>
#include <cstring>

#include "backend/band_arithmetic.h"
#include "engine/band_parser.h"
#include "offload/band_work.h"
#include "offload/placement.h"
#include "offload/residency.h"
#include "overtone/error.h"

namespace overtone {
namespace {

std::string shape_text(const Indices& shape) {
  std::string out;
  for (const Index extent : shape) out += text(out.empty() ? "" : ", ", extent);
  return "(" + out + ")";
}

/// A sum is an int64 or a float64. A minimum or maximum has its argument's type.
BandOutput finished_total(const BandInstruction& step, const BandTotal& total) {
  const bool sum = step.op == BandOp::kSum;
  const ElementType wide = is_real(step.type) ? ElementType::kFloat64 : ElementType::kInt64;
  const __int128_t whole = __int128_t{total.high} * (Index{1} << 32) + total.whole;
  DeviceArray value = allocate_array({}, Device::kCpu, sum ? wide : step.other, {});
  with_element(value.type, [&]<class T>(T) {
    *static_cast<T*>(value.data.get()) =
        is_real(step.type) ? static_cast<T>(total.real)
                           : static_cast<T>(std::clamp<__int128_t>(whole, INT64_MIN, INT64_MAX));
  });
  return {"", sum ? "sum" : step.op == BandOp::kLeast ? "minimum" : "maximum", std::move(value)};
}

/// A compiled expression and its arrays.
class BandJob {
 public:
  BandJob(std::string_view expression, std::span<const BandOperand> operands)
      : compiled_(compile_bands(expression, operands)) {
    for (const BandOperand* operand : compiled_.inputs) {
      const auto& array = inputs_.emplace_back(std::get<DeviceArray>(operand->value));
      require(array.shape == inputs_[0].shape, "'", operand->name, "' has the shape ",
              shape_text(array.shape), ", but '", compiled_.inputs[0]->name, "' has ",
              shape_text(inputs_[0].shape));
      if (array.device != Device::kCpu) home_ = array.device;
    }
    if (!inputs_.empty()) like_.shape = inputs_[0].shape;
    for (const BandInstruction& step : compiled_.program.steps) {
      if (step.op == BandOp::kStore) outputs_.push_back({step.other, like_.shape, home_});
      require(like_.size() > 0 || (step.op != BandOp::kLeast && step.op != BandOp::kGreatest),
              "an empty array has no minimum or maximum");
    }
  }

  std::vector<BandOutput> run(const Context& context) {
    Work work = band_work(call(inputs_));
    if (is_gpu(home_)) work.home = home_;
    const auto detail = [&] {
      return text(like_.size(), " element(s) x ", operation_count(compiled_.program),
                  " operation(s)");
    };
    std::vector<BandTotal> totals;
    Placement placement = place(context, work);
    run_placed(context, placement, work, detail, [&] { totals = run_on(context, placement); });

    std::vector<BandOutput> results;
    for (const BandInstruction& step : compiled_.program.steps) {
      if (!gives_output(step.op)) continue;
      results.push_back(step.op == BandOp::kStore ? BandOutput{"", "", outputs_[step.target]}
                                                  : finished_total(step, totals[step.target]));
      results.back().name = compiled_.names[results.size() - 1];
    }
    return results;
  }

 private:
  BandCall call(std::span<const DeviceArray> inputs) const {
    const auto described = [](std::span<const DeviceArray> arrays) {
      std::vector<BandArray> out;
      out.reserve(arrays.size());
      for (const DeviceArray& array : arrays)
        out.push_back({array.data.get(), element_bytes(array.type), array.device != Device::kCpu});
      return out;
    };
    return {compiled_.program, like_.size(), described(inputs), described(outputs_)};
  }

  std::vector<BandTotal> run_on(const Context& context, const Placement& placement) {
    const Device memory = placement.device == home_ ? home_ : Device::kCpu;
    std::vector<DeviceArray> inputs = inputs_;
    for (DeviceArray& array : inputs) {
      if (array.device != Device::kCpu && array.device != memory) array = to_host(context, array);
    }
    for (DeviceArray& array : outputs_) array.data.reset();
    for (DeviceArray& array : outputs_)
      array = allocate_array(context, memory, array.type, array.shape);
    std::vector<BandTotal> totals = placement.backend->band_math(context, call(inputs));

    // If the GPU is full or has failed, the outputs stay on the host.
    Context back = context;
    back.device = placement.failure.empty() ? home_ : Device::kCpu;
    for (DeviceArray& array : outputs_) {
      if (array.device != back.device) array = to_device(back, array);
    }
    return totals;
  }

  CompiledBands compiled_;
  std::vector<DeviceArray> inputs_;
  std::vector<DeviceArray> outputs_;
  DeviceArray like_;
  Device home_ = Device::kCpu;
};

}  // namespace

std::vector<BandOutput> band_math(const Context& context, std::string_view expression,
                                  std::span<const BandOperand> operands) {
  return BandJob(expression, operands).run(context);
}

Index band_operations(std::string_view expression, std::span<const BandOperand> operands) {
  return operation_count(compile_bands(expression, operands).program);
}

}  // namespace overtone
