#include "backend/cpu/dispatch.h"

#include <cstdlib>

#include "overtone/error.h"

namespace overtone::cpu {
namespace {

InstructionSet default_set() {
  const char* variable = std::getenv("OVERTONE_INSTRUCTION_SET");
  const std::string_view wanted = variable != nullptr ? variable : "";
  for (const auto& [name, set] : {std::pair{"avx512", InstructionSet::kAvx512},
                                  {"avx2", InstructionSet::kAvx2},
                                  {"portable", InstructionSet::kPortable}}) {
    if (has_instruction_set(set) && (wanted.empty() || wanted == name)) return set;
  }
  throw DeviceError(
      text("OVERTONE_INSTRUCTION_SET is '", wanted,
           "'; it must be portable, avx2 or avx512, and this processor must have it"));
}

}  // namespace

bool has_instruction_set(InstructionSet set) {
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (set == InstructionSet::kAvx2) return avx2;
  if (set == InstructionSet::kAvx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
  }
#endif
  return set == InstructionSet::kPortable;
}

InstructionSet chosen_instruction_set(const Context& context) {
  if (context.instruction_set == InstructionSet::kBest) {
    static const InstructionSet best = default_set();
    return best;
  }
  if (!has_instruction_set(context.instruction_set)) {
    throw DeviceError("this processor lacks the instruction set asked for");
  }
  return context.instruction_set;
}

}  // namespace overtone::cpu
