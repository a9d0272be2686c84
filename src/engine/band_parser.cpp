// The grammar and precedence are those of Python's arithmetic.

#include "engine/band_parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "engine/band_functions.h"
#include "engine/band_tokens.h"
#include "overtone/value.h"

namespace overtone {
namespace {

constexpr int kDeepestNesting = 100;
constexpr std::size_t kMostBandOutputs = 1000;

class BandParser {
 public:
  BandParser(std::string_view expression, std::span<const BandOperand> operands)
      : tokens_(expression), operands_(operands) {}

  CompiledBands compile() {
    do {
      while (tokens_.accept(";")) continue;
      if (tokens_.current().empty() && !statements_.empty()) break;
      statement();
    } while (tokens_.accept(";") || tokens_.accept(","));
    if (!tokens_.current().empty()) tokens_.refuse_here("an operator");

    const bool any_unnamed =
        std::ranges::any_of(statements_, [](auto& s) { return s.first.empty(); });
    std::vector<int> outputs;
    for (const auto& [name, node] : statements_) {
      if (any_unnamed ? !name.empty() : name.starts_with('_')) continue;
      outputs.push_back(node);
      compiled_.names.emplace_back(name);
    }
    require(!outputs.empty(), "the expression has no output: all its names start with '_'");
    require(outputs.size() <= kMostBandOutputs, "the expression has more than ", kMostBandOutputs,
            " outputs");
    compiled_.program = terms_.graph().schedule(outputs);
    return std::move(compiled_);
  }

 private:
  using Rule = BandTerm (BandParser::*)();

  void statement() {
    std::string_view name;
    if (BandTokens ahead = tokens_; ahead.at_name()) {
      name = ahead.take();
      if (!ahead.accept("=")) name = {};
      if (!name.empty()) tokens_ = ahead;
    }
    require(name.empty() || !assigned_.contains(name), "'", name, "' is given a value twice");
    const std::optional<BandOp> reduction = leading_reduction();
    if (reduction) tokens_.take();
    const BandTerm value = reduction ? bracketed() : either();
    if (reduction && !at_end_of_statement()) refuse_reduction();
    statements_.emplace_back(name, terms_.output(reduction.value_or(BandOp::kStore), value));
    if (!name.empty()) assigned_[name] = reduction ? std::nullopt : std::optional(value);
  }

  bool at_end_of_statement() const {
    const std::string_view next = tokens_.current();
    return next.empty() || next == ";" || next == "\n" || next == ",";
  }

  /// Of a call with one argument, if the statement starts with one.
  std::optional<BandOp> leading_reduction() const {
    BandTokens ahead = tokens_;
    const std::optional<BandOp> op = band_reduction(ahead.take());
    if (!op || !ahead.accept("(")) return {};
    for (int depth = 1; depth > 0 && !ahead.current().empty();) {
      const std::string_view token = ahead.take();
      if (token == "," && depth == 1) return {};
      depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    }
    return op;
  }

  [[noreturn]] static void refuse_reduction() {
    refuse(
        "a sum, minimum or maximum over the elements must be a whole output, since it is known "
        "only after the pass; use its result in a second call");
  }

  BandTerm nested(Rule rule) {
    require(++depth_ <= kDeepestNesting, "the expression is nested more than ", kDeepestNesting,
            " deep");
    const BandTerm value = (this->*rule)();
    --depth_;
    return value;
  }

  BandTerm logic(std::string_view word, BandOp op, Rule next) {
    BandTerm value = (this->*next)();
    while (tokens_.accept(word)) {
      value = terms_.truth(value);
      value = terms_.bits(op, value, terms_.truth((this->*next)()));
    }
    return value;
  }
  BandTerm either() { return logic("or", BandOp::kBitOr, &BandParser::both); }
  BandTerm both() { return logic("and", BandOp::kBitAnd, &BandParser::negation); }
  BandTerm opposite(const BandTerm& a) {
    return terms_.compare(BandOp::kEqual, a, terms_.number(Index{0}));
  }
  BandTerm negation() {
    return tokens_.accept("not") ? opposite(nested(&BandParser::negation)) : comparison();
  }

  BandTerm comparison() {
    static const std::map<std::string_view, BandOp> signs{
        {"<", BandOp::kLess},   {">", BandOp::kLess},     {"<=", BandOp::kLessOrEqual},
        {"==", BandOp::kEqual}, {"!=", BandOp::kUnequal}, {">=", BandOp::kLessOrEqual}};
    BandTerm left = bit_or();
    std::optional<BandTerm> chain;
    while (signs.contains(tokens_.current())) {
      require(!chain || last_bitwise_depth_ != depth_,
              "'&' and '|' bind tighter than comparisons; write (a > 1) & (b < 2)");
      const std::string_view sign = tokens_.take();
      last_bitwise_depth_ = -1;
      const BandTerm right = bit_or();
      const BandTerm link = sign[0] == '>' ? terms_.compare(signs.at(sign), right, left)
                                           : terms_.compare(signs.at(sign), left, right);
      chain = chain ? terms_.bits(BandOp::kBitAnd, *chain, link) : link;
      left = right;
    }
    return chain.value_or(left);
  }

