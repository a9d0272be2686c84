// What only WebGPU can get wrong: its limits, its memory, and what it lacks. The suites that run on
// every back end cover the rest.

#include "backends.h"
#include "blas_cases.h"
#include "engine/linalg.h"
#include "engine/pls_batch.h"
#include "overtone/band_math.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

class WebGpu : public OnBackend {
 protected:
  Context traced() {
    Context own = context;
    own.observer = &recorder;
    return own;
  }
  bool all_ran_there() const {
    return !recorder.calls.empty() &&
           std::ranges::all_of(recorder.calls,
                               [](const KernelCall& call) { return call.device == "webgpu"; });
  }
  static Matrix errors(const Context& where, Form form, Index count = 30) {
    const MatrixView x = tecator().x.view().column_range(0, 40);
    PlsBatch batch(where, {.x = x,
                           .y = tecator_fat(),
                           .plan = FoldPlan::from_ids(interleaved(x.rows, 3)),
                           .components = 5,
                           .form = form});
    return batch.rmse(count,
                      [](Index i, Variant& variant) { variant.use_columns(i % 9, 20 + i % 20); });
  }

  Recorder recorder;
};

TEST_P(WebGpu, BlasSplitsForSmallBindingsAndFewGroups) {
  const Variable binding("OVERTONE_WEBGPU_BINDING_KB", "4");
  const Variable groups("OVERTONE_WEBGPU_WORKGROUPS", "2");
  for (int code = 0; code <= static_cast<int>(BlasRoutine::kSyr2k); ++code) {
    const auto routine = static_cast<BlasRoutine>(code);
    if (routine == BlasRoutine::kRescale || routine == BlasRoutine::kCscal) continue;
    for (int draw = 0; draw < 8 && !HasFailure(); ++draw) {
      SCOPED_TRACE(text(signature_of(routine).name, ", draw ", draw));
      Random random(code, draw);
      const Index most = level_of(routine) == 1 ? 3000 : 70;
      const Index m = 1 + random.below(most), n = 1 + random.below(most),
                  k = 1 + random.below(2 * most);
      const BlasCase own(random, routine,
                         draw % 4 == 0 ? ElementType::kFloat32 : ElementType::kFloat64, m, n, k);
      if (draw % 2 == 0) {
        own.check(context, {context.device, context.device, context.device});
      } else {
        const Variable buffer("OVERTONE_WEBGPU_BUFFER_KB", "8");
        own.check(context, {Device::kCpu, Device::kCpu, Device::kCpu});
      }
    }
  }
}

TEST_P(WebGpu, FitsSplitForSmallBuffersAndLittleMemory) {
  const Matrix expected = errors(kPlain, Form::kAuto, 40);
  for (const auto& [name, value] : {std::pair{"OVERTONE_WEBGPU_BUFFER_KB", "48"},
                                    {"OVERTONE_WEBGPU_MEMORY_MB", "1"},
                                    {"OVERTONE_WEBGPU_WORKGROUPS", "7"}}) {
    const Variable limit(name, value);
    for (const Form form : {Form::kGram, Form::kData})
      EXPECT_LT(largest_difference(errors(traced(), form, 40), expected), 1e-6) << name;
  }
  EXPECT_TRUE(all_ran_there());
}

TEST_P(WebGpu, BandMathTakesMoreArraysThanThereAreBindings) {
  const Variable binding("OVERTONE_WEBGPU_BINDING_KB", "16");
  std::vector<std::int16_t> values(5001);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<std::int16_t>(i - 77);
  const DeviceArray hosted = DeviceArray::borrow(values.data(), ElementType::kInt16, {5001});
  std::vector<BandOperand> operands;
  std::string sum = "0";
  for (int i = 0; i < 12; ++i) {
    operands.push_back({text("a", i), i % 4 == 0 ? hosted : to_device(context, hosted)});
    sum += text(" + a", i);
  }
  const auto found = band_math(traced(), text(sum, ", a1 < 0, sum(a11)"), operands);
  const DeviceArray sums = to_host(context, found[0].values),
                    signs = to_host(context, found[1].values);
  for (int i = 0; i < 5001; ++i) {
    ASSERT_EQ(static_cast<const int*>(sums.data.get())[i], 12 * values[i]);
    ASSERT_EQ(static_cast<const char*>(signs.data.get())[i], i < 77);
  }
  EXPECT_EQ(*static_cast<const Index*>(found[2].values.data.get()), 5001 * (2500 - 77));
  EXPECT_TRUE(all_ran_there());
}

