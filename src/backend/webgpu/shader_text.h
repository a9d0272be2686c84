#pragma once

// Each file in shaders/ is the source of all the variants of a kernel. Besides WGSL it may have:
//
//   $name                 the value of a variable
//   #if name ... #else ... #end     by whether it is set, and not to 0; "a b" means either
//   #each name COUNT ... #end       the lines, for each value from 0; loops in WGSL are not
//   unrolled #include file

#include <map>
#include <string>

#include "backend/webgpu/adapter.h"

namespace overtone::webgpu {

using Variables = std::map<std::string, std::string, std::less<>>;

std::string expand(std::string_view file, const Variables& variables);

/// shaders/arithmetic.wgsl for one precision, with a suffix on each name that it defines.
std::string arithmetic(Precision precision, const std::string& suffix = "");
/// shaders/functions.wgsl, which needs that.
std::string functions(Precision precision, const std::string& suffix = "");

}  // namespace overtone::webgpu
