#include "engine/band_tokens.h"

#include <algorithm>

namespace overtone {
namespace {

constexpr std::size_t kLongestExpression = 100000;

bool is_decimal(char c) { return c >= '0' && c <= '9'; }
/// Bytes beyond ASCII are taken for letters.
bool starts_name(char c) {
  return c == '_' || (c & 0x80) != 0 || ((c | 32) >= 'a' && (c | 32) <= 'z');
}
bool starts_number(std::string_view rest) {
  return is_decimal(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_decimal(rest[1]));
}

std::size_t token_length(std::string_view rest) {
  const bool number = starts_number(rest);
  if (!number && !starts_name(rest[0])) {
    constexpr std::string_view kPairs[] = {"**", "//", "<=", ">=", "==", "!=", "<<", ">>"};
    return std::ranges::count(kPairs, rest.substr(0, 2)) > 0 ? 2 : 1;
  }
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool signed_exponent = (c == '+' || c == '-') && (rest[length - 1] | 32) == 'e';
    if (!starts_name(c) && !is_decimal(c) && !(number && (c == '.' || signed_exponent))) break;
  }
  return length;
}

}  // namespace

BandTokens::BandTokens(std::string_view source) : source_(source), token_(source.substr(0, 0)) {
  require(source.size() <= kLongestExpression, "the expression is longer than ", kLongestExpression,
          " characters");
  advance();
}

void BandTokens::advance() {
  std::string_view rest = source_.substr(token_.data() + token_.size() - source_.data());
  const char* blanks = open_brackets_ > 0 ? " \t\r\n" : " \t\r";
  rest.remove_prefix(std::min(rest.find_first_not_of(blanks), rest.size()));
  token_ = rest.substr(0, rest.empty() ? 0 : token_length(rest));
  open_brackets_ += token_ == "(" ? 1 : token_ == ")" ? -1 : 0;
}

bool BandTokens::at_name() const { return !token_.empty() && starts_name(token_[0]); }
bool BandTokens::at_number() const { return !token_.empty() && starts_number(token_); }

std::string_view BandTokens::take() {
  const std::string_view taken = token_;
  advance();
  return taken;
}

bool BandTokens::accept(std::string_view token) {
  if (token_ != token && (token_ != "\n" || token != ";")) return false;
  advance();
  return true;
}

void BandTokens::expect(std::string_view token) {
  if (!accept(token)) refuse_here(text("'", token, "'"));
}

void BandTokens::refuse_here(std::string_view wanted) const {
  if (token_.empty()) refuse("the expression ends where ", wanted, " is needed");
  const std::string_view before = source_.substr(0, token_.data() - source_.data());
  const auto place = 1 + std::ranges::count_if(before, [](char c) { return (c & 0xC0) != 0x80; });
  refuse("the expression has ", token_ == "\n" ? "a line break" : text("'", token_, "'"),
         " at character ", place, ", where ", wanted, " is needed",
         token_ == "^" ? "; write ** for a power" : "");
}

}  // namespace overtone
