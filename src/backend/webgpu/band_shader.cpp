#include "backend/webgpu/band_shader.h"

#include <algorithm>

namespace overtone::webgpu {
namespace {

/// Drivers take seconds to compile more.
constexpr std::size_t kMostSteps = 2000;

const char* suffix_of(ElementType type) {
  if (type == ElementType::kInt64 && !(gpu().has_int64 && gpu().has_sound_int64))
    throw Lacking("64-bit integers");
  return type == ElementType::kFloat32   ? "_s"
         : type == ElementType::kFloat64 ? "_d"
         : type == ElementType::kInt32   ? "_i"
                                         : "_l";
}

/// In the order of BandOp, from kAdd on. Comparisons are put together.
const char* function_of(const BandInstruction& step) {
  constexpr std::array kNames{"plus",
                              "minus",
                              "times",
                              "least",
                              "greatest",
                              "less",
                              "",
                              "equal",
                              "equal",
                              "and",
                              "or",
                              "shifted",
                              "capped_sum",
                              "capped_difference",
                              "over",
                              "abs",
                              "sqrt",
                              "floor",
                              "ceil",
                              "round",
                              "capped_product",
                              "floor_quotient",
                              "remainder",
                              "",
                              "",
                              "power_of_e",
                              "log",
                              "log2",
                              "log10"};
  if (step.op == BandOp::kPower) throw Lacking("powers");
  if (step.op == BandOp::kArctan2 || step.op > BandOp::kLog10)
    throw Lacking("trigonometric and hyperbolic functions");
  if (is_real(step.type) && (step.op == BandOp::kFloorDivide || step.op == BandOp::kModulo))
    throw Lacking("// and % of reals");
  if (step.op >= BandOp::kExp && !gpu().has_functions)
    throw Lacking("exp and log, which failed their test");
  return kNames.at(static_cast<int>(step.op) - static_cast<int>(BandOp::kAdd));
}

/// Words that hold an element of type `from`, as a value of a work type.
std::string conversion(const std::string& words, ElementType from, ElementType to) {
  const std::string suffix = suffix_of(to);
  if (is_real(from)) {
    const std::string wide = from == ElementType::kFloat32
                                 ? text("wide_s(from_words_s(", words, "))")
                                 : text("from_words_d(", words, ")");
    return to == ElementType::kFloat64   ? wide
           : to == ElementType::kFloat32 ? text("narrow_s(", wide, ")")
                                         : text("from_real", suffix, "(", wide, ")");
  }
  const Index bits = 8 * element_bytes(from);
  const bool negatives = from == ElementType::kInt8 || from == ElementType::kInt16 ||
                         from == ElementType::kInt32 || from == ElementType::kInt64;
  if (bits < 32 || from == ElementType::kInt32) {
    const std::string value = text("i32(extractBits(bitcast<", negatives ? "i32" : "u32", ">(",
                                   words, ".x), 0u, ", bits, "u))");
    return is_real(to) ? text("from_i", suffix, "(", value, ")")
                       : text("Whole", suffix, "(", value, ")");
  }
  const std::string value = text("from_words", suffix_of(ElementType::kInt64), "(",
                                 bits == 32 ? text("vec2u(", words, ".x, 0u)") : words, ")");
  if (negatives)
    return is_real(to) ? text("from_l", suffix, "(", value, ")")
                       : text("Whole", suffix, "(", value, ")");
  if (is_real(to)) return text("from_u", suffix, "(bitcast<u64>(", value, "))");
  return text("Whole", suffix, "(min(bitcast<u64>(", value, "), u64(highest", suffix, "())))");
}

class ShaderWriter {
 public:
  ShaderWriter(const BandProgram& program, std::span<const BandPlace> inputs,
               std::span<const BandPlace> outputs)
      : program_(program), inputs_(inputs), outputs_(outputs), slots_(program.slots) {}

