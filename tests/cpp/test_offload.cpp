// The choice of device, and what happens when a GPU fails, with the CPU standing in for one.

#include <fstream>
#include <future>

#include "backends.h"
#include "core/mirrors.h"
#include "engine/kernels.h"
#include "engine/linalg.h"
#include "engine/pls_batch.h"
#include "engine/principal_axes.h"
#include "failing_gpu.h"
#include "offload/cost_cache.h"
#include "offload/known_costs.h"
#include "offload/placement.h"
#include "offload/residency.h"
#include "overtone/band_math.h"
#include "overtone/value.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

constexpr Context kSixteen{.threads = 16};
constexpr Index kGigabyte = Index{1} << 30;

/// A gaming card: float64 at 1/64 of float32.
MachineCosts slow_float64() {
  MachineCosts costs{.measured = true, .gpu_products = 1.2e11, .gpu_bandwidth = 4e11};
  costs.gpu.steps = {1e12, 5e11, 1e12, 4e10};
  return costs;
}

Work pass_of(double count, double steps, int width, bool resident = false) {
  Pass pass{.cpu_tasks = 64, .gpu_chunks = 64, .operations = count * steps};
  pass.cpu_steps.at(width) = pass.gpu_steps.at(width) = pass.operations;
  Work work{.kernel = "band_math", .gpu_traffic = 16 * count};
  (resident ? work.resident_read : work.sent) = 8 * count;
  (resident ? work.resident_written : work.returned) = 8 * count;
  work.pass = pass;
  return work;
}

class Offload : public ::testing::Test {
 protected:
  PretendedGpu pretend(const MachineCosts& costs) {
    return {{.backend = &gpu,
             .description = "a stand-in",
             .peak_rate = 1e12,
             .memory_bytes = kGigabyte,
             .start_seconds = 0.3},
            costs};
  }
  static bool moves(const Work& work, const Context& context = kSixteen) {
    return place(context, work).device == Device::kCuda;
  }

  FailingGpu gpu;
  Recorder recorder;
  Context traced{.threads = 2, .observer = &recorder};
  const Work large_product{"product", 1e11, 1.5e11, 4e8, 2.6e8, 1.3e8};
};

// Otherwise a PCA that was given to the GPU could come back, in parts, to a slower path on the CPU.
TEST_F(Offload, LeadingAxesAreCheaperThanAWholeEigenproblem) {
  traced.device = Device::kCpu;
  for (const Index order : {70, 290}) {
    const Matrix x = random_matrix(2 * order, order, 1);
    recorder.calls.clear();
    principal_axes(traced, x, {}, {.count = 5});
    symmetric_eigen(traced, cross_products(traced, x, Transpose::kYes));
    ASSERT_EQ(recorder.calls.size(), 3U);
    EXPECT_LT(recorder.calls[0].predicted_seconds,
              recorder.calls[1].predicted_seconds + recorder.calls[2].predicted_seconds);
  }
}

TEST_F(Offload, IntensityAndResidenceDecideAndNotSize) {
  const PretendedGpu card = pretend({.measured = true});
  EXPECT_FALSE(moves(pass_of(1e9, 1, 3)));
  EXPECT_TRUE(moves(pass_of(1e7, 256, 3)));
  EXPECT_FALSE(moves(pass_of(1e3, 256, 3)));
  EXPECT_TRUE(moves(pass_of(1e6, 1, 3, true)));
  EXPECT_TRUE(moves(large_product));
}

TEST_F(Offload, SlowFloat64KeepsOnlyFloat64OnTheCpu) {
  const PretendedGpu card = pretend(slow_float64());
  EXPECT_FALSE(moves(large_product));
  EXPECT_FALSE(moves(pass_of(1e7, 256, 3)));
  EXPECT_TRUE(moves(pass_of(1e7, 256, 2)));
  EXPECT_TRUE(moves(large_product, {.threads = 1}));
}

