#pragma once

#include <functional>

#include "backend/webgpu/memory.h"
#include "backend/webgpu/shader_text.h"

namespace overtone::webgpu {

inline constexpr Index kParameterBytes = 512;

/// A shader with its arguments. Their declarations are generated, so the two cannot disagree. The
/// shader defines `work(group: i32, lane: i32)`, and finds numbers in `p`.
class Kernel {
 public:
  Kernel(std::string_view file, ElementType real, int threads = 256);
  /// Of generated code, which declares its own arithmetic.
  explicit Kernel(std::string code);

  /// Each value makes a variant.
  Kernel& option(const char* name, Index value = 1);
  Kernel& text_option(const char* name, std::string value);
  Kernel& number(const std::string& name, Index value);
  /// The shader calls name().
  Kernel& real(const std::string& name, double value);
  /// It gives name(i, j), set_name(i, j, value), and name_data[name_at(i, j)].
  Kernel& array(const std::string& name, const blas::Array& array);
  /// It gives name_data, an array of that type. The address must be aligned for a binding.
  Kernel& words(const std::string& name, const char* type, const void* address, Index bytes);

  /// Compiled on first use.
  Handle pipeline() const;
  Handle bind_group(Handle parameters) const;
  /// Eight bytes each. The first is for the number of the first group.
  const std::vector<Size>& parameters() const { return parameters_; }

 private:
  std::string source() const;
  void bind(const std::string& name, std::string_view type, Place place, Index bytes);

  std::string_view file_;
  std::string code_;
  Precision precision_ = Precision::kSingle;
  int threads_ = 256;
  Variables options_;
  std::string fields_;
  std::string declarations_;
  std::vector<Size> parameters_{0};
  std::vector<GroupEntry> entries_{{}};
};

}  // namespace overtone::webgpu
