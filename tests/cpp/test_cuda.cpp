// What only the GPU can get wrong: its other kernels for large or few fits, its memory, and its use
// from several threads. The suites that run on every back end cover the rest.

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <future>

#include "backends.h"
#include "core/mirrors.h"
#include "core/random.h"
#include "engine/linalg.h"
#include "engine/pls_batch.h"
#include "methods/shared/max_min.h"
#include "overtone/error.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

constexpr Context kCpu{.device = Device::kCpu};
constexpr double kAgreement = 1e-8;

struct MemoryLimit : Variable {
  explicit MemoryLimit(const char* megabytes) : Variable("OVERTONE_CUDA_MEMORY_MB", megabytes) {}
};

/// Variant i keeps about half of the columns, and some variants leave out the first split.
PlsBatch::Describe halves(const PlsProblem& problem, Index first = 0) {
  return [&problem, first](Index i, Variant& variant) {
    Random random(1, first + i);
    for (int j = 0; j < problem.x.cols; ++j) {
      if (random.uniform() < 0.5) variant.columns.push_back(j);
    }
    variant.first_split = (first + i) % 3 == 2 ? 1 : 0;
  };
}

/// For each variant: its errors per row, its predictions, and the coefficients of its last model.
std::vector<Matrix> results(const Context& context, const PlsProblem& problem, Index count,
                            Index first = 0) {
  std::vector<Matrix> out(3 * count);
  const auto collect = [&](Index i, Job& job) {
    Matrix errors(MatrixView(job.errors, problem.plan.bin_count(), problem.errors_per_part()));
    for (Index k = 0; k < errors.size(); ++k)
      errors.data()[k] /= static_cast<double>(problem.x.rows);
    out[3 * i] = std::move(errors);
    out[3 * i + 1] = std::move(job.predictions);
    out[3 * i + 2] = job.fits.back().coefficients(problem.components);
  };
  PlsBatch(context, problem).run(count, {true, true, true}, halves(problem, first), collect);
  return out;
}

double difference(std::span<const Matrix> a, std::span<const Matrix> b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    largest = std::max(largest, largest_difference(a[i], b[i]));
  }
  return largest;
}

class Gpu : public OnBackend {
 protected:
  PlsProblem problem(Index rows, Index cols, Index components, Index folds = 3) {
    x = random_matrix(rows, cols, 1);
    y = random_matrix(rows, 2, 2);
    return {.x = x,
            .y = y,
            .plan = FoldPlan::from_ids(interleaved(rows, folds)),
            .components = components,
            .form = GetParam().form};
  }

  void expect_as_cpu(const PlsProblem& posed, Index count) const {
    EXPECT_LT(difference(results(context, posed, count), results(kCpu, posed, count)), kAgreement);
  }

  Matrix x;
  Matrix y;
};

TEST(Plugin, LoadsOrSaysWhyNot) {
  const PluginReport& report = open_gpu(Device::kCuda);
  EXPECT_FALSE(report.description.empty());
  EXPECT_EQ(report.description.find("did not load"), std::string::npos) << report.description;
  EXPECT_EQ(report.backend != nullptr, report.peak_rate > 0 && report.memory_bytes > 0);
}

TEST_P(Gpu, FewWideFitsWithEveryOption) {
  PlsProblem posed = problem(150, 3301, 7);
  expect_as_cpu(posed, 3);
  posed.responses = 2;
  posed.simpls = posed.autoscale_x = posed.autoscale_y = true;
  expect_as_cpu(posed, 1);
}

TEST_P(Gpu, ManyFitsWithManyComponents) {
  PlsProblem posed = problem(203, 451, 35);
  posed.responses = 2;
  posed.expected_variants = 1000;
  expect_as_cpu(posed, 140);
}

TEST_P(Gpu, OneFitOnWeightedRows) {
  for (const Index cols : {9, 700, 4095, 4100}) {
    PlsProblem posed = problem(301, cols, 4);
    Split split{.train = index_range(3, 290), .test = {300, 0, 0, 17}};
    for (const Index row : split.train) split.weights.push_back(static_cast<double>(row % 4));
    posed.plan = FoldPlan::from_lists(x.rows(), {split});
    expect_as_cpu(posed, 1);
  }
}

TEST_P(Gpu, PairsOfLongWeightedFolds) {
  PlsProblem posed = problem(9001, 70, 5);
  Vector weights;
  for (Index i = 0; i < x.rows(); ++i) weights.push_back(i % 4 == 3 ? 0 : 0.5 * (i % 7));
  posed.sample_weight = weights;
  posed.plan = FoldPlan::from_ids(
      interleaved(x.rows(), 4),
      {{.held_out = {0, 2}, .bins = {2, 0}}, {}, {.held_out = {3, 1}, .bins = {0, 2}}});
  expect_as_cpu(posed, 3);
}

