#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

namespace overtone {

/// Bad data or a bad parameter. The message names the cause.
class InvalidInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A named device is absent, or failed.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The operating system refused a read or a write.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  FileError(const std::string& message, int code) : std::runtime_error(message), code_(code) {}

  /// The value of errno, or zero.
  int code() const { return code_; }

 private:
  int code_ = 0;
};

/// The context's observer asked for the work to stop.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

namespace detail {
void append(std::string& out, double number);
inline void append(std::string& out, std::string_view part) { out += part; }
void append(std::string& out, std::integral auto number) { out += std::to_string(number); }
}  // namespace detail

/// Joins words and numbers into a message. Reals keep six significant digits.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string out;
  (detail::append(out, parts), ...);
  return out;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw InvalidInput(text(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) refuse(parts...);
}

}  // namespace overtone
