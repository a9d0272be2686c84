#include "core/renumbered.h"

#include <charconv>

namespace overtone {

Renumbered::Renumbered(const Context& outer, const Origins& origins)
    : context_(outer), outer_(outer.observer), origins_(origins) {
  if (outer_ != nullptr) context_.observer = this;
}

std::string Renumbered::translated(std::string message) const {
  constexpr std::string_view kMark = "at sample ";
  const std::size_t start = message.find(kMark);
  if (start == std::string::npos) return message;
  std::size_t row = 0;
  const auto [end, error] =
      std::from_chars(&message[start + kMark.size()], message.data() + message.size(), row);
  if (error != std::errc() || row >= origins_.size()) return message;
  const Origin origin = origins_[row];
  return message.replace(start, end - &message[start],
                         text(origin.copy ? "at a copy of sample " : kMark, origin.row));
}

}  // namespace overtone
