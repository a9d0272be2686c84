#include "overtone/error.h"

#include <array>
#include <charconv>

namespace overtone::detail {

void append(std::string& out, double number) {
  std::array<char, 32> digits{};
  const auto end = std::to_chars(digits.data(), digits.data() + digits.size(), number,
                                 std::chars_format::general, 6);
  out.append(digits.data(), end.ptr);
}

}  // namespace overtone::detail
