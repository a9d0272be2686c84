#pragma once

#include "backend/band_program.h"
#include "overtone/band_math.h"

namespace overtone {

struct CompiledBands {
  BandProgram program;
  /// What the program fetches, by number.
  std::vector<const BandOperand*> inputs;
  /// Of each output, in the order of the steps that give them.
  std::vector<std::string> names;
};

/// The operands must outlive the result.
CompiledBands compile_bands(std::string_view expression, std::span<const BandOperand> operands);

}  // namespace overtone