TEST_F(Offload, TheFloorAndTheMemoryKeepWorkOnTheCpu) {
  const PretendedGpu card = pretend({.measured = true});
  EXPECT_TRUE(moves(large_product, {.threads = 16, .gpu_min_work = 1e11}));
  EXPECT_FALSE(moves(large_product, {.threads = 16, .gpu_min_work = 2e11}));
  EXPECT_TRUE(moves(large_product, {.device = Device::kCuda, .gpu_min_work = 2e11}));
  Work huge = large_product;
  huge.held_bytes = 2 * kGigabyte;
  EXPECT_STREQ(place(kSixteen, huge).reason, "too large for the GPU's memory");
}

TEST_F(Offload, AnAbsentGpuIsNamedInTheTraceOrTheError) {
  const PretendedGpu none({.description = "unplugged", .absence = "no GPU: unplugged"},
                          instant_gpu());
  const Matrix a = random_matrix(40, 40, 1);
  product(traced, a, a);
  EXPECT_EQ(recorder.calls.at(0).reason, "no GPU: unplugged");
  EXPECT_FALSE(recorder.calls[0].predicted_gpu_seconds);
  EXPECT_THROW(product({.device = Device::kCuda}, a, a), DeviceError);
}

TEST_F(Offload, WebGpuIsChosenOnlyAsHardwareAndAtFullPrecision) {
  const auto choice = [&](bool software, bool whole_float64, const Work& work) {
    const PretendedGpu card({.backend = &gpu,
                             .description = "a stand-in",
                             .memory_bytes = kGigabyte,
                             .software = software,
                             .whole_float64 = whole_float64,
                             .factorises = false},
                            {.measured = true}, Device::kWebGpu);
    return place(kSixteen, work).device;
  };
  Work narrow = large_product, factorisation = large_product;
  narrow.float32 = factorisation.factorises = true;
  EXPECT_EQ(choice(false, true, large_product), Device::kWebGpu);
  EXPECT_EQ(choice(false, false, narrow), Device::kWebGpu);
  EXPECT_EQ(choice(false, false, large_product), Device::kCpu);
  EXPECT_EQ(choice(true, true, narrow), Device::kCpu);
  EXPECT_EQ(choice(false, true, factorisation), Device::kCpu);
}

TEST_F(Offload, BlasInPlaceIsDoneOnceWhereverTheGpuFails) {
  for (int calls = 0; calls < 4; ++calls) {
    const PretendedGpu card = pretend(instant_gpu());
    gpu.calls_left = calls;
    Vector x(8000, 1), y(8000, 2);
    blas::rot(traced, blas::Array::vector(x.data(), 4000, 2),
              blas::Array::vector(y.data(), 4000, 2), 2, 3);
    EXPECT_EQ(x[7998], 8);
    EXPECT_EQ(y[0], 1);
    EXPECT_EQ(y[1], 2);
  }
  EXPECT_EQ(recorder.calls.front().device, "cpu");
  EXPECT_EQ(recorder.calls.back().device, "cuda");
}

