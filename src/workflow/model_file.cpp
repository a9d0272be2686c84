#include "overtone/model_file.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <system_error>

#include "overtone/error.h"
#include "overtone/version.h"
#include "workflow/model_header.h"

namespace overtone {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, Closer>;

void check_call(bool succeeded, const char* action, const fs::path& path) {
  if (succeeded) return;
  const int code = errno;
  const std::string why = std::generic_category().message(code);
  throw FileError(text("cannot ", action, " ", path.string(), ": ", why), code);
}

}  // namespace

void write_model(const fs::path& path, const Value& root) {
  static std::atomic<int> serial{0};
  const std::string bytes = encode_model(root);
  const fs::path draft = path.parent_path() / text(".overtone-", getpid(), "-", serial++, ".part");
  try {
    const File file(std::fopen(draft.c_str(), "wb"));
    check_call(file != nullptr &&
                   std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                   std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
                   std::rename(draft.c_str(), path.c_str()) == 0,
               "write", path);
  } catch (const FileError&) {
    std::remove(draft.c_str());
    throw;
  }
}

Value read_model(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  check_call(file != nullptr, "read", path);
  std::string bytes;
  const auto read_up_to = [&](std::size_t size) {
    const std::size_t have = bytes.size();
    bytes.resize(size);
    bytes.resize(have + std::fread(bytes.data() + have, 1, size - have, file.get()));
    check_call(std::ferror(file.get()) == 0, "read", path);
  };
  try {
    read_up_to(kModelHeaderSize);
    std::error_code not_a_file;
    const auto size = fs::file_size(path, not_a_file);
    check_model_header(bytes, size);
    read_up_to(size);
    return decode_model(bytes);
  } catch (const InvalidInput& error) {
    refuse("cannot load ", path.string(), ": ", error.what());
  }
}

Value model_root(const std::string& kind, Value content) {
  Record root{{"kind", kind}, {"written_by", version()}};
  root.set("content", std::move(content));
  return root;
}

const Value& model_content(const Value& root, const std::string& kind) {
  const auto held = root.record().at("kind").as<std::string>();
  require(held == kind, "the file holds a ", held, ", not a ", kind);
  return root.record().at("content");
}

void save_step(const fs::path& path, const Step& step) {
  write_model(path, model_root("step", step.store()));
}

std::unique_ptr<Step> load_step(const fs::path& path) {
  return restore_step(model_content(read_model(path), "step"));
}

}  // namespace overtone
