#include <array>
#include <bit>
#include <cstring>

#include "overtone/error.h"
#include "overtone/model_file.h"
#include "workflow/model_header.h"

namespace overtone {
namespace {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

constexpr int kDeepest = 32;
constexpr std::uint64_t kMostEntries = 4096;
constexpr std::uint64_t kMostDimensions = 8;
constexpr std::uint64_t kMostGibibytes = 16;
/// In all the lists and records. An empty one takes a byte in a file, and far more in memory.
constexpr std::uint64_t kMostValues = 50'000'000;

void check_file_size(std::uint64_t bytes) {
  require(bytes <= kMostGibibytes << 30, "it has ", bytes, " bytes; the limit is ", kMostGibibytes,
          " GiB");
}

void count_values(std::uint64_t more, std::uint64_t& total) {
  total += more;
  require(total <= kMostValues, "a model cannot hold more than ", kMostValues, " values");
}

void check_depth(int depth) {
  require(depth <= kDeepest, "a model cannot be nested more than ", kDeepest, " deep");
}

/// These numbers are in every stored file, and must never change.
enum class Tag : std::uint8_t {
  kNone,
  kFlag,
  kInteger,
  kReal,
  kText,
  kReals,
  kIntegers,
  kList,
  kRecord
};

/// The CRC-32 of zlib and PNG.
std::uint32_t checksum(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t i = 0; i < 256; ++i) {
      table[i] = i;
      for (int bit = 0; bit < 8; ++bit) table[i] = (table[i] >> 1) ^ ((table[i] & 1) * 0xEDB88320U);
    }
    return table;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes)
    crc = kTable[(crc ^ static_cast<unsigned char>(byte)) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

class Writer {
 public:
  std::string bytes;

  template <class T>
  void put(T number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void value(const Value& node) {
    check_depth(++depth_);
    std::visit([&](const auto& content) { write(content); }, node.content());
    --depth_;
  }

 private:
  template <class T>
  void tagged(Tag tag, T number) {
    put(tag);
    put(number);
  }
  void name(const std::string& words) {
    put<std::uint64_t>(words.size());
    bytes += words;
  }
  template <class Array>
  void array(Tag tag, const Array& numbers) {
    require(numbers.shape.size() <= kMostDimensions, "a stored array may have ", kMostDimensions,
            " dimensions");
    tagged<std::uint64_t>(tag, numbers.shape.size());
    for (const Index size : numbers.shape) put(size);
    bytes.append(reinterpret_cast<const char*>(numbers.values.data()), 8 * numbers.values.size());
  }

  void write(std::monostate /*none*/) { put(Tag::kNone); }
  void write(bool flag) { tagged<std::uint8_t>(Tag::kFlag, flag ? 1 : 0); }
  void write(Index number) { tagged(Tag::kInteger, number); }
  void write(double number) { tagged(Tag::kReal, number); }
  void write(const RealArray& numbers) { array(Tag::kReals, numbers); }
  void write(const IntegerArray& numbers) { array(Tag::kIntegers, numbers); }
  void write(const std::string& words) {
    put(Tag::kText);
    name(words);
  }
  void write(const List& list) {
    count_values(list.size(), values_);
    tagged<std::uint64_t>(Tag::kList, list.size());
    for (const Value& item : list) value(item);
  }
  void write(const Record& record) {
    require(record.names().size() <= kMostEntries, "a stored record may have ", kMostEntries,
            " entries");
    count_values(record.names().size(), values_);
    tagged<std::uint64_t>(Tag::kRecord, record.names().size());
    for (std::size_t i = 0; i < record.names().size(); ++i) {
      name(record.names()[i]);
      value(record.values()[i]);
    }
  }

  int depth_ = 0;
  std::uint64_t values_ = 0;
};

/// Every size is held to the bytes that remain before anything is allocated for it.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}
  bool finished() const { return rest_.empty(); }

  template <class T>
  T get() {
    T number;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  Value value(int depth) {
    check_depth(depth);
    switch (get<Tag>()) {
      case Tag::kNone:
        return {};
      case Tag::kFlag:
        return get<std::uint8_t>() != 0;
      case Tag::kInteger:
        return get<Index>();
      case Tag::kReal:
        return get<double>();
      case Tag::kText:
        return name();
      case Tag::kReals:
        return array<RealArray>();
      case Tag::kIntegers:
        return array<IntegerArray>();
      case Tag::kList:
        return list(depth + 1);
      case Tag::kRecord:
        return record(depth + 1);
    }
    refuse("it is damaged: a value has an unknown type");
  }

 private:
  static void sound(bool condition) {
    require(condition, "it is damaged: its sizes do not add up");
  }

  std::string_view take(std::uint64_t count) {
    sound(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  std::uint64_t count(std::uint64_t most) {
    const auto number = get<std::uint64_t>();
    sound(number <= most);
    return number;
  }
  std::uint64_t members(std::uint64_t most) {
    const std::uint64_t number = count(most);
    count_values(number, values_);
    return number;
  }
  std::string name() { return std::string(take(get<std::uint64_t>())); }

  template <class Array>
  Array array() {
    Array numbers;
    std::uint64_t total = 1;
    for (auto left = count(kMostDimensions); left > 0; --left) {
      numbers.shape.push_back(static_cast<Index>(count(std::uint64_t{1} << 40)));
      sound(!__builtin_mul_overflow(total, numbers.shape.back(), &total));
    }
    sound(total <= rest_.size() / 8);
    numbers.values.resize(total);
    if (total > 0) std::memcpy(numbers.values.data(), take(8 * total).data(), 8 * total);
    return numbers;
  }
  List list(int depth) {
    List items;
    for (auto left = members(rest_.size()); left > 0; --left) items.push_back(value(depth));
    return items;
  }
  Record record(int depth) {
    Record entries;
    for (auto left = members(kMostEntries); left > 0; --left) {
      const std::string key = name();
      entries.set(key, value(depth));
    }
    return entries;
  }

  std::string_view rest_;
  std::uint64_t values_ = 0;
};

}  // namespace

void check_model_header(std::string_view start, std::uint64_t file_size) {
  require(start.starts_with(kModelMagic), "it is not an overtone model file");
  require(start.size() >= kModelHeaderSize, "it is cut short");
  Reader header(start.substr(kModelMagic.size()));
  const auto version = header.get<std::uint32_t>();
  require(version >= 1 && version <= kModelFormatVersion, "it has format version ", version,
          ", but this overtone reads up to ", kModelFormatVersion, "; upgrade overtone");
  const auto stated = header.get<std::uint64_t>();
  require(stated == file_size && stated >= kModelHeaderSize + sizeof(std::uint32_t), "it is ",
          file_size < stated ? "cut short" : "damaged", ": it has ", file_size,
          " bytes and should have ", stated);
  check_file_size(file_size);
}

std::string encode_model(const Value& root) {
  Writer body;
  body.value(root);
  Writer file;
  file.bytes = kModelMagic;
  file.put(kModelFormatVersion);
  const std::uint64_t size = kModelHeaderSize + body.bytes.size() + sizeof(std::uint32_t);
  check_file_size(size);
  file.put(size);
  file.bytes += body.bytes;
  file.put(checksum(file.bytes));
  return std::move(file.bytes);
}

Value decode_model(std::string_view bytes) {
  check_model_header(bytes, bytes.size());
  const std::string_view covered = bytes.substr(0, bytes.size() - sizeof(std::uint32_t));
  require(Reader(bytes.substr(covered.size())).get<std::uint32_t>() == checksum(covered),
          "it is damaged: the checksum does not match");
  Reader reader(covered.substr(kModelHeaderSize));
  Value root = reader.value(1);
  require(reader.finished(), "it is damaged: bytes follow the model");
  return root;
}

}  // namespace overtone
