#include "offload/measure_costs.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>

#include "core/parallel.h"
#include "core/real.h"
#include "offload/plugins.h"
#include "offload/residency.h"

namespace overtone {
namespace {

/// Of float64: more than the caches hold.
constexpr Index kLongPass = Index{1} << 24;
constexpr Index kChainSteps = 128;

/// The median of a few runs, after one to warm up. Slow work is run less often.
double median_seconds(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  work();
  Vector times;
  double total = 0;
  while (times.size() < 3 || (total < 0.04 && times.size() < 101)) {
    const auto start = Clock::now();
    work();
    total += times.emplace_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// What is left of a time without its fixed part. Noise cannot make it vanish.
double beyond(double seconds, double fixed) { return std::max(seconds - fixed, seconds / 20); }

/// Fetches one input, takes so many steps, and stores or sums the result.
BandProgram chain(ElementType input, ElementType type, Index length, BandOp last) {
  const auto bytes = [](ElementType own) { return static_cast<std::uint8_t>(element_bytes(own)); };
  BandProgram program{
      .steps = {{BandOp::kFetch, type, input, bytes(input)}}, .constants = {0}, .slots = 2};
  std::int16_t latest = 0;
  const auto add = [&](BandOp op, ElementType other, std::int16_t b) {
    program.steps.push_back({op, type, other, bytes(other), latest, b, ~0,
                             static_cast<std::int16_t>(gives_output(op) ? 0 : 1), latest == 1});
    latest = 1;
  };
  if (input != type) add(BandOp::kConvert, input, ~0);
  constexpr std::array kOps{BandOp::kAdd, BandOp::kMinimum, BandOp::kSubtract, BandOp::kMaximum};
  for (Index i = 0; i < length; ++i) add(kOps.at(i % 4), type, i % 2 == 0 ? 0 : ~0);
  add(last, type, ~0);
  if (last != BandOp::kStore) program.totals.push_back(program.steps.back());
  return program;
}

/// Times passes over an array of zeros on one back end.
class PassTimer {
 public:
  PassTimer(const Context& context, Backend& backend, const DeviceArray& zeros)
      : all_(context), one_(context), backend_(backend), zeros_(zeros) {
    one_.threads = 1;
  }

  double seconds(const Context& context, const BandProgram& program, Index count) const {
    const bool resident = zeros_.device != Device::kCpu;
    const BandInstruction& last = program.steps.back();
    return median_seconds([&] {
      BandCall call{program, count, {{zeros_.data.get(), program.steps[0].bytes, resident}}};
      DeviceArray out;
      if (last.op == BandOp::kStore) {
        out = allocate_array(context, zeros_.device, last.other, {count});
        call.outputs.push_back({out.data.get(), last.bytes, resident});
      }
      backend_.band_math(context, call);
    });
  }

  double copy_seconds(Index count) const {
    return seconds(all_, chain(kReal, kReal, 0, BandOp::kStore), count);
  }

  /// Leaves the steps as they are.
  void measure_moving(PassCosts& costs) const {
    costs.call_seconds = copy_seconds(64);
    const BandProgram reading = chain(kReal, kReal, 0, BandOp::kSum);
    const BandProgram writing = chain(ElementType::kUint8, kReal, 0, BandOp::kStore);
    for (const auto& [context, rate] : {std::pair{&one_, &Rate::one}, {&all_, &Rate::all}}) {
      const Index count = context->thread_count() > 2 ? kLongPass : kLongPass / 2;
      costs.read.*rate = 8 * real(count) / seconds(*context, reading, count);
      costs.written.*rate =
          8 * real(count) /
          beyond(seconds(*context, writing, count), real(count) / costs.read.*rate);
    }
    const Index middling = Index{1} << 20;
    costs.team_seconds = beyond(seconds(all_, reading, middling),
                                costs.call_seconds + 8 * real(middling) / costs.read.all);
  }

  double step_rate(bool shared, ElementType type, Index count) const {
    const auto taken = [&](Index length) {
      return seconds(shared ? all_ : one_, chain(type, type, length, BandOp::kGreatest), count);
    };
    return real(count * kChainSteps) / beyond(taken(kChainSteps), taken(0));
  }

 private:
  static constexpr ElementType kReal = ElementType::kFloat64;

  Context all_;
  Context one_;
  Backend& backend_;
  const DeviceArray& zeros_;
};

/// In the kernel of PLS's cross-products. OpenBLAS's is as fast, if it uses the same instructions.
double product_rate(const Context& context) {
  const Matrix a(2048, 288, 1);
  Context one = context;
  one.threads = 1;
  const Index count = context.thread_count();
  return real(count * a.size() * a.cols() / 2) / median_seconds([&] {
           parallel_for(context, count,
                        [&](Index) { cpu_backend().cross_products(one, a, Transpose::kYes); });
         });
}

void measure_cpu(const Context& context, const DeviceArray& zeros, MachineCosts& costs) {
  Context one = context;
  one.threads = 1;
  costs.cpu_products = {product_rate(one), product_rate(context)};
  const PassTimer timer(context, cpu_backend(), zeros);
  timer.measure_moving(costs.cpu);
  for (std::size_t i = 0; i < costs.cpu.steps.size(); ++i)
    costs.cpu.steps[i] = timer.step_rate(false, kWorkTypes[i], Index{1} << 16);
  const Index shared = std::min(kLongPass, (Index{1} << 18) * context.thread_count());
  costs.cpu_speedup = timer.step_rate(true, kWorkTypes[3], shared) / costs.cpu.steps[3];
}

void measure_gpu(const Context& context, Device gpu, const DeviceArray& zeros,
                 MachineCosts& costs) {
  const PluginReport& report = open_gpu(gpu);
  costs.gpu_name = report.description;
  costs.gpu_start_seconds = report.start_seconds;
  PassTimer(context, *report.backend, zeros).measure_moving(costs.gpu);

  const DeviceArray resident = allocate_array(context, gpu, zeros.type, zeros.shape);
  report.backend->copy(context, zeros, resident);
  const PassTimer timer(context, *report.backend, resident);
  costs.gpu_resident_seconds = timer.copy_seconds(64);
  costs.gpu_bandwidth =
      16 * real(kLongPass) / beyond(timer.copy_seconds(kLongPass), costs.gpu_resident_seconds);
  // A software adapter would take minutes.
  const Index slowness = report.peak_rate < 1e10 ? 64 : 1;
  for (std::size_t i = 0; i < costs.gpu.steps.size(); ++i) {
    try {
      costs.gpu.steps[i] = timer.step_rate(true, kWorkTypes[i], kLongPass / 2 / slowness);
    } catch (const Lacking&) {
      costs.gpu.steps[i] = 1;
    }
  }

  const Index order = slowness > 1 ? 256 : 2048;
  const double taken = median_seconds([&] { report.backend->square(context, resident, order); });
  costs.gpu_products = real(order * order * order) / beyond(taken, costs.gpu_resident_seconds);
}

}  // namespace

MachineCosts measure_costs(const Context& context, Device gpu) {
  const DeviceArray zeros =
      allocate_array(context, Device::kCpu, ElementType::kFloat64, {kLongPass});
  std::memset(zeros.data.get(), 0, zeros.bytes());
  MachineCosts costs{.measured = true, .threads = real(context.thread_count())};
  measure_cpu(context, zeros, costs);
  if (open_gpu(gpu).backend != nullptr) measure_gpu(context, gpu, zeros, costs);
  return costs;
}

}  // namespace overtone