TEST_F(Offload, AFailureAtAnyPointFinishesOnTheCpuAndSaysSo) {
  const Matrix x = random_matrix(60, 30, 1);
  const Matrix y = random_matrix(60, 1, 2);
  const std::vector<BandOperand> bands{
      {"x", DeviceArray::borrow(x.data(), ElementType::kFloat64, {x.size()})}};
  const auto work = [&](const Context& context) {
    PlsBatch batch(
        context, {.x = x, .y = y, .plan = FoldPlan::from_ids(interleaved(60, 3)), .components = 4});
    std::vector<Matrix> out;
    for (const Index first : {0, 9}) {
      out.push_back(batch.rmse(5, [&](Index i, Variant& v) { v.use_columns(first, 20 + i); }));
    }
    out.push_back(product(context, x, x, Transpose::kYes));
    with_kernel_matrix(context, x, {}, {1}, [&](KernelMatrix& k) {
      out.emplace_back(MatrixView::one_row(k.times(column_of(y, 0))));
    });
    const DeviceArray squares = band_math(context, "x * x", bands)[0].values;
    out.emplace_back(MatrixView(static_cast<const double*>(squares.data.get()), 60, 30));
    return out;
  };
  const std::vector<Matrix> expected = work({.device = Device::kCpu});
  const PretendedGpu card = pretend(instant_gpu());
  for (int calls = 0; calls < 5; ++calls) {
    Recorder own;
    gpu.calls_left = calls;
    const std::vector<Matrix> found = work({.threads = 2, .observer = &own});
    for (std::size_t i = 0; i < expected.size(); ++i)
      EXPECT_LT(largest_difference(found.at(i), expected[i]), 1e-10) << calls;
    EXPECT_EQ(std::ranges::count(own.calls, "cuda", &KernelCall::device), calls);
    EXPECT_EQ(own.calls.back().reason, "the GPU failed: it is on fire");
    EXPECT_NE(own.warnings.at(0).find("done on the CPU: it is on fire"), std::string::npos);
    gpu.calls_left = calls;
    EXPECT_THROW(work({.device = Device::kCuda}), DeviceError);
  }
}

TEST_F(Offload, ASearchMovesWhenItsSubsetsHaveGrown) {
  const PretendedGpu card = pretend({.measured = true});
  const Matrix x = random_matrix(600, 300, 1);
  const Matrix y = random_matrix(600, 1, 2);
  PlsBatch batch(traced, {.x = x,
                          .y = y,
                          .plan = FoldPlan::from_ids(interleaved(600, 3)),
                          .components = 4,
                          .expected_variants = 3000,
                          .expected_calls = 100});
  for (const Index width : {2, 2, 300, 2})
    batch.rmse(2, [&](Index, Variant& v) { v.use_columns(0, width); });
  Names devices;
  for (const KernelCall& call : recorder.calls) devices.push_back(call.device);
  EXPECT_EQ(devices, (Names{"cpu", "cpu", "cuda", "cuda"}));
}

TEST_F(Offload, OutputsStayOnTheHostIfTheGpuIsFull) {
  const PretendedGpu card = pretend(instant_gpu());
  const Vector values{1, 2, 3};
  const DeviceArray host = DeviceArray::borrow(values.data(), ElementType::kFloat64, {3});
  const std::vector<BandOperand> bands{{"x", to_device(traced, host)}};
  EXPECT_EQ(band_math(traced, "x + 1", bands)[0].values.device, Device::kCuda);
  gpu.full = true;
  const DeviceArray out = band_math(traced, "x + 1", bands)[0].values;
  EXPECT_EQ(out.device, Device::kCpu);
  EXPECT_EQ(static_cast<const double*>(out.data.get())[2], 4);
  EXPECT_EQ(to_device(traced, host).device, Device::kCpu);
  EXPECT_EQ(recorder.warnings.size(), 2U);
  EXPECT_THROW(to_device({.device = Device::kCuda}, host), DeviceError);
}

TEST_F(Offload, OnlyALivingMirrorIsFreeToSend) {
  const PretendedGpu card = pretend(instant_gpu());
  const Matrix x = random_matrix(9, 4, 1);
  const DeviceArray held =
      to_device({}, DeviceArray::borrow(x.data(), ElementType::kFloat64, {9, 4}));
  DeviceArray mirror = mirror_on_host({}, held);
  const MatrixView part =
      MatrixView(static_cast<const double*>(mirror.data.get()), 9, 4).row_range(2, 3);
  EXPECT_EQ(twin_of(part).get(), static_cast<const double*>(held.data.get()) + 8);
  EXPECT_EQ(bytes_to_send(x), 8 * 36);
  mirror.data.reset();
  EXPECT_EQ(twin_of(part), nullptr);
}