  std::string write() {
    for (const BandInstruction& step : program_.steps) {
      if (step.op == BandOp::kFetch) {
        fetch(step);
      } else if (step.op == BandOp::kStore) {
        store(step);
      } else if (gives_output(step.op)) {
        total(step);
      } else {
        const std::string name = text("v", count_++);
        steps_ += text("let ", name, " = ", computed(step), ";\n");
        slots_[step.target] = {name, step.type};
      }
    }
    return library() + expand("band_pass", {{"Before", before_},
                                            {"Loads", loads_},
                                            {"Steps", steps_},
                                            {"Stores", stores_},
                                            {"After", after_},
                                            {"Totals", text(program_.totals.size())},
                                            {"Turns", text(band_group_elements(program_) / 1024)}});
  }

 private:
  /// Without a type, it is the words of an element.
  struct Value {
    std::string name;
    std::optional<ElementType> type;
  };

  static std::string library() {
    const Precision wide = gpu().precision_of(ElementType::kFloat64);
    const std::string paired = text(wide == Precision::kPaired ? 1 : 0);
    const std::string longs = text(gpu().has_int64 ? 1 : 0);
    return arithmetic(Precision::kSingle, "_s") + functions(Precision::kSingle, "_s") +
           arithmetic(wide, "_d") + functions(wide, "_d") +
           expand("band", {{"F", "_s"}, {"Single", "1"}, {"Int64", longs}}) +
           expand("band", {{"F", "_d"},
                           {wide == Precision::kPaired ? "Paired" : "Native", "1"},
                           {"Int64", longs}}) +
           expand("band_whole", {{"F", "_i"}, {"Bits", "32"}, {"Paired", paired}}) +
           (gpu().has_int64
                ? expand("band_whole",
                         {{"F", "_l"}, {"Bits", "64"}, {"Long", "1"}, {"Paired", paired}})
                : "");
  }

  std::string words(int place) {
    if (place < 0) {
      std::string name = text("constant", ~place);
      if (before_.find(name + " ") == std::string::npos)
        before_ += text("let ", name, " = arena_data[", 1 + ~place, "].xy;\n");
      return name;
    }
    const Value& value = slots_[place];
    return value.type ? text("to_words", suffix_of(*value.type), "(", value.name, ")") : value.name;
  }
  std::string operand(int place, ElementType type) {
    if (place >= 0 && slots_[place].type == type) return slots_[place].name;
    return text("from_words", suffix_of(type), "(", words(place), ")");
  }

  /// The 16 bytes in which this lane's four elements start, and those after them.
  static std::string block(const BandPlace& place, Index bytes, int after = 0) {
    const std::string index = text("four * ", bytes, "u / 4u + ", after, "u");
    if (place.binding) return text("array", *place.binding, "_data[", index, "]");
    return text("arena_data[u32(p.arrays + ", place.offset, " * (p.stride / 16)) + ", index, "]");
  }

  void fetch(const BandInstruction& step) {
    const BandPlace& place = inputs_[step.a];
    const std::string own = block(place, step.bytes);
    const std::string name = text("v", count_++);
    const std::string low = step.bytes == 1 ? text("vec4u(", own, "[four % 4u])")
                            : step.bytes == 2
                                ? text("select(", own, ", ", own, ".zwxy, four % 2u == 1u)")
                                : own;
    loads_ += text("let four_", name, " = Four(", low, ", ",
                   step.bytes == 8 ? block(place, 8, 1) : "vec4u()", ");\n");
    steps_ += text("let ", name, " = element_of(four_", name, ", ", step.bytes, "u, k);\n");
    slots_[step.target] = {name, {}};
  }

  void store(const BandInstruction& step) {
    const BandPlace& place = outputs_[step.target];
    const std::string own = block(place, step.bytes);
    const std::string name = text("out", step.target);
    loads_ += text("var ", name, " = Four();\n");
    steps_ += text(name, " = with_element(", name, ", ", step.bytes, "u, ", words(step.a), ");\n");
    for (int word = 0; step.bytes < 4 && word < step.bytes; ++word)
      stores_ += text(own, "[four * ", step.bytes, "u % 4u + ", word, "u] = ", name, ".low[", word,
                      "];\n");
    if (step.bytes >= 4) stores_ += text(own, " = ", name, ".low;\n");
    if (step.bytes == 8) stores_ += text(block(place, 8, 1), " = ", name, ".high;\n");
  }

