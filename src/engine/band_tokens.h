#pragma once

#include <string_view>

#include "overtone/error.h"

namespace overtone {

/// Reads an expression's names, numbers and signs in turn. Outside brackets a line break is ";".
class BandTokens {
 public:
  explicit BandTokens(std::string_view source);

  /// Empty at the end.
  std::string_view current() const { return token_; }
  bool at_name() const;
  bool at_number() const;
  std::string_view take();
  /// Takes the current token if it is this one.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// Refuses the current token, and says where it is.
  [[noreturn]] void refuse_here(std::string_view wanted) const;

 private:
  void advance();

  std::string_view source_;
  std::string_view token_;
  int open_brackets_ = 0;
};

}  // namespace overtone