TEST_F(Offload, ATwinLastsAsLongAsAnyPromiseThatItsMatrixWillNotChange) {
  const Matrix x(400, 400);
  const MatrixView top = x.view().row_range(0, 399);
  EXPECT_FALSE(awaits_twin(x));
  {
    const Unchanging outer({}, top);
    EXPECT_FALSE(awaits_twin(x));
    {
      const Unchanging inner({}, top);
      ASSERT_TRUE(awaits_twin(top));
      set_twin(top, gpu.allocate({}, 8 * top.size()));
    }
    EXPECT_FALSE(awaits_twin(top));
    EXPECT_EQ(bytes_to_send(top.column_range(7, 9)), 0);
    EXPECT_EQ(bytes_to_send(x), 8 * x.size());
  }
  EXPECT_EQ(twin_of(top), nullptr);
}

TEST_F(Offload, EachPassOfAnXThatCannotStayIsCounted) {
  const Matrix x = random_matrix(3000, 50, 1);
  const Matrix y = random_matrix(3000, 1, 2);
  MachineCosts costs = instant_gpu();
  costs.gpu.read = {1e12, 1e12};
  for (const Index memory : {kGigabyte, 8 * x.size()}) {
    const PretendedGpu card({.backend = &gpu, .peak_rate = 1e12, .memory_bytes = memory}, costs);
    fit_pls(traced, {.x = x, .y = y, .plan = FoldPlan::all_rows(3000), .components = 9});
  }
  const KernelCall& streamed = recorder.calls.at(1);
  EXPECT_EQ(streamed.device, "cuda");
  EXPECT_NE(streamed.detail.find("gram form"), std::string::npos);
  EXPECT_NEAR(streamed.predicted_seconds / recorder.calls[0].predicted_seconds, 2, 0.01);
}

TEST_F(Offload, TheFirstWorkThatMightGainMeasuresAndReplacesADamagedCache) {
  const std::string folder = ::testing::TempDir() + "overtone-measured";
  setenv("OVERTONE_CACHE", folder.c_str(), 1);
  std::filesystem::create_directories(folder);
  std::ofstream(cost_cache_path(Device::kCuda)) << "rubbish";
  gpu.idle = true;
  const PretendedGpu card = pretend({.threads = 1});
  EXPECT_FALSE(moves(pass_of(100, 1, 3), traced));
  EXPECT_FALSE(known_costs(Device::kCuda).measured);

  auto other = std::async(std::launch::async, [&] { place(traced, large_product); });
  place(traced, large_product);
  other.get();
  EXPECT_TRUE(known_costs(Device::kCuda).measured);
  const MachineCosts cached = read_costs(cost_cache_path(Device::kCuda)).value_or(MachineCosts());
  EXPECT_EQ(cached.gpu_name, "a stand-in");
  EXPECT_EQ(cached.threads, 2);
  unsetenv("OVERTONE_CACHE");
  std::filesystem::remove_all(folder);
}

TEST(CostCache, AnyDamageIsNoticed) {
  const std::filesystem::path path = ::testing::TempDir() + "overtone-costs/costs.txt";
  MachineCosts costs = slow_float64();
  costs.gpu_name = "a card";
  write_costs(path, costs);
  const MachineCosts read = read_costs(path).value_or(MachineCosts());
  EXPECT_EQ(read.gpu_name, "a card");
  EXPECT_EQ(read.gpu.steps, costs.gpu.steps);

  std::string whole;
  std::getline(std::ifstream(path), whole, '\0');
  for (std::size_t i = 0; i < whole.size(); i += 5) {
    std::ofstream(path) << whole.substr(0, i);
    EXPECT_FALSE(read_costs(path)) << "cut at " << i;
    std::ofstream(path) << std::string(whole).replace(i, 1, whole[i] == '7' ? "8" : "7");
    EXPECT_FALSE(read_costs(path)) << "changed at " << i;
  }
  EXPECT_THROW(write_costs(path / "below-a-file", costs), FileError);
  std::filesystem::remove_all(path.parent_path());
}

}  // namespace
}  // namespace overtone::testing
