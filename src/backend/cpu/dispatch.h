#pragma once

#include "overtone/context.h"

namespace overtone::cpu {

/// The widest vector, in values.
inline constexpr int kMostLanes = 8;

bool has_instruction_set(InstructionSet set);
/// Never kBest. Refuses a set that this processor or build lacks.
InstructionSet chosen_instruction_set(const Context& context);

/// A table of function pointers for the context's instruction set. `Table` has the static members
/// kPortable, kAvx2 and kAvx512; a file of simd/ defines `Table::OVERTONE_TABLE`.
template <class Table>
const Table& table_for(const Context& context) {
  [[maybe_unused]] const InstructionSet set = chosen_instruction_set(context);
#ifdef __x86_64__
  if (set == InstructionSet::kAvx512) return Table::kAvx512;
  if (set == InstructionSet::kAvx2) return Table::kAvx2;
#endif
  return Table::kPortable;
}

}  // namespace overtone::cpu