TEST_P(Gpu, SameBitsWhateverTheNeighboursAndMemory) {
  PlsProblem posed = problem(130, 90, 6);
  posed.expected_variants = 200;
  const std::vector<Matrix> all = results(context, posed, 200);
  EXPECT_EQ(difference(results(context, posed, 2, 150), std::span(all).subspan(450)), 0);

  Recorder recorder;
  context.observer = &recorder;
  const MemoryLimit limit("2");
  EXPECT_EQ(difference(results(context, posed, 200), all), 0);
  EXPECT_GT(recorder.calls[0].traffic.launches, 300);
}

TEST_P(Gpu, WorksInTheMemoryThatXLeaves) {
  const PlsProblem posed = problem(400, 600, 4, 20);
  const MemoryLimit limit("3");
  expect_as_cpu(posed, 4);
}

TEST_P(Gpu, XLargerThanTheMemoryPassesThroughInSlabs) {
  Recorder recorder;
  context.observer = &recorder;
  const MemoryLimit limit("2");
  PlsProblem posed = problem(4001, 101, 5);
  Vector weights;
  for (Index i = 0; i < x.rows(); ++i) weights.push_back(i > 700 && i < 1500 ? 0 : 0.5 * (i % 7));
  posed.sample_weight = weights;
  posed.expected_variants = 9;
  expect_as_cpu(posed, 9);
  ASSERT_EQ(recorder.calls.size(), 1U);
  EXPECT_GT(recorder.calls[0].traffic.bytes_to_device, x.size() * 8 * 3);

  posed.expected_variants = 1;
  posed.plan = FoldPlan::from_lists(
      x.rows(), {{.train = index_range(400, 3500), .test = {4000, 0, 1, 3600, 0, 17}}});
  expect_as_cpu(posed, 1);
}