  void total(const BandInstruction& step) {
    const bool sum = step.op == BandOp::kSum;
    const bool whole_sum = sum && !is_real(step.type);
    const std::string suffix = suffix_of(sum && !whole_sum ? ElementType::kFloat64 : step.type);
    const std::string name = text("total", step.target);
    const bool least = step.op == BandOp::kLeast;
    const auto joined = [&](const std::string& other) {
      return whole_sum ? text(name, " + ", other)
                       : text(sum     ? "plus"
                              : least ? "least"
                                      : "greatest",
                              suffix, "(", name, ", ", other, ")");
    };
    std::string term = operand(step.a, step.type);
    if (whole_sum) term = text("quarters(to_words", suffix, "(", term, "))");
    if (sum && step.type == ElementType::kFloat32) term = text("wide_s(", term, ")");
    const std::string start =
        whole_sum ? "vec4u()"
        : sum     ? "zero_d()"
        : is_real(step.type)
            ? text("widened", suffix, "(unfolded32(", least ? "0x7f800000u" : "0xff800000u", "))")
            : text(least ? "highest" : "lowest", suffix, "()");
    const std::string packed =
        whole_sum ? name : text("vec4u(to_words", suffix, "(", name, "), 0u, 0u)");
    const std::string unpacked =
        whole_sum ? "of_lane[other]" : text("from_words", suffix, "(of_lane[other].xy)");
    before_ += text("var ", name, " = ", start, ";\n");
    steps_ += text(name, " = select(", name, ", ", joined(term), ", exists);\n");
    after_ += text(
        "for (var gap = 16; gap > 0; gap /= 16) {\n workgroupBarrier();\n of_lane[lane] = ", packed,
        ";\n workgroupBarrier();\n",
        "for (var other = lane + gap; (other < 16 * gap) & (lane < gap); other += gap) { ", name,
        " = ", joined(unpacked), "; }\n}\n", "if lane == 0 { arena_data[p.totals + group * ",
        program_.totals.size(), " + ", step.target, "] = ", packed, "; }\n");
  }

  std::string computed(const BandInstruction& step) {
    if (step.op == BandOp::kConvert) return conversion(words(step.a), step.other, step.type);
    const std::string suffix = suffix_of(step.type);
    const std::string a = operand(step.a, step.type);
    const bool unary =
        (step.op >= BandOp::kAbs && step.op <= BandOp::kRound) || step.op >= BandOp::kExp;
    const std::string b = unary ? "" : operand(step.b, step.type);
    if (step.op == BandOp::kWhere)
      return text("select(", b, ", ", a, ", is_true", suffix, "(", operand(step.c, step.type),
                  "))");
    const auto call = [&](const char* function) {
      return text(function, suffix, "(", a, unary ? "" : ", ", b, ")");
    };
    if (step.op == BandOp::kLessOrEqual)
      return text("truth", suffix, "(", call("less"), " | ", call("equal"), ")");
    std::string value = call(function_of(step));
    if (step.op < BandOp::kLess || step.op > BandOp::kUnequal) return value;
    return text("truth", suffix, step.op == BandOp::kUnequal ? "(!" : "(", value, ")");
  }

  const BandProgram& program_;
  std::span<const BandPlace> inputs_;
  std::span<const BandPlace> outputs_;
  std::vector<Value> slots_;
  Index count_ = 0;
  std::string before_, loads_, steps_, stores_, after_;
};

}  // namespace

// The sum of so many quarters of integers fits in one.
Index band_group_elements(const BandProgram& program) {
  return program.totals.empty() ? 1024 : 8192;
}

std::string band_shader(const BandProgram& program, std::span<const BandPlace> inputs,
                        std::span<const BandPlace> outputs) {
  if (program.steps.size() > kMostSteps)
    throw Lacking(text("expressions of more than ", kMostSteps, " steps"));
  return ShaderWriter(program, inputs, outputs).write();
}

}  // namespace overtone::webgpu
