#pragma once

// The part of wgpu-native 27's C interface that is used here. The library is loaded at run time, so
// the plug-in builds without it. Every handle is a pointer, and a structure starts with a chain.

#include <cstdint>
#include <string_view>

namespace overtone::webgpu {

using Handle = void*;
using Word = std::uint32_t;
using Size = std::uint64_t;

struct Text {
  const char* data = nullptr;
  Size length = 0;

  std::string_view view() const {
    return length == ~Size{0} ? data : std::string_view(data, length);
  }
};

/// Throws a DeviceError if the library is absent, or of another version.
void* symbol(const char* name);

template <std::size_t kLength>
struct Name {
  constexpr Name(const char (&name)[kLength]) {
    for (std::size_t i = 0; i < kLength; ++i) letters[i] = name[i];
  }
  char letters[kLength]{};
};

/// The arguments must have the types of the function's parameters.
template <Name kName, class Result = void, class... Arguments>
Result wgpu(Arguments... arguments) {
  static const auto function = reinterpret_cast<Result (*)(Arguments...)>(symbol(kName.letters));
  return function(arguments...);
}

template <class Function>
struct Callback {
  Handle chain = nullptr;
  Word mode = 3;  // At any time.
  Function* function = nullptr;
  void* first = nullptr;
  void* second = nullptr;
};
using Notice = void(const Handle* device, Word kind, Text message, void*, void*);

struct InstanceExtras {
  Handle chain = nullptr;
  Word type = 0x30006;
  Word padding = 0;
  Size backends = 1;  // Vulkan.
  Size flags = 4;     // No labels, and no validation layers.
  Size unused[8] = {};
};
struct InstanceDescriptor {
  const InstanceExtras* extras;
  Size unused[3] = {};
};

struct AdapterInfo {
  Handle chain;
  Text vendor, architecture, device, driver;
  Word backend, type, vendor_id, device_id;
};
inline constexpr Word kDiscreteAdapter = 1, kSoftwareAdapter = 3;
inline constexpr Word kTimestamps = 3, kShaderFloat64 = 0x3001d, kShaderInt64 = 0x30026;

struct AdapterLimits {
  Handle chain;
  Word textures_and_groups[11];
  Word storage_bindings;
  Word other_bindings[2];
  Size uniform_binding_bytes, storage_binding_bytes;
  Word uniform_alignment, storage_alignment, vertex_buffers;
  Size buffer_bytes;
  Word drawing[5];
  Word workgroup_bytes, workgroup_threads, workgroup_sides[3], workgroups;
};

struct DeviceDescriptor {
  Handle chain = nullptr;
  Text label;
  Size feature_count;
  const Word* features;
  const AdapterLimits* limits;
  Size queue[3] = {};
  Callback<Notice> on_loss;
  Handle error_chain = nullptr;
  Notice* on_error;
  Size error_data[2] = {};
};
inline constexpr Word kOutOfMemoryError = 3;

struct BufferDescriptor {
  Handle chain = nullptr;
  Text label;
  Size usage;
  Size bytes;
  Word mapped = 0;
};
inline constexpr Size kMapRead = 1, kCopySource = 4, kCopyTarget = 8, kUniform = 0x40,
                      kStorage = 0x80, kQueryResolve = 0x200;

struct ShaderSource {
  Handle chain = nullptr;
  Word type = 2;  // WGSL.
  Text code;
};
struct ShaderDescriptor {
  const ShaderSource* source;
  Text label;
};

struct LayoutEntry {
  Handle chain = nullptr;
  Word binding;
  Size visibility = 4;  // To compute shaders.
  Handle buffer_chain = nullptr;
  Word type;
  Word has_dynamic_offset = 0;
  Size unused[9] = {};
};
inline constexpr Word kUniformBinding = 2, kStorageBinding = 3;

/// Of a bind group's layout, or of a pipeline's.
template <class Entry>
struct ListDescriptor {
  Handle chain = nullptr;
  Text label;
  Size count;
  const Entry* entries;
};

struct PipelineDescriptor {
  Handle chain = nullptr;
  Text label;
  Handle layout;
  Handle stage_chain = nullptr;
  Handle module;
  Text entry_point;
  Size constants[2] = {};
};

struct GroupEntry {
  Handle chain = nullptr;
  Word binding;
  Handle buffer;
  Size offset, bytes;
  Size unused[2] = {};
};
struct GroupDescriptor {
  Handle chain = nullptr;
  Text label;
  Handle layout;
  Size count;
  const GroupEntry* entries;
};

struct QueriesDescriptor {
  Handle chain = nullptr;
  Text label;
  Word type = 2;  // Timestamps.
  Word count;
};
struct TimestampWrites {
  Handle queries;
  Word at_start;
  Word at_end = ~Word{0};
};
struct PassDescriptor {
  Handle chain = nullptr;
  Text label;
  const TimestampWrites* timestamps = nullptr;
};

}  // namespace overtone::webgpu