TEST_P(Gpu, SaysWhenNothingFitsAndCarriesOn) {
  const PlsProblem posed = problem(20, 60'000, 3);
  {
    const MemoryLimit limit("1");
    EXPECT_THROW(results(context, posed, 1), DeviceError);
  }
  expect_as_cpu(posed, 1);
  const MemoryLimit limit("lots");
  EXPECT_THROW(results(context, posed, 1), InvalidInput);
}

TEST_P(Gpu, AnUnchangingMatrixTravelsOnce) {
  PlsProblem posed = problem(1000, 201, 3);
  Recorder recorder;
  context.observer = &recorder;
  {
    const Unchanging spectra(context, x);
    expect_as_cpu(posed, 2);
    posed.x = posed.x.column_range(3, 150);
    expect_as_cpu(posed, 2);
  }
  x[5][5] = 7;
  expect_as_cpu(posed, 2);
  ASSERT_EQ(recorder.calls.size(), 3U);
  EXPECT_LT(recorder.calls[1].traffic.bytes_to_device, x.size());
  EXPECT_GT(recorder.calls[2].traffic.bytes_to_device, 8 * posed.x.size());
}

TEST_P(Gpu, NanReachesTheSumsOfSquares) {
  for (const double bad : {NAN, INFINITY}) {
    PlsProblem posed = problem(300, 40, 5);
    posed.plan = FoldPlan::all_rows(300);
    x[299][7] = bad;
    const PlsFit fit = fit_pls(context, posed)[0];
    EXPECT_FALSE(std::isfinite(fit.x_squares[7]));
    EXPECT_TRUE(std::isfinite(fit.x_squares[8]));
  }
}

TEST_P(Gpu, CancellingAtAnyPointLeavesItUsable) {
  struct Countdown final : Observer {
    bool cancelled() override { return --left < 0; }
    std::atomic<int> left = 0;
  };
  const PlsProblem posed = problem(100, 30, 10);
  for (int polls = 0; polls < 45; polls += 3) {
    Countdown countdown;
    countdown.left = polls;
    EXPECT_THROW(results({.device = Device::kCuda, .observer = &countdown}, posed, 5), Cancelled);
  }
  expect_as_cpu(posed, 5);
}

TEST_P(Gpu, ThreadsCallAtOnce) {
  const PlsProblem posed = problem(600, 130, 6);
  const auto work = [&] {
    std::vector<Matrix> out = results(context, posed, 20);
    out.push_back(cholesky(context, product(context, x, x, Transpose::kYes)));
    return out;
  };
  std::vector<std::future<std::vector<Matrix>>> others(6);
  for (auto& other : others) other = std::async(std::launch::async, work);
  const std::vector<Matrix> own = work();
  for (auto& other : others) EXPECT_EQ(difference(other.get(), own), 0);
}

TEST_P(Gpu, TraceCountsTheBytes) {
  Recorder recorder;
  context.observer = &recorder;
  const PlsProblem posed = problem(1000, 200, 3);
  PlsBatch(context, posed).rmse(2, halves(posed));
  const Traffic& moved = recorder.calls[0].traffic;
  EXPECT_GT(moved.bytes_to_device, 8 * x.size());
  EXPECT_LT(moved.bytes_to_device, 9 * x.size());
  EXPECT_GT(moved.upload_seconds, 0);
  EXPECT_GT(moved.bytes_from_device, 0);
  EXPECT_LT(moved.bytes_from_device, 1000);
}

// Overlapping rows make a matrix of 17 GB on the GPU from 9 MB on the host.
TEST_P(Gpu, MoreElementsThanAnIntCanCount) {
  if (open_gpu(Device::kCuda).memory_bytes < Index{36} << 30)
    GTEST_SKIP() << "this needs 36 GB on the GPU";
  constexpr Index kRows = 1'100'000;
  constexpr Index kCols = 2000;
  const Matrix series = random_matrix(kRows + kCols, 1, 3);
  PlsProblem posed = problem(kRows, 1, 2);
  posed.x = {series.data(), kRows, kCols, 1};
  posed.plan = FoldPlan::from_lists(kRows, {{.train = index_range(kRows - 500, kRows - 9),
                                             .test = index_range(kRows - 9, kRows)}});
  for (const Index expected : {1, 3}) {
    posed.expected_variants = expected;
    expect_as_cpu(posed, 1);
  }
}

using GpuDual = Gpu;

TEST_P(GpuDual, TestsAsTheCpuAtEitherLength) {
  for (const Index rows : {23, 80, 81, 128}) {
    PlsProblem posed = problem(rows, 403, rows / 6, rows == 128 ? 1 + rows / 10 : 3);
    Vector weights;
    for (Index i = 0; i < rows; ++i) weights.push_back(i % 8 == 3 ? 0 : 0.5 + (i % 7));
    posed.sample_weight = weights;
    const auto tested = [&](const Context& on) {
      constexpr Index kCount = 30;
      std::vector<Matrix> out(2 * kCount);
      const auto collect = [&](Index i, Job& job) {
        out[2 * i] = Matrix(MatrixView(job.errors, posed.plan.bin_count(), posed.curve_length()));
        out[2 * i + 1] = std::move(job.predictions);
      };
      PlsBatch(on, posed).run(kCount, {true, true}, halves(posed), collect);
      return out;
    };
    Recorder recorder;
    context.observer = &recorder;
    EXPECT_LT(difference(tested(context), tested(kPlain)), kAgreement) << rows;
    ASSERT_EQ(recorder.calls.size(), 1U);
    EXPECT_EQ(recorder.calls[0].device, "cuda");
    EXPECT_NE(recorder.calls[0].detail.find("dual form"), std::string::npos);
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, GpuDual,
                         ::testing::Values(Target{"cuda", Device::kCuda, InstructionSet::kBest,
                                                  Form::kDual}),
                         target_name);

using GpuPoints = OnBackend;

TEST_P(GpuPoints, ProductsAndDistancesLargerThanTheMemory) {
  const Matrix a = random_matrix(701, 533, 1);
  const Matrix b = random_matrix(290, 533, 2);
  const auto work = [&](const Context& on) {
    return std::vector{product(on, a, b, Transpose::kNo, Transpose::kYes),
                       product(on, a, a, Transpose::kYes), cross_products(on, a, Transpose::kYes),
                       cross_products(on, b, Transpose::kNo), squared_distances(on, a, b)};
  };
  const MemoryLimit limit("1");
  EXPECT_LT(difference(work(context), work(kCpu)), kAgreement);
}

TEST_P(GpuPoints, StayOnTheDeviceAndFitInLittleMemory) {
  const Matrix x = random_matrix(5000, 101, 1);
  const auto picks = [&](const Context& on) {
    return select_points(on, x, {.picks = 4000}, [&](HeldPoints& points) {
      points.join(x.view().column_range(3, 2), false);
      const auto [first, second] = points.farthest_pair(index_range(0, 5000)).rows;
      return max_min_order(on, points, {first, second}, 2, 4000);
    });
  };
  const Indices expected = picks(kCpu);
  Recorder recorder;
  context.observer = &recorder;
  EXPECT_EQ(picks(context), expected);
  ASSERT_EQ(recorder.calls.size(), 1U);
  EXPECT_LT(recorder.calls[0].traffic.bytes_to_device, 32 * x.size());
  {
    const MemoryLimit limit("8");
    EXPECT_EQ(picks(context), expected);
  }
  const MemoryLimit limit("2");
  EXPECT_THROW(picks(context), DeviceError);
}

TEST_P(GpuPoints, ListMorePairsThanWereExpected) {
  const Matrix x = random_matrix(300, 5, 1);
  select_points(context, x, {.picks = 300}, [&](HeldPoints& points) {
    const CloseLists close = points.close_pairs(index_range(0, 300), Vector(300, 1e9));
    for (Index i = 0; i < 300; ++i) EXPECT_EQ(close.around(i).size(), 299U);
    return Indices();
  });
}

INSTANTIATE_TEST_SUITE_P(Backends, GpuPoints, ::testing::Values(Target{"cuda", Device::kCuda}),
                         target_name);

INSTANTIATE_TEST_SUITE_P(
    Forms, Gpu,
    ::testing::Values(Target{"cuda", Device::kCuda, InstructionSet::kBest, Form::kGram},
                      Target{"cuda", Device::kCuda, InstructionSet::kBest, Form::kData}),
    target_name);

}  // namespace
}  // namespace overtone::testing
