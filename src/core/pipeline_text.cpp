// Pipelines as one line of text.

#include <algorithm>
#include <array>
#include <charconv>

#include "overtone/error.h"
#include "overtone/pipeline.h"

namespace overtone {
namespace {

constexpr Index kMostSteps = 100;
constexpr std::size_t kLongestQuotation = 30;
/// pp_baseline centres the columns, which nobody who types "baseline" means.
constexpr std::string_view kMisleading = "pp_baseline";

std::string lower(std::string_view word) {
  std::string out(word);
  for (char& letter : out) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return out;
}

/// The start of a text, cut between characters of UTF-8.
std::string_view quoted(std::string_view words) {
  std::size_t length = std::min(words.size(), kLongestQuotation);
  while (length > 0 && length < words.size() && (words[length] & 0xC0) == 0x80) --length;
  return words.substr(0, length);
}

std::string_view short_name(std::string_view name) {
  for (const std::string_view prefix : {"pp_", "aug_", "filter_"}) {
    if (name.starts_with(prefix) && name != kMisleading) return name.substr(prefix.size());
  }
  return name;
}

std::string_view short_selector_name(std::string_view name) {
  constexpr std::string_view kPrefix = "variable_select_";
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size())
                                   : name.substr(0, name.rfind("_select"));
}

/// How many letters must be added, dropped, changed or swapped with a neighbour.
Index edit_distance(std::string_view a, std::string_view b) {
  std::vector<Indices> table(a.size() + 1, index_range(0, std::ssize(b) + 1));
  for (std::size_t i = 1; i <= a.size(); ++i) {
    table[i][0] = static_cast<Index>(i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      table[i][j] = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                              table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        table[i][j] = std::min(table[i][j], table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

/// Null if there is none. `wanted` is in lower case.
const MethodInfo* find_selector(const std::string& wanted) {
  for (const std::string& name : selectors()) {
    const MethodInfo& info = method_info(name);
    if (name == wanted || short_selector_name(name) == wanted || lower(info.class_name) == wanted)
      return &info;
  }
  return nullptr;
}

const MethodInfo& selector_called(std::string_view word) {
  if (const MethodInfo* info = find_selector(lower(word))) return *info;
  const std::string typed = lower(quoted(word));
  const std::string_view wanted = short_selector_name(typed);
  Names all;
  Names similar;
  for (const std::string& name : selectors()) {
    const std::string& own = all.emplace_back(short_selector_name(name));
    if (edit_distance(own, wanted) <= (wanted.size() > 5 ? 2 : 1) ||
        (wanted.size() > 2 && own.find(wanted) != std::string::npos))
      similar.push_back(own);
  }
  refuse("there is no selector '", quoted(word), "'; ",
         similar.empty() ? text("there are ", joined(all))
                         : text("did you mean ", joined(similar), "?"));
}

template <class Number>
std::optional<Number> number_in(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return number;
}

/// An array if the items are all numbers, or rows of them; otherwise the list.
Value gathered(List items) {
  if (items.empty() || items[0].get_if<std::string>() != nullptr) return items;
  const Indices shape = items[0].shape();
  Storage numbers;
  Indices integers;
  for (const Value& item : items) {
    require(item.shape() == shape, "the rows of a table must have one length");
    if (const auto* whole = item.get_if<Index>()) integers.push_back(*whole);
    if (const auto* row = item.get_if<IntegerArray>()) {
      integers.insert(integers.end(), row->values.begin(), row->values.end());
    }
    const Vector row = shape.empty() ? Vector{item.as<double>()} : item.as<Vector>();
    numbers.insert(numbers.end(), row.begin(), row.end());
  }
  Indices dimensions{std::ssize(items)};
  dimensions.insert(dimensions.end(), shape.begin(), shape.end());
  if (integers.size() == numbers.size()) return IntegerArray{dimensions, integers};
  return RealArray{dimensions, numbers};
}

class Reader {
 public:
  explicit Reader(std::string_view line) : line_(line) {}

  Pipeline pipeline() {
    Pipeline steps;
    if (at_end()) return steps;
    do {
      require(steps.size() < kMostSteps, "a pipeline may have at most ", kMostSteps, " steps");
      if (auto next = step()) steps.add(std::move(next));
    } while (take('|'));
    if (!at_end()) expected("'|' between steps");
    return steps;
  }

  std::unique_ptr<Step> selector() {
    std::unique_ptr<Step> one = with_parameters(selector_called(word("the name of a selector")));
    if (!at_end()) expected("one selector alone (other steps go in preprocess)");
    return one;
  }

 private:
  std::unique_ptr<Step> step() {
    const std::string_view name = word("the name of a step");
    if (lower(name) == "none" || lower(name) == "raw") return nullptr;
    return with_parameters(method_called(name));
  }

  std::unique_ptr<Step> with_parameters(const MethodInfo& info) {
    Record given;
    for (const bool open = take('('); open && !take(')');) {
      const std::string parameter = parameter_name(info, given.names().empty());
      require(given.find(parameter) == nullptr, info.name, ": ", parameter, " is given twice");
      given.set(parameter, value(0));
      if (info.find_parameter(parameter) == nullptr) break;
      if (!take(',') && peek() != ')') expected("',' or ')'");
    }
    return create(info.name, given);
  }

  std::string parameter_name(const MethodInfo& info, bool first) {
    const std::size_t start = place_;
    std::string name = lower(word());
    if (!name.empty() && take('=')) return name;
    place_ = start;
    require(!info.parameters.empty() || at_end(), info.name, " takes no parameters");
    if (!first || at_end()) expected("name=value (numbers take a decimal point), or ')'");
    return info.parameters[0].name;
  }

  Value value(int depth) {
    if (const char open = peek(); open == '(' || open == '[') {
      if (depth == 2) expected("a number");
      ++place_;
      const char close = open == '(' ? ')' : ']';
      List items;
      while (!take(close)) {
        items.push_back(value(depth + 1));
        if (!take(',') && peek() != close) expected(open == '(' ? "',' or ')'" : "',' or ']'");
      }
      return gathered(std::move(items));
    }
    if (const char quote = peek(); quote == '\'' || quote == '"') {
      const std::size_t end = line_.find(quote, place_ + 1);
      if (end == std::string_view::npos) expected("text with a closing quotation mark");
      const std::size_t start = std::exchange(place_, end + 1) + 1;
      return std::string(line_.substr(start, end - start));
    }
    const std::string plain = lower(word("a value"));
    if (const auto whole = number_in<Index>(plain)) return *whole;
    if (const auto real = number_in<double>(plain)) return *real;
    if (plain == "true" || plain == "false") return plain == "true";
    return plain == "none" ? Value() : Value(plain);
  }

  /// May be empty, unless something is `needed`.
  std::string_view word(const char* needed = nullptr) {
    peek();
    const std::size_t end =
        std::min(line_.find_first_of(" \t\r\n|()[],='\"", place_), line_.size());
    if (end == place_ && needed != nullptr) expected(needed);
    const std::size_t start = std::exchange(place_, end);
    return line_.substr(start, end - start);
  }

  char peek() {
    place_ = std::min(line_.find_first_not_of(" \t\r\n", place_), line_.size());
    return place_ < line_.size() ? line_[place_] : '\0';
  }
  bool at_end() { return peek() == '\0' && place_ == line_.size(); }
  bool take(char mark) {
    const bool found = peek() == mark;
    place_ += found ? 1 : 0;
    return found;
  }

  [[noreturn]] void expected(const char* what) {
    refuse("cannot read the steps: expected ", what,
           at_end() ? " at the end" : text(" at '", quoted(line_.substr(place_)), "'"));
  }

  std::string_view line_;
  std::size_t place_ = 0;
};

std::string written(const Value& value);

template <class Array>
std::string written_array(const Array& array) {
  const Index width = array.shape.size() == 2 ? array.shape[1] : std::ssize(array.values);
  Names rows;
  for (Index i = 0; i < (array.shape.size() == 2 ? array.shape[0] : 1); ++i) {
    Names items;
    for (Index j = 0; j < width; ++j) items.push_back(written(array.values[i * width + j]));
    rows.push_back(text("[", joined(items), "]"));
  }
  return array.shape.size() == 2 ? text("[", joined(rows), "]") : rows[0];
}

std::string written(const Value& value) {
  if (const auto* real = value.get_if<double>()) {
    std::array<char, 32> digits{};
    std::string out(digits.data(), std::to_chars(digits.begin(), digits.end(), *real).ptr);
    // Some parameters mean one thing as a whole number and another as a real.
    return number_in<Index>(out) ? out + ".0" : out;
  }
  if (const auto* words = value.get_if<std::string>()) {
    const char* quote = words->find('\'') == std::string::npos ? "'" : "\"";
    return text(quote, *words, quote);
  }
  if (const auto* reals = value.get_if<RealArray>()) return written_array(*reals);
  if (const auto* integers = value.get_if<IntegerArray>()) return written_array(*integers);
  if (const auto* list = value.get_if<List>()) {
    Names items;
    for (const Value& item : *list) items.push_back(written(item));
    return text("[", joined(items), "]");
  }
  return value.describe();
}

}  // namespace

const MethodInfo& method_called(std::string_view word) {
  const std::string wanted = lower(word);
  const Names names = methods();
  if (std::ranges::binary_search(names, wanted)) return method_info(wanted);
  require(wanted != "baseline",
          "'baseline' is ambiguous: asls, arpls or snip remove one, and pp_baseline centres the "
          "columns");
  Names similar;
  for (const std::string& name : names) {
    const MethodInfo& info = method_info(name);
    const bool prepares =
        info.family == "preprocess" || info.family == "augment" || info.family == "outliers";
    if (!prepares) continue;
    if (short_name(name) == wanted || lower(info.class_name) == wanted) return info;
    if (name.find(wanted) != std::string::npos ||
        short_name(name).substr(0, 3) == wanted.substr(0, 3)) {
      similar.emplace_back(short_name(name));
    }
  }
  for (const std::string& name : names) {
    if (lower(method_info(name).class_name) == wanted) return method_info(name);
  }
  if (const MethodInfo* selector = find_selector(wanted)) return *selector;
  refuse("there is no method '", quoted(word), "'",
         similar.empty() ? "; 'overtone methods' lists them" : "; similar are ", joined(similar));
}

Names selectors() {
  Names names = methods();
  std::erase_if(names, [](const auto& name) { return method_info(name).kind != Kind::kSelector; });
  return names;
}

std::unique_ptr<Step> parse_selector(std::string_view line) { return Reader(line).selector(); }

Pipeline Pipeline::parse(std::string_view line) { return Reader(line).pipeline(); }

std::string Pipeline::line() const {
  std::string out;
  for (const auto& step : steps_) {
    Names arguments;
    for (const ParameterInfo& parameter : step->info().parameters) {
      const std::string own = written(parameter.get(*step));
      if (own != written(parameter.initial)) arguments.push_back(text(parameter.name, "=", own));
    }
    out += text(out.empty() ? "" : " | ", short_name(step->info().name));
    if (!arguments.empty()) out += text("(", joined(arguments), ")");
  }
  return out;
}

}  // namespace overtone
