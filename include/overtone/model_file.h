#pragma once

// The model file: a checksummed tree of named, typed values. docs/model-file.md gives the format.

#include <filesystem>

#include "overtone/method.h"

namespace overtone {

inline constexpr std::uint32_t kModelFormatVersion = 1;

std::string encode_model(const Value& root);
/// Refuses bytes that are not a whole, unchanged model file of a version that is known.
Value decode_model(std::string_view bytes);

/// The path holds either its old contents or the whole new file, whatever interrupts the write.
void write_model(const std::filesystem::path& path, const Value& root);
Value read_model(const std::filesystem::path& path);

/// The root of a file that holds `content`, which is what a "step" or a "calibration" stores.
Value model_root(const std::string& kind, Value content);
/// Refuses a root of another kind.
const Value& model_content(const Value& root, const std::string& kind);

void save_step(const std::filesystem::path& path, const Step& step);
std::unique_ptr<Step> load_step(const std::filesystem::path& path);

}  // namespace overtone
