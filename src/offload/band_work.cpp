#include "offload/band_work.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/real.h"

namespace overtone {
namespace {

struct StepWeight {
  double cpu;
  double gpu;
};

/// Against an addition of the same width, as measured on a Xeon and an H200.
StepWeight weight_of(const BandInstruction& step) {
  const bool narrow = element_bytes(step.type) == 4;
  switch (step.op) {
    case BandOp::kFetch:
      return {0, 1};
    case BandOp::kCappedAdd:
    case BandOp::kCappedSubtract:
    case BandOp::kSum:
    case BandOp::kLeast:
    case BandOp::kGreatest:
      return {2, 1.5};
    case BandOp::kDivide:
      return {narrow ? 4.0 : 5.0, 3};
    case BandOp::kSqrt:
      return {narrow ? 6.0 : 9.0, 3};
    case BandOp::kCappedMultiply:
      return {10, 6};
    case BandOp::kExp:
      return {narrow ? 24.0 : 12.0, 8};
    case BandOp::kLog:
    case BandOp::kLog2:
    case BandOp::kLog10:
      return {12, 10};
    default:
      break;
  }
  if (!is_call(step.op)) return {1, 1};
  return is_real(step.type) ? StepWeight{narrow ? 200.0 : 150.0, 16} : StepWeight{40, 10};
}

/// WebGPU rounds a float32 quotient or root from a float64 one.
bool needs_float64(const BandInstruction& step) {
  const bool widens =
      step.op == BandOp::kSum || step.op == BandOp::kDivide || step.op == BandOp::kSqrt;
  return step.type == ElementType::kFloat64 || step.other == ElementType::kFloat64 ||
         (widens && is_real(step.type));
}

}  // namespace

Index operation_count(const BandProgram& program) {
  return std::ranges::count_if(program.steps, [](const BandInstruction& step) {
    return step.op != BandOp::kFetch && step.op != BandOp::kConvert && step.op != BandOp::kStore;
  });
}

Work band_work(const BandCall& call) {
  const double count = real(call.count);
  const auto bytes = [&](std::span<const BandArray> arrays, bool resident) {
    return count * real(BandCall::bytes_of(arrays, resident));
  };
  const auto parts = [&](Index size) {
    return real(std::max<Index>(ceil_div(call.count, size), 1));
  };
  Pass pass{.cpu_tasks = parts(call.cpu_grain()),
            .gpu_chunks = parts(call.gpu_chunk()),
            .operations = count * real(operation_count(call.program))};
  for (const BandInstruction& step : call.program.steps) {
    const auto width = std::ranges::find(kWorkTypes, step.type) - std::begin(kWorkTypes);
    const StepWeight weight = weight_of(step);
    pass.cpu_steps.at(width) += count * weight.cpu;
    pass.gpu_steps.at(width) += count * weight.gpu;
  }
  const double sent = bytes(call.inputs, false);
  const double returned = bytes(call.outputs, false);
  const double read = bytes(call.inputs, true);
  const double written = bytes(call.outputs, true);
  return {.kernel = "band_math",
          .gpu_traffic = sent + returned + read + written,
          .sent = sent,
          .returned = returned,
          .held_bytes = written,
          .resident_read = read,
          .resident_written = written,
          .float32 = std::ranges::none_of(call.program.steps, needs_float64),
          .pass = pass};
}

}  // namespace overtone