  BandTerm bitwise(std::string_view sign, BandOp op, Rule next) {
    BandTerm value = (this->*next)();
    while (tokens_.accept(sign)) {
      value = terms_.bits(op, value, (this->*next)());
      last_bitwise_depth_ = depth_;
    }
    return value;
  }
  BandTerm bit_or() { return bitwise("|", BandOp::kBitOr, &BandParser::bit_and); }
  BandTerm bit_and() { return bitwise("&", BandOp::kBitAnd, &BandParser::shifted); }

  BandTerm shifted() {
    BandTerm value = added();
    while (tokens_.current() == "<<" || tokens_.current() == ">>") {
      const bool right = tokens_.take() == ">>";
      value = terms_.shift(value, added(), right);
    }
    return value;
  }

  BandTerm added() {
    BandTerm value = multiplied();
    while (tokens_.current() == "+" || tokens_.current() == "-") {
      const BandOp op = tokens_.take() == "+" ? BandOp::kAdd : BandOp::kSubtract;
      value = terms_.arithmetic(op, value, multiplied());
    }
    return value;
  }

  BandTerm multiplied() {
    for (BandTerm value = signed_term();;) {
      if (tokens_.accept("*")) {
        value = terms_.arithmetic(BandOp::kMultiply, value, signed_term());
      } else if (tokens_.accept("/")) {
        value = terms_.real(BandOp::kDivide, value, signed_term());
      } else if (tokens_.accept("//")) {
        value = terms_.arithmetic(BandOp::kFloorDivide, value, signed_term());
      } else if (tokens_.accept("%")) {
        value = terms_.arithmetic(BandOp::kModulo, value, signed_term());
      } else {
        return value;
      }
    }
  }

  BandTerm signed_term() {
    if (tokens_.accept("+")) return nested(&BandParser::signed_term);
    if (tokens_.accept("-")) return terms_.negative(nested(&BandParser::signed_term));
    if (tokens_.accept("~")) {
      const BandTerm value = nested(&BandParser::signed_term);
      require(!is_real(value.type), "'~' takes an integer or a comparison, not a real");
      if (value.type == ElementType::kBool) return opposite(value);
      return terms_.arithmetic(BandOp::kSubtract, terms_.number(Index{-1}), value);
    }
    const BandTerm base = atom();
    return tokens_.accept("**") ? terms_.power(base, nested(&BandParser::signed_term)) : base;
  }

  BandTerm bracketed() {
    tokens_.expect("(");
    const BandTerm value = nested(&BandParser::either);
    tokens_.expect(")");
    return value;
  }

  BandTerm atom() {
    if (tokens_.current() == "(") return bracketed();
    if (tokens_.at_number()) return literal();
    if (!tokens_.at_name()) tokens_.refuse_here("a name or a number");
    const std::string_view name = tokens_.take();
    if (!tokens_.accept("(")) return named(name);
    std::vector<BandTerm> arguments;
    do {
      arguments.push_back(nested(&BandParser::either));
    } while (tokens_.accept(","));
    tokens_.expect(")");
    if (arguments.size() == 1 && band_reduction(name)) refuse_reduction();
    return band_function(terms_, name, arguments);
  }

  BandTerm literal() {
    const std::string_view digits = tokens_.current();
    const auto reads_as = [&](auto& value) {
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
      return error == std::errc() && end == digits.end();
    };
    Index whole = 0;
    double real = 0;
    const bool is_whole = reads_as(whole);
    if (!is_whole && !reads_as(real)) tokens_.refuse_here("a decimal number within float64");
    tokens_.take();
    return is_whole ? terms_.number(whole) : terms_.number(real);
  }

  BandTerm named(std::string_view name) {
    if (const auto own = assigned_.find(name); own != assigned_.end()) {
      if (!own->second) refuse_reduction();
      return *own->second;
    }
    const auto operand = std::ranges::find(operands_, name, &BandOperand::name);
    if (operand != operands_.end()) return given(*operand);
    if (name == "pi") return terms_.number(std::numbers::pi);
    if (name == "inf") return terms_.number(HUGE_VAL);
    if (name == "nan") return terms_.number(std::nan(""));
    Names known;
    for (const BandOperand& other : operands_) known.push_back(other.name);
    refuse("the expression uses '", name, "', which was not given",
           known.empty() ? "" : "; there are " + joined(known));
  }

  BandTerm given(const BandOperand& operand) {
    if (const auto* whole = std::get_if<Index>(&operand.value)) return terms_.number(*whole);
    if (const auto* real = std::get_if<double>(&operand.value)) return terms_.number(*real);
    std::vector<const BandOperand*>& inputs = compiled_.inputs;
    const auto number = std::ranges::find(inputs, &operand) - inputs.begin();
    if (number == std::ssize(inputs)) inputs.push_back(&operand);
    const ElementType type = std::get<DeviceArray>(operand.value).type;
    require(type != ElementType::kComplex64, "'", operand.name, "' must not be complex");
    return terms_.input(static_cast<int>(number), type);
  }

  BandTokens tokens_;
  std::span<const BandOperand> operands_;
  BandTerms terms_;
  /// Each one's name, and the node that would output it.
  std::vector<std::pair<std::string_view, int>> statements_;
  /// A reduction has no term.
  std::map<std::string_view, std::optional<BandTerm>> assigned_;
  CompiledBands compiled_;
  int depth_ = 0;
  int last_bitwise_depth_ = -1;
};

}  // namespace

CompiledBands compile_bands(std::string_view expression, std::span<const BandOperand> operands) {
  return BandParser(expression, operands).compile();
}

}  // namespace overtone
