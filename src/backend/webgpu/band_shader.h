#pragma once

#include "backend/webgpu/shader_text.h"

namespace overtone::webgpu {

/// How many elements a group takes.
Index band_group_elements(const BandProgram& program);

/// Where a shader finds each array, inputs first. One that has no binding of its own lies in
/// `arena`, after the constants, at so many bytes for each of p.stride elements.
struct BandPlace {
  std::optional<int> binding;
  Index offset = 0;
};

/// The code for a program, whatever its constants. `arena` starts with 16 bytes that it sets if
/// it meets a subnormal float32, and 16 for each constant. The totals follow at p.totals, and the
/// arrays at p.arrays. Throws Lacking.
std::string band_shader(const BandProgram& program, std::span<const BandPlace> inputs,
                        std::span<const BandPlace> outputs);

}  // namespace overtone::webgpu
