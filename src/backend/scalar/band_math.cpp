#include "backend/scalar/band_math.h"

#include "backend/band_arithmetic.h"

namespace overtone {

std::vector<BandTotal> plain_band_math(const Context& context, const BandCall& call) {
  std::vector<BandTotal> totals = call.empty_totals();
  std::vector<std::uint64_t> slots(call.program.slots);
  const auto value = [&](int place) {
    return place < 0 ? call.program.constants[~place] : slots[place];
  };
  for (Index i = 0; i < call.count; ++i) {
    if (i % 4096 == 0) context.checkpoint();
    for (const BandInstruction& step : call.program.steps) {
      const auto element = [&](const BandArray& array) {
        return static_cast<std::byte*>(array.data) + i * step.bytes;
      };
      if (step.op == BandOp::kFetch) {
        std::memcpy(&slots[step.target], element(call.inputs[step.a]), step.bytes);
      } else if (step.op == BandOp::kStore) {
        const std::uint64_t word = value(step.a);
        std::memcpy(element(call.outputs[step.target]), &word, step.bytes);
      } else if (gives_output(step.op)) {
        with_work_type(step.type, [&]<class T>(T) {
          const auto fold = [&](auto start, auto term, auto join) {
            return join(start, term(from_word<T>(value(step.a))));
          };
          add_to_total<T>(step.op, fold, totals[step.target]);
        });
      } else {
        slots[step.target] = band_value(step, value(step.a), value(step.b), value(step.c));
      }
    }
  }
  return totals;
}

}  // namespace overtone
