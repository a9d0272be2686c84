#include "core/table_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/memory_budget.h"
#include "core/parallel.h"
#include "core/real.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Walks the cells of one line. Each step says whether the cell was of the kind expected.
class CellWalk {
 public:
  CellWalk(std::string_view line, char separator)
      : begin_(line.data()), at_(begin_), end_(begin_ + line.size()), separator_(separator) {}

  std::size_t place() const { return at_ - begin_; }
  bool next() { return take(separator_); }
  bool only_empty_cells_left() const {
    return std::all_of(at_, end_, [&](char letter) { return letter == separator_; });
  }

  bool words() {
    skip_padding();
    const bool quoted = take('"');
    for (; at_ < end_ && *at_ != '\0' && *at_ != '\1'; ++at_) {
      if (!quoted && (*at_ == separator_ || *at_ == '"')) break;
      if (*at_ == '"' && (++at_ == end_ || *at_ != '"')) return true;
    }
    return !quoted;
  }

  bool number(double& value) {
    skip_padding();
    const bool quoted = take('"');
    if (take('+') && take('-')) return false;
    const auto [stop, error] = std::from_chars(at_, end_, value);
    at_ = stop;
    if (error != std::errc() || !std::isfinite(value) || (quoted && !take('"'))) return false;
    skip_padding();
    return true;
  }

 private:
  bool take(char letter) {
    if (at_ == end_ || *at_ != letter) return false;
    ++at_;
    return true;
  }
  void skip_padding() {
    while (at_ < end_ && *at_ == ' ' && separator_ != ' ') ++at_;
  }

  const char* begin_;
  const char* at_;
  const char* end_;
  char separator_;
};

/// `pointed` is the line with points for decimal marks.
bool parse_line(std::string_view line, std::string_view pointed, const TableShape& shape,
                double* spectrum, std::string& rest) {
  CellWalk walk(pointed, shape.separator);
  for (Index j = 0; j < shape.first; ++j) {
    if (!walk.words() || !walk.next()) return false;
  }
  const std::size_t start = walk.place();
  for (Index j = 0; j < shape.count; ++j) {
    if ((j > 0 && !walk.next()) || !walk.number(spectrum[j])) return false;
  }
  const std::size_t stop = walk.place();
  for (Index j = shape.first + shape.count; j < shape.width; ++j) {
    if (!walk.next() || !walk.words()) return false;
  }
  rest.assign(line.substr(0, start)).append(line.substr(stop));
  return walk.only_empty_cells_left();
}

}  // namespace

ParsedRows parse_rows(const Context& context, std::string_view lines, const TableShape& shape) {
  require(shape.first >= 0 && shape.count > 0 && shape.first + shape.count <= shape.width,
          "the channels must lie among the cells");
  std::vector<std::string_view> each;
  while (!lines.empty()) {
    each.push_back(lines.substr(0, lines.find('\n')));
    lines.remove_prefix(std::min(each.back().size() + 1, lines.size()));
  }
  const Index n = std::ssize(each);
  require_memory(real(n) * real(shape.count), "a block of lines");
  ParsedRows out{Matrix::unset(n, shape.count), Names(n), Indices(n, 0)};
  parallel_ranges(context, n, ceil_div(row_grain(shape.count), 8), [&](Index first, Index last) {
    std::string swapped;
    for (Index i = first; i < last; ++i) {
      std::string_view pointed = each[i];
      if (shape.decimal == ',') {
        swapped = pointed;
        for (char& mark : swapped) mark = mark == ',' ? '.' : mark == '.' ? ',' : mark;
        pointed = swapped;
      }
      const bool plain = shape.separator != shape.decimal &&
                         parse_line(each[i], pointed, shape, out.spectra[i], out.rest[i]);
      out.plain[i] = plain ? 1 : 0;
      if (!plain) out.rest[i] = each[i];
    }
  });
  return out;
}

}  // namespace overtone
