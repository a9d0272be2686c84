#include <array>
#include <cstdlib>

#include "backend/cpu/kernels.h"
#include "overtone/error.h"

namespace overtone::cpu {
namespace {

const Kernels* find_kernels(InstructionSet set) {
#ifdef OVERTONE_X86
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (set == InstructionSet::kAvx2 && avx2) return &kAvx2Kernels;
  if (set == InstructionSet::kAvx512 && avx512) return &kAvx512Kernels;
#endif
  return set == InstructionSet::kPortable ? &kPortableKernels : nullptr;
}

const Kernels& default_kernels() {
  const char* variable = std::getenv("OVERTONE_INSTRUCTION_SET");
  const std::string_view wanted = variable != nullptr ? variable : "";
  for (const auto set :
       {InstructionSet::kAvx512, InstructionSet::kAvx2, InstructionSet::kPortable}) {
    const Kernels* found = find_kernels(set);
    if (found != nullptr && (wanted.empty() || wanted == found->name)) return *found;
  }
  throw DeviceError(
      text("OVERTONE_INSTRUCTION_SET is '", wanted,
           "'; it must be portable, avx2 or avx512, and this processor must have it"));
}

}  // namespace

bool has_instruction_set(InstructionSet set) { return find_kernels(set) != nullptr; }

const Kernels& kernels(const Context& context) {
  if (context.instruction_set == InstructionSet::kBest) {
    static const Kernels& best = default_kernels();
    return best;
  }
  const Kernels* found = find_kernels(context.instruction_set);
  if (found == nullptr) throw DeviceError("this processor lacks the instruction set asked for");
  return *found;
}

}  // namespace overtone::cpu
