#include "engine/band_functions.h"

#include <cmath>
#include <functional>

#include "overtone/error.h"
#include "overtone/value.h"

namespace overtone {
namespace {

using Arguments = std::span<const BandTerm>;

struct BandFunction {
  /// Zero means two or more.
  std::size_t count;
  std::function<BandTerm(BandTerms&, Arguments)> apply;
};

std::map<std::string_view, BandFunction> list_band_functions() {
  using enum BandOp;
  std::map<std::string_view, BandFunction> all{
      {"abs", {1, [](BandTerms& t, Arguments x) { return t.absolute(x[0]); }}},
      {"arctan2", {2, [](BandTerms& t, Arguments x) { return t.real(kArctan2, x[0], x[1]); }}},
      {"power", {2, [](BandTerms& t, Arguments x) { return t.power(x[0], x[1]); }}},
      {"where", {3, [](BandTerms& t, Arguments x) { return t.where(x[0], x[1], x[2]); }}},
      {"isnan", {1, [](BandTerms& t, Arguments x) { return t.compare(kUnequal, x[0], x[0]); }}},
      {"isfinite",
       {1, [](BandTerms& t,
              Arguments x) { return t.compare(kLess, t.absolute(x[0]), t.number(HUGE_VAL)); }}},
      {"clip", {3, [](BandTerms& t, Arguments x) {
                  return t.arithmetic(kMinimum, t.arithmetic(kMaximum, x[0], x[1]), x[2]);
                }}}};
  using Named = std::pair<const char*, BandOp>;
  for (const Named& f : {Named{"sqrt", kSqrt},
                         {"exp", kExp},
                         {"log", kLog},
                         {"log2", kLog2},
                         {"log10", kLog10},
                         {"sin", kSin},
                         {"cos", kCos},
                         {"tan", kTan},
                         {"arcsin", kArcsin},
                         {"arccos", kArccos},
                         {"arctan", kArctan},
                         {"sinh", kSinh},
                         {"cosh", kCosh},
                         {"tanh", kTanh}}) {
    all[f.first] = {1, [f](BandTerms& t, Arguments x) { return t.real(f.second, x[0]); }};
  }
  for (const Named& f : {Named{"floor", kFloor}, {"ceil", kCeil}, {"round", kRound}}) {
    all[f.first] = {1, [f](BandTerms& t, Arguments x) {
                      return is_real(x[0].type) ? t.real(f.second, x[0]) : x[0];
                    }};
  }
  for (const Named& f :
       {Named{"min", kMinimum}, {"minimum", kMinimum}, {"max", kMaximum}, {"maximum", kMaximum}}) {
    all[f.first] = {0, [f](BandTerms& t, Arguments x) {
                      BandTerm result = x[0];
                      for (const BandTerm& next : x.subspan(1))
                        result = t.arithmetic(f.second, result, next);
                      return result;
                    }};
  }
  for (int code = 0; code <= static_cast<int>(ElementType::kFloat64); ++code) {
    const auto type = static_cast<ElementType>(code);
    all[element_name(type)] = {1, [type](BandTerms& t, Arguments x) { return t.cast(x[0], type); }};
  }
  return all;
}

}  // namespace

std::optional<BandOp> band_reduction(std::string_view name) {
  if (name == "sum") return BandOp::kSum;
  if (name == "min" || name == "minimum") return BandOp::kLeast;
  if (name == "max" || name == "maximum") return BandOp::kGreatest;
  return {};
}

BandTerm band_function(BandTerms& terms, std::string_view name, Arguments arguments) {
  static const auto functions = list_band_functions();
  require(name != "sum", "sum takes 1 argument; got ", arguments.size());
  const auto found = functions.find(name);
  if (found == functions.end()) {
    Names names{"sum"};
    for (const auto& entry : functions) names.emplace_back(entry.first);
    refuse("there is no function '", name, "'; there are ", joined(names));
  }
  const std::size_t count = found->second.count;
  require(count == 0 || arguments.size() == count, name, " takes ", count, " argument",
          count > 1 ? "s" : "", "; got ", arguments.size());
  return found->second.apply(terms, arguments);
}

}  // namespace overtone
