// Each instruction set and the GPU against one element at a time. The Python tests have the
// oracles.

#include <cmath>

#include "backends.h"
#include "core/element_types.h"
#include "core/random.h"
#include "overtone/band_math.h"

namespace overtone::testing {
namespace {

using BandMath = OnBackend;

/// Any bits, so NaN, infinities and the limits of integers occur too.
DeviceArray random_bits(ElementType type, Index count, Index seed) {
  auto bytes = std::make_shared<std::vector<std::uint8_t>>(count * element_bytes(type));
  Random random(7, seed);
  for (std::uint8_t& byte : *bytes) {
    const double draw = random.uniform();
    byte = draw < 0.3 ? 0 : draw < 0.6 ? 255 : static_cast<std::uint8_t>(256 * random.uniform());
  }
  return {type, {count}, Device::kCpu, {bytes, bytes->data()}};
}

/// WebGPU leaves subnormal float32 to the CPU, and pairs have float32's range.
DeviceArray within_reach(Device device, DeviceArray array) {
  if (device != Device::kWebGpu || !is_real(array.type)) return array;
  with_real(array.type, [&]<class T>(T) {
    for (T& value : std::span(static_cast<T*>(array.data.get()), array.size())) {
      int power = 0;
      const T fraction = std::frexp(value, &power);
      if ((sizeof(T) == 4 || has_pairs(device)) && std::isfinite(value))
        value = std::ldexp(static_cast<float>(fraction), power % 7);
    }
  });
  return array;
}

void expect_alike(const DeviceArray& found, const DeviceArray& expected, bool exact,
                  Device device = Device::kCpu) {
  ASSERT_EQ(found.type, expected.type);
  with_element(found.type, [&]<class T>(T) {
    for (Index i = 0; i < found.size(); ++i) {
      const T a = static_cast<const T*>(found.data.get())[i];
      const T b = static_cast<const T*>(expected.data.get())[i];
      if (a == b || (std::isnan(a) && std::isnan(b))) continue;
      const double size = std::abs(static_cast<double>(b));
      const bool beyond = (size < 1e-37 && a == 0) || (size > 3e38 && std::isinf(a));
      if (beyond && std::is_same_v<T, double> && has_pairs(device)) continue;
      const double share = sizeof(T) == 4 ? 1e-6 : 1e-12;
      ASSERT_FALSE(exact && !(std::is_floating_point_v<T> && has_pairs(device)))
          << "element " << i << ": " << +a << " for " << +b;
      ASSERT_NEAR(a, b, share * size + 1e-37) << "element " << i;
    }
  });
}

TEST_P(BandMath, EveryTypeAtAwkwardLengths) {
  const char* exact =
      "a + b, a - b, a * b + a, a / b, int64(a) % 7, -a, abs(b), sqrt(a), round(a), a < b, "
      "int16(a), "
      "uint32(b), where(a > 0, b, 1), max(a, b) == a, min(a), max(b), sum(int64(a)), 3";
  const char* rounded = "log(a), log10(b), log2(a), exp(a), sum(isfinite(a) / 3)";
  // WebGPU leaves a whole expression to the CPU if it has one of these.
  const char* rare = "a % 7";
  const char* narrowing = "float32(a)";
  const char* rare_rounded = "tanh(b)";
  for (int code = 0; code <= static_cast<int>(ElementType::kFloat64); ++code) {
    for (const Index count : {1, 63, 513, 4099}) {
      const auto type = static_cast<ElementType>(code);
      const std::vector<BandOperand> operands{
          {"a", within_reach(context.device, random_bits(type, count, 1))},
          {"b", within_reach(context.device, random_bits(type, count, 2))}};
      for (const char* expression : {exact, rounded, rare, narrowing, rare_rounded}) {
        Recorder recorder;
        Context traced = context;
        traced.observer = &recorder;
        const auto found = band_math(traced, expression, operands);
        EXPECT_TRUE((expression != exact && expression != rounded) ||
                    recorder.calls.at(0).reason == "asked for");
        const auto expected = band_math(kPlain, expression, operands);
        for (std::size_t i = 0; i < expected.size(); ++i) {
          SCOPED_TRACE(std::string(element_name(type)) + " output " + std::to_string(i));
          expect_alike(found.at(i).values, expected[i].values,
                       expression != rounded && expression != rare_rounded, context.device);
        }
      }
    }
  }
}

TEST_P(BandMath, ThreadsShareALongPass) {
  const std::vector<BandOperand> operands{{"a", random_bits(ElementType::kInt32, 300007, 1)},
                                          {"k", Index{5}}};
  const auto found = band_math(context, "a // k, sum(a)", operands);
  const auto expected = band_math(kPlain, "a // k, sum(a)", operands);
  for (const int i : {0, 1}) expect_alike(found.at(i).values, expected[i].values, true);
  EXPECT_EQ(band_operations("a // k, sum(a)", operands), 2);
}

TEST(BandChunks, FitAPinnedBufferHoweverManyTheArrays) {
  const BandProgram program;
  for (const std::size_t arrays : {1, 3, 129, 300, 500}) {
    const BandCall call{program, Index{1} << 30, std::vector(arrays, BandArray{nullptr, 8})};
    EXPECT_LT(call.gpu_chunk() * 8 * std::ssize(call.inputs), Index{2} << 20) << arrays;
    EXPECT_EQ(call.gpu_chunk() % 512, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, BandMath, ::testing::ValuesIn(every_backend()), target_name);

}  // namespace
}  // namespace overtone::testing
