#include <cstring>

#include "backend/cpu/band_kernels.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

Storage repeated_constants(const BandProgram& program) {
  Storage table(program.constants.size() * kBandGroup);
  for (const BandInstruction& step : program.steps) {
    const Index bytes = element_bytes(step.type);
    for (const int place : {step.a, step.b, step.c}) {
      if (place >= ~0) continue;
      auto* own = reinterpret_cast<std::byte*>(&table[~place * kBandGroup]);
      for (Index j = 0; j < kBandGroup; ++j)
        std::memcpy(own + j * bytes, &program.constants[~place], bytes);
    }
  }
  // The first constant is zero in every type, and stands for operands that a step lacks.
  std::fill_n(table.begin(), kBandGroup, 0.0);
  return table;
}

}  // namespace

std::vector<BandTotal> tiled_band_math(const Context& context, const BandCall& call) {
  const BandProgram& program = call.program;
  const BandKernels& simd = table_for<BandKernels>(context);
  const Storage constants = repeated_constants(program);
  const Index grain = call.cpu_grain();
  std::vector<BandTotal> totals = call.empty_totals();
  std::vector<BandTotal> parts;
  for (Index first = 0; first < call.count; first += grain)
    parts.insert(parts.end(), totals.begin(), totals.end());

  parallel_ranges(context, call.count, grain, [&](Index first, Index last) {
    Storage slots(program.slots * kBandTile);
    std::vector<const void*> places(program.slots);
    std::vector<BandTotal> own = totals;
    simd.run({program.steps.data(), std::ssize(program.steps), call.inputs.data(),
              call.outputs.data(), constants.data(), slots.data(), places.data(), own.data()},
             first, last);
    std::ranges::copy(own, parts.begin() + first / grain * std::ssize(own));
  });
  call.merge(parts, totals);
  return totals;
}

}  // namespace overtone::cpu
