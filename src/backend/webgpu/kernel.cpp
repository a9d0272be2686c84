#include "backend/webgpu/kernel.h"

#include <bit>
#include <unordered_map>

#include "core/parallel.h"

namespace overtone::webgpu {
namespace {

/// Expressions can make any number of shaders.
constexpr std::size_t kMostPipelines = 2000;

Handle group_layout(std::size_t bindings) {
  static std::array<Handle, kMostArrays + 2> layouts{};
  if (layouts.at(bindings) != nullptr) return layouts[bindings];
  std::vector<LayoutEntry> entries{
      {.binding = 0, .type = kUniformBinding, .has_dynamic_offset = 1}};
  for (Word i = 1; i < bindings; ++i) entries.push_back({.binding = i, .type = kStorageBinding});
  const ListDescriptor<LayoutEntry> descriptor{.count = bindings, .entries = entries.data()};
  return layouts[bindings] =
             wgpu<"wgpuDeviceCreateBindGroupLayout", Handle>(gpu().device, &descriptor);
}

Handle compile(const std::string& code, std::size_t bindings) {
  const ShaderSource source{.code = {code.data(), code.size()}};
  const ShaderDescriptor shader{&source};
  Handle group = group_layout(bindings);
  const ListDescriptor<Handle> groups{.count = 1, .entries = &group};
  const PipelineDescriptor descriptor{
      .layout = wgpu<"wgpuDeviceCreatePipelineLayout", Handle>(gpu().device, &groups),
      .module = wgpu<"wgpuDeviceCreateShaderModule", Handle>(gpu().device, &shader),
      .entry_point = {"main", 4}};
  Handle pipeline = wgpu<"wgpuDeviceCreateComputePipeline", Handle>(gpu().device, &descriptor);
  wgpu<"wgpuShaderModuleRelease">(descriptor.module);
  wgpu<"wgpuPipelineLayoutRelease">(descriptor.layout);
  check("compile a kernel");
  return pipeline;
}

}  // namespace

Kernel::Kernel(std::string_view file, ElementType real, int threads)
    : file_(file), precision_(gpu().precision_of(real)), threads_(threads) {}

Kernel::Kernel(std::string code) : code_(std::move(code)) {}

Kernel& Kernel::option(const char* name, Index value) { return text_option(name, text(value)); }

Kernel& Kernel::text_option(const char* name, std::string value) {
  options_[name] = std::move(value);
  return *this;
}

Kernel& Kernel::number(const std::string& name, Index value) {
  fields_ += text("@align(8) ", name, ": i32, ");
  parameters_.push_back(static_cast<Size>(value));
  return *this;
}

Kernel& Kernel::real(const std::string& name, double value) {
  fields_ += text("@align(8) ", name, ": Stored, ");
  declarations_ += text("fn ", name, "() -> Real { return from_memory(p.", name, "); }\n");
  parameters_.push_back(precision_ == Precision::kSingle
                            ? std::bit_cast<Word>(static_cast<float>(value))
                            : std::bit_cast<Size>(value));
  return *this;
}

void Kernel::bind(const std::string& name, std::string_view type, Place place, Index bytes) {
  declarations_ += text("@group(0) @binding(", entries_.size(), ") var<storage, read_write> ", name,
                        "_data: array<", type, ">;\n");
  entries_.push_back({.binding = static_cast<Word>(entries_.size()),
                      .buffer = place.buffer,
                      .offset = static_cast<Size>(place.offset),
                      .bytes = static_cast<Size>(round_up(std::max<Index>(bytes, 1), 32))});
}

Kernel& Kernel::array(const std::string& name, const blas::Array& array) {
  const Index size = element_bytes(array.type);
  const Index behind = std::min<Index>((array.rows - 1) * array.row_stride, 0) +
                       std::min<Index>((array.cols - 1) * array.col_stride, 0);
  const Index bytes = span_of(array) * size;
  Place place = locate(static_cast<std::byte*>(array.data) + behind * size, bytes);
  const Index skipped = place.offset % kBindingAlignment;
  place.offset -= skipped;
  bind(name, "Stored", place, skipped + bytes);
  number(name + "_first", skipped / size - behind);
  number(name + "_down", array.row_stride);
  number(name + "_across", array.col_stride);
  declarations_ += text("fn ", name, "_at(i: i32, j: i32) -> i32 { return p.", name,
                        "_first + i * p.", name, "_down + j * p.", name, "_across; }\n", "fn ",
                        name, "(i: i32, j: i32) -> Real { return from_memory(", name, "_data[",
                        name, "_at(i, j)]); }\n", "fn set_", name, "(i: i32, j: i32, v: Real) { ",
                        name, "_data[", name, "_at(i, j)] = to_memory(v); }\n");
  return *this;
}

Kernel& Kernel::words(const std::string& name, const char* type, const void* address, Index bytes) {
  bind(name, type, locate(address, bytes), bytes);
  return *this;
}

std::string Kernel::source() const {
  return expand("entry", {{"Fields", fields_}, {"Threads", text(threads_)}}) + declarations_ +
         (file_.empty() ? code_ : arithmetic(precision_) + expand(file_, options_));
}

Handle Kernel::pipeline() const {
  static std::unordered_map<std::string, Handle> known;
  std::string key =
      text(file_, code_, static_cast<int>(precision_), threads_, fields_, declarations_);
  for (const auto& [name, value] : options_) key += name + value;
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() == kMostPipelines) {
    for (const auto& entry : std::exchange(known, {}))
      wgpu<"wgpuComputePipelineRelease">(entry.second);
  }
  Handle compiled = compile(source(), entries_.size());
  return known[key] = compiled;
}

Handle Kernel::bind_group(Handle parameters) const {
  std::vector<GroupEntry> entries = entries_;
  entries[0] = {.binding = 0, .buffer = parameters, .offset = 0, .bytes = kParameterBytes};
  const GroupDescriptor descriptor{
      .layout = group_layout(entries.size()), .count = entries.size(), .entries = entries.data()};
  return wgpu<"wgpuDeviceCreateBindGroup", Handle>(gpu().device, &descriptor);
}

}  // namespace overtone::webgpu
