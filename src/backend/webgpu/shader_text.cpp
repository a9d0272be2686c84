#include "backend/webgpu/shader_text.h"

#include <cmath>
#include <cstdio>
#include <numbers>
#include <sstream>

namespace overtone::webgpu {
namespace {

using Lines = std::span<const std::string>;

std::vector<std::string> lines_of(std::string_view file) {
  static const std::map<std::string_view, const char*> sources{
#include "webgpu_shaders.inc"
  };
  std::istringstream source(sources.at(file));
  std::vector<std::string> lines;
  for (std::string line; std::getline(source >> std::ws, line);) lines.push_back(line);
  return lines;
}

std::string substituted(std::string line, const Variables& variables) {
  for (std::size_t at = line.find('$'); at != std::string::npos; at = line.find('$', at)) {
    std::size_t end = at + 1;
    while (std::isalnum(static_cast<unsigned char>(line[end])) != 0) ++end;
    line.replace(at, end - at, variables.at(line.substr(at + 1, end - at - 1)));
  }
  return line;
}

/// The place of the "#else" or "#end" that belongs to the first line.
std::size_t closing(Lines lines) {
  std::size_t at = 1;
  for (int depth = 0; depth > 0 || (lines[at] != "#else" && lines[at] != "#end"); ++at) {
    if (lines[at].starts_with("#if") || lines[at].starts_with("#each")) ++depth;
    if (lines[at] == "#end") --depth;
  }
  return at;
}

std::string expanded(Lines lines, Variables variables) {
  std::string out;
  for (; !lines.empty(); lines = lines.subspan(1)) {
    const std::string line = substituted(lines[0], variables);
    std::istringstream words(line);
    std::string word;
    words >> word;
    if (word == "#include") {
      words >> word;
      out += expand(word, variables);
    } else if (word == "#each") {
      int count = 0;
      words >> word >> count;
      for (int i = 0; i < count; ++i) {
        variables[word] = text(i);
        out += expanded(lines.subspan(1, closing(lines) - 1), variables);
      }
      lines = lines.subspan(closing(lines));
    } else if (word == "#if") {
      bool taken = false;
      while (words >> word) taken |= variables.contains(word) && variables[word] != "0";
      for (; lines[0] != "#end"; lines = lines.subspan(closing(lines)), taken = !taken) {
        if (taken) out += expanded(lines.subspan(1, closing(lines) - 1), variables);
      }
    } else {
      out += line + "\n";
    }
  }
  return out;
}

/// A call that makes the value from three float32.
std::string literal(long double value, const std::string& suffix) {
  std::string out = "joined" + suffix;
  for (const char* before : {"(", ", ", ", "}) {
    const auto part = static_cast<float>(value);
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.9ef", part);
    std::ranges::replace(digits, ',', '.');
    out += text(before, digits.data());
    value -= part;
  }
  return out + ")";
}

Variables variables_of(Precision precision, const std::string& suffix) {
  constexpr std::array kNames{"Single", "Native", "Paired"};
  return {{kNames.at(static_cast<int>(precision)), "1"}, {"F", suffix}};
}

}  // namespace

std::string expand(std::string_view file, const Variables& variables) {
  return expanded(lines_of(file), variables);
}

std::string arithmetic(Precision precision, const std::string& suffix) {
  return expand("arithmetic", variables_of(precision, suffix));
}

std::string functions(Precision precision, const std::string& suffix) {
  Variables variables = variables_of(precision, suffix);
  const auto series = [&](int terms, auto coefficient) {
    std::string sum = literal(coefficient(terms - 1), suffix);
    for (int k = terms - 2; k >= 0; --k)
      sum = text("madd", suffix, "(", sum, ", z, ", literal(coefficient(k), suffix), ")");
    return sum;
  };
  const bool single = precision == Precision::kSingle;
  variables["ExpSeries"] = series(single ? 6 : 12, [](int k) { return 1 / std::tgamma(k + 3.0L); });
  variables["LogSeries"] = series(single ? 4 : 10, [](int k) { return 2 / (2.0L * k + 3); });
  // A whole number times the head is exact.
  const auto in_two = [&](const std::string& name, long double value) {
    const long double head = std::floor(value * 0x1p15L) / 0x1p15L;
    variables[name + "Head"] = literal(head, suffix);
    variables[name + "Tail"] = literal(value - head, suffix);
  };
  in_two("Ln2", std::numbers::ln2_v<long double>);
  in_two("Lg2", std::log10(2.0L));
  variables["Log2E"] = literal(std::numbers::log2e_v<long double>, suffix);
  variables["Log10E"] = literal(std::numbers::log10e_v<long double>, suffix);
  return expand("functions", variables);
}

}  // namespace overtone::webgpu