TEST_P(WebGpu, FitsKeepTheirAccuracyAtAnyScale) {
  const MatrixView x = tecator().x.view().column_range(0, 30);
  const auto curve = [&](const Context& where, double factor) {
    Matrix spectra(x), fat(tecator_fat());
    for (Index i = 0; i < spectra.size(); ++i) spectra.data()[i] *= factor;
    for (Index i = 0; i < fat.size(); ++i) fat.data()[i] /= factor;
    Matrix rmse = PlsBatch(where, {.x = spectra,
                                   .y = fat,
                                   .plan = FoldPlan::from_ids(interleaved(x.rows, 2)),
                                   .components = 8})
                      .rmse(1, [](Index, Variant& variant) { variant.use_columns(0, 30); });
    for (Index i = 0; i < rmse.size(); ++i) rmse.data()[i] *= factor;
    return rmse;
  };
  for (const double factor : {1e-50, 1e45})
    EXPECT_LT(largest_difference(curve(traced(), factor), curve(kPlain, 1)), 1e-6);
  EXPECT_TRUE(all_ran_there());
}

TEST_P(WebGpu, PairsFitOnlyInTheDataForm) {
  errors(traced(), Form::kGram, 1);
  const char* form = open_gpu(context.device).whole_float64 ? "gram form" : "data form";
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, form, recorder.calls.at(0).detail);
}

TEST_P(WebGpu, WhatItLacksRunsOnTheCpuAndTheTraceSaysSo) {
  const Matrix a = random_matrix(9, 5, 1);
  EXPECT_EQ(svd(traced(), a).values, svd({.device = Device::kCpu}, a).values);
  const DeviceArray handle =
      to_device(context, DeviceArray::borrow(a.data(), ElementType::kFloat64, {45}));
  EXPECT_EQ(band_math(traced(), "sin(a)", std::vector<BandOperand>{{"a", handle}})[0].values.device,
            context.device);
  std::erase_if(recorder.calls, [](const KernelCall& call) { return call.kernel == "copy"; });
  ASSERT_EQ(recorder.calls.size(), 2U);
  EXPECT_EQ(recorder.calls[0].device, "cpu");
  EXPECT_EQ(recorder.calls[0].reason, "device 'webgpu' lacks factorisations");
  EXPECT_EQ(recorder.calls[1].reason,
            "device 'webgpu' lacks trigonometric and hyperbolic functions");
  EXPECT_TRUE(recorder.warnings.empty());
}

TEST_P(WebGpu, SubnormalFloat32GoesToTheCpu) {
  const std::vector<float> values{1, 1e-20F, 3e-38F, 1e-41F};
  for (const auto& [expression, count] : {std::pair{"a * a", 2},
                                          {"a / 4", 3},
                                          {"a - 2.5e-38", 3},
                                          {"exp(a - 95)", 1},
                                          {"log(a)", 4},
                                          {"float32(float64(a) / 4)", 3}}) {
    if (has_pairs(context.device) && expression[0] == 'f') continue;
    band_math(traced(), expression,
              std::vector<BandOperand>{
                  {"a", DeviceArray::borrow(values.data(), ElementType::kFloat32, {count})}});
    EXPECT_EQ(recorder.calls.back().reason, "device 'webgpu' lacks subnormal float32")
        << expression;
  }
}

TEST_P(WebGpu, AFailedAllocationIsAnErrorAndLeavesItUsable) {
  const Matrix a = random_matrix(400, 400, 1);
  {
    const Variable memory("OVERTONE_WEBGPU_MEMORY_MB", "1");
    EXPECT_THROW(product(context, a, a), DeviceError);
  }
  EXPECT_LT(largest_difference(errors(context, Form::kData), errors(kPlain, Form::kAuto)), 1e-6);
  Vector host(4);
  EXPECT_THROW(blas::scal(context, 2, blas::Array::vector(host.data(), 4, 1, context.device)),
               InvalidInput);
}

INSTANTIATE_TEST_SUITE_P(Backends, WebGpu, ::testing::Values(Target{"webgpu", Device::kWebGpu}),
                         target_name);

}  // namespace
}  // namespace overtone::testing
