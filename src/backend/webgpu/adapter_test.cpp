#include "backend/webgpu/adapter_test.h"

#include <cmath>
#include <cstdlib>

#include "backend/webgpu/band_math.h"
#include "core/random.h"

namespace overtone::webgpu {
namespace {

constexpr Index kCases = 256;
/// The columns of shaders/probe.wgsl. The last two are functions.
constexpr std::array kOperations{"storage",      "addition", "multiplication",
                                 "multiply-add", "division", "the square root",
                                 "floor",        "NaN",      "exp",
                                 "log"};
constexpr std::size_t kArithmetic = 8;

template <class T>
std::vector<T> probe_inputs() {
  std::vector<T> values{0, 0, 1, 0, INFINITY, 2, 3, -INFINITY, NAN, 1, -2, 0.5};
  Random random(0, 0);
  while (std::ssize(values) < 2 * kCases) {
    values.push_back(
        static_cast<T>(std::ldexp(1 + random.uniform(), static_cast<int>(random.below(60)) - 30)));
    values.push_back(static_cast<T>(60 * random.uniform() - 30));
  }
  return values;
}

/// The first operation that is wrong, or their count.
template <class T>
std::size_t first_fault(ElementType type, double tolerance) {
  const Context context;
  Commands commands(context);
  const std::vector<T> values = probe_inputs<T>();
  Scratch given = commands.upload(type, values);
  given.rows = kCases;
  given.cols = given.row_stride = 2;
  const Scratch results(type, kCases, kOperations.size());
  const Precision precision = gpu().precision_of(type);
  commands.run(
      Kernel("probe", type)
          .text_option("Functions", arithmetic(precision, "_own") + functions(precision, "_own"))
          .number("count", kCases)
          .array("given", given)
          .array("results", results),
      1);
  const std::vector<T> found = commands.download<T>(results);

  std::size_t fault = kOperations.size();
  for (Index i = 0; i < kCases; ++i) {
    const long double x = values[2 * i], y = values[2 * i + 1];
    const std::array<long double, kOperations.size()> exact{
        x,           x + y,        x * y,         x * y + x,
        x / y,       std::sqrt(x), std::floor(y), std::isfinite(x) ? 0.0L : 1.0L,
        std::exp(y), std::log(x)};
    // A pair has lost the last bits of x and y, which these results magnify.
    const bool paired = precision == Precision::kPaired;
    const std::array<long double, kOperations.size()> also{0,
                                                           std::abs(y),
                                                           0,
                                                           std::abs(x),
                                                           0,
                                                           0,
                                                           0,
                                                           0,
                                                           paired ? std::abs(y) * exact[8] : 0,
                                                           paired ? 1.0L : 0};
    for (std::size_t k = 0; k < fault; ++k) {
      const T own = found[i * kOperations.size() + k];
      const bool alike = own == exact[k] || (std::isnan(own) && std::isnan(exact[k]));
      const bool close = std::isfinite(exact[k]) &&
                         std::abs(own - exact[k]) <= tolerance * (std::abs(exact[k]) + also[k]);
      if (!alike && !close) fault = k;
    }
  }
  return fault;
}

bool int64_is_sound() {
  constexpr ElementType kLong = ElementType::kInt64;
  constexpr std::array kOps{BandOp::kFloorDivide, BandOp::kCappedMultiply, BandOp::kCappedAdd,
                            BandOp::kMinimum};
  BandProgram program{.steps = {{BandOp::kFetch, kLong, kLong, 8, 0, 0, 0, 0},
                                {BandOp::kFetch, kLong, kLong, 8, 1, 0, 0, 1}},
                      .slots = 3};
  std::array<Indices, 2 + kOps.size()> arrays;
  arrays.fill(Indices(kCases));
  BandCall call{program, kCases};
  Random random(0, 1);
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    for (Index& value : arrays[k]) value = static_cast<Index>(random.word()) >> random.below(64);
    (k < 2 ? call.inputs : call.outputs).push_back({arrays[k].data(), 8});
    if (k < 2) continue;
    program.steps.push_back({kOps.at(k - 2), kLong, kLong, 8, 0, 1, 0, 2});
    program.steps.push_back(
        {BandOp::kStore, kLong, kLong, 8, 2, 0, 0, static_cast<std::int16_t>(k - 2)});
  }
  const Context context;
  scalar_backend().band_math(context, call);
  const auto expected = arrays;
  for (std::size_t k = 2; k < arrays.size(); ++k) std::ranges::fill(arrays[k], 0);
  Commands commands(context);
  try {
    run_band_math(commands, call);
  } catch (const Lacking&) {
    return false;
  }
  return arrays == expected;
}

bool pairs_were_asked_for() {
  const char* asked = std::getenv("OVERTONE_WEBGPU_FLOAT64");
  const std::string_view mode = asked != nullptr ? asked : "native";
  if (mode != "native" && mode != "paired")
    throw DeviceError(text("OVERTONE_WEBGPU_FLOAT64 must be native or paired; got '", mode, "'"));
  return mode == "paired";
}

}  // namespace

std::string test_adapter() {
  Gpu& own = gpu();
  std::size_t fault = first_fault<float>(ElementType::kFloat32, 0x1p-21);
  if (fault < kArithmetic)
    throw DeviceError(
        text(adapter().name, " failed the test of ", kOperations.at(fault), " in float32"));
  own.has_functions = fault == kOperations.size();

  std::string notes;
  for (const Precision precision : {Precision::kNative, Precision::kPaired}) {
    const bool native = precision == Precision::kNative;
    if (native && (pairs_were_asked_for() || !own.has_float64)) continue;
    own.wide = precision;
    fault = first_fault<double>(ElementType::kFloat64, native ? 0x1p-51 : 0x1p-45);
    const char* name = native ? "native float64" : "float64 in pairs of float32";
    if (fault >= kArithmetic) {
      own.has_functions &= fault == kOperations.size();
      own.has_sound_int64 = !own.has_int64 || int64_is_sound();
      if (!own.has_sound_int64) notes += "; int64 failed its test";
      return text(name, notes, own.has_functions ? "" : "; exp or log failed its test");
    }
    notes += text("; ", name, " failed the test of ", kOperations.at(fault));
  }
  own.wide.reset();
  return "no float64" + notes;
}

}  // namespace overtone::webgpu
