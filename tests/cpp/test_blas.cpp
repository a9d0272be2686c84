// BLAS on every back end.

#include <sys/mman.h>

#include <cmath>
#include <future>

#include "backends.h"
#include "blas_cases.h"
#include "offload/residency.h"
#include "overtone/c_blas.h"
#include "overtone/error.h"

namespace overtone::testing {
namespace {

using blas::Array;

class Blas : public OnBackend {
 protected:
  bool on_gpu() const { return is_gpu(context.device); }
  bool holds_9_gb() const {
    return on_gpu() && std::min(usable_gpu_bytes(home()) / 2,
                                required_gpu(home()).largest_array_bytes()) > Index{9} << 30;
  }
  Device home() const { return on_gpu() ? context.device : Device::kCpu; }

  /// `sizes` gives m, n and k for a size at an edge.
  template <class Sizes>
  void check_level(int level, const Indices& edges, int draws, Sizes sizes) {
    for (int code = 0; code <= static_cast<int>(BlasRoutine::kSyr2k); ++code) {
      const auto routine = static_cast<BlasRoutine>(code);
      if (level_of(routine) != level || routine == BlasRoutine::kRescale ||
          routine == BlasRoutine::kCscal)
        continue;
      for (const Index edge : edges) {
        for (int draw = 0;
             draw < draws * (on_gpu() && !open_gpu(context.device).software ? 4 : 1) &&
             !HasFailure();
             ++draw) {
          Random random(code, edge, draw);
          const Index size = std::max<Index>(edge + (edge > 2 ? draw / 2 % 3 - 1 : 0), 0);
          const auto [m, n, k] = sizes(random, size);
          const ElementType type = draw % 2 == 0 ? ElementType::kFloat64 : ElementType::kFloat32;
          SCOPED_TRACE(text(signature_of(routine).name, " ", m, " ", n, " ", k, ", draw ", draw));
          check(random, BlasCase(random, routine, type, m, n, k));
        }
      }
    }
  }

  void check(Random& random, const BlasCase& own) const {
    std::array memories{home(), home(), home()};
    if (random.below(3) == 0) {
      for (Device& memory : memories) memory = random.below(2) == 0 ? home() : Device::kCpu;
    }
    Context where = context;
    if (on_gpu() && random.below(10) == 0) where.device = Device::kCpu;
    const BlasKernel kernel = random.below(2) == 0 ? BlasKernel::kOwn : BlasKernel::kFastest;
    const std::string first = own.check(where, memories, kernel);
    if (random.below(4) == 0) {
      EXPECT_TRUE(own.check(where, memories, kernel) == first) << "the bits changed";
    }
  }
};

TEST_P(Blas, Level1MeetsItsBounds) {
  check_level(1, {0, 1, 2, 32, 256, 1024, 2048, 4096}, 6, [](Random& /*random*/, Index size) {
    return std::array<Index, 3>{size, 1, 1};
  });
}

TEST_P(Blas, Level2MeetsItsBounds) {
  const Indices edges = on_gpu() ? Indices{0, 1, 2, 8, 16, 32, 64, 96, 128, 256, 384, 512}
                                 : Indices{0, 1, 2, 8, 32, 64};
  check_level(2, edges, 6, [](Random& random, Index size) {
    const Index other = random.below(size + 70);
    return random.below(3) > 0 ? std::array{size, other, other} : std::array{other, size, size};
  });
}

TEST_P(Blas, Level3MeetsItsBounds) {
  check_level(3, on_gpu() ? Indices{0, 1, 2, 8, 32, 64, 128} : Indices{0, 1, 2, 8, 32}, 6,
              [](Random& random, Index size) {
                std::array<Index, 3> sizes{random.below(24), random.below(24), random.below(24)};
                sizes.at(random.below(3)) = size;
                return sizes;
              });
}

TEST_P(Blas, WorkThatIsSharedOutMeetsItsBounds) {
  if (context.device == Device::kScalar) GTEST_SKIP() << "plain loops share nothing out";
  const auto sizes = [](Random& /*random*/, Index size) {
    return std::array{size, size - 9, size / 2};
  };
  check_level(1, {on_gpu() ? 500'003 : 150'001}, on_gpu() ? 1 : 2, sizes);
  check_level(2, {on_gpu() ? 1301 : 610}, 2, sizes);
  check_level(3, {150}, on_gpu() ? 1 : 2, sizes);
}

TEST_P(Blas, CscalMultipliesComplexNumbers) {
  for (const Index n : {0, 1, 255, 1025, 70'001}) {
    std::vector<std::complex<float>> x(2 * n);
    for (Index i = 0; i < 2 * n; ++i) x[i] = {static_cast<float>(i % 97), -3};
    const auto before = x;
    blas::cscal(context, {0.5, -2}, Array::vector(x.data(), n, 2));
    for (Index i = 0; i < 2 * n; ++i)
      ASSERT_EQ(x[i], i % 2 == 0 ? before[i] * std::complex<float>(0.5, -2) : before[i]);
  }
}

TEST_P(Blas, NormsSurviveTheEndsOfTheRange) {
  for (const double scale : {1e-300, 1e-160, 1e-20, 1.0, 1e35, 1e160, 1e300}) {
    if (has_pairs(context.device) && std::abs(std::log10(scale)) > 38) continue;
    const Vector x(40'000, scale);
    EXPECT_NEAR(blas::nrm2(context, Array::vector(x.data(), 40'000)) / scale, 200, 1e-9);
  }
  for (const float scale : {1e-36F, 1e35F}) {
    const std::vector<float> x(40'000, scale);
    EXPECT_NEAR(blas::nrm2(context, Array::vector(x.data(), 40'000)) / scale, 200, 1e-2);
  }
  const Vector spoilt{1, HUGE_VAL, NAN, 1e-300};
  EXPECT_EQ(blas::nrm2(context, Array::vector(spoilt.data(), 2)), HUGE_VAL);
  EXPECT_TRUE(std::isnan(blas::nrm2(context, Array::vector(spoilt.data(), 4))));
}

TEST_P(Blas, IamaxTakesTheFirstOfEqualsAndNanBeforeAll) {
  Vector x(300'000, 1);
  const Array all = Array::vector(x.data(), std::ssize(x));
  EXPECT_EQ(blas::iamax(context, all), 0);
  x[299'000] = 7;
  x[150'001] = -7;
  EXPECT_EQ(blas::iamax(context, all), 150'001);
  EXPECT_EQ(blas::iamax(context, Array::vector(&x.back(), std::ssize(x), -1)), 999);
  x[5] = HUGE_VAL;
  x[200'000] = x[250'000] = NAN;
  EXPECT_EQ(blas::iamax(context, all), 200'000);
}

TEST_P(Blas, AnInfinityReachesOnlyTheRowsThatUseIt) {
  constexpr Index kOrder = 300;
  const Vector ones(kOrder * kOrder, 1);
  for (const auto layout : {blas::Layout::kRowMajor, blas::Layout::kColumnMajor}) {
    for (const auto routine : {blas::trmv, blas::trsv}) {
      Vector x(kOrder, 1);
      x[200] = HUGE_VAL;
      routine(context, blas::Uplo::kLower, blas::Trans::kNo, blas::Diag::kNonUnit,
              Array::matrix(ones.data(), kOrder, kOrder, layout), Array::vector(x.data(), kOrder));
      for (Index i = 0; i < kOrder; ++i) ASSERT_EQ(std::isfinite(x[i]), i < 200) << i;
    }
  }
}

// On the host, only the pages that are touched take any memory.
TEST_P(Blas, OffsetsPass2To31) {
  const Device place = holds_9_gb() ? home() : Device::kCpu;
  constexpr Index kOrder = 70;
  constexpr Index kPitch = Index{1} << 25;
  constexpr Index kCount = kOrder * kPitch;
  DeviceArray memory;
  if (is_gpu(place)) {
    memory = allocate_array(context, place, ElementType::kFloat32, {kCount});
  } else {
    void* pages = mmap(nullptr, 4 * kCount, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(pages, MAP_FAILED);
    memory.data = {pages, [](void* own) { munmap(own, 4 * kCount); }};
  }
  auto* base = static_cast<float*>(memory.data.get());
  for (int code = 0; code <= static_cast<int>(BlasRoutine::kSyr2k); ++code) {
    const auto routine = static_cast<BlasRoutine>(code);
    if (routine == BlasRoutine::kRescale || routine == BlasRoutine::kCscal) continue;
    std::array<std::vector<float>, 3> values;
    std::array<Array, 3> near, far;
    for (int array = 0; array < 3; ++array) {
      const std::string_view name = signature_of(routine).arrays.at(array);
      if (name.empty()) continue;
      const Index cols = name < "a" ? kOrder : 1;
      Random random(code, array);
      for (Index i = 0; i < kOrder * cols; ++i)
        values.at(array).push_back(
            static_cast<float>(random.uniform() / 16 + (i % (kOrder + 1) == 0 ? 1 : 0)));
      near.at(array) = Array::matrix(values.at(array).data(), kOrder, cols);
      far.at(array) = Array::matrix(base + Index{128} * array, kOrder, cols,
                                    blas::Layout::kRowMajor, kPitch, place);
      blas::copy(context, near.at(array), far.at(array));
    }
    const auto run = [&](const Context& where, const std::array<Array, 3>& own) {
      BlasRequest request{routine, own[0], own[1]};
      if (!reduces(routine)) request.c = own[2];
      return run_blas(where, request).number;
    };
    const double number = run(kPlain, near);
    EXPECT_NEAR(run(context, far), number, 1e-5 * number) << signature_of(routine).name;
    if (reduces(routine)) continue;
    const std::vector<float> expected = values[2];
    blas::copy(context, far[2], near[2]);
    for (std::size_t i = 0; i < expected.size(); ++i)
      ASSERT_NEAR(values[2][i], expected[i], 1e-5) << signature_of(routine).name;
  }
}

TEST_P(Blas, AVectorOnAGpuHasMoreThan2To31Entries) {
  if (!holds_9_gb()) GTEST_SKIP() << "it needs 9 GB on a GPU";
  constexpr Index kCount = (Index{1} << 31) + 1000;
  const DeviceArray memory = allocate_array(context, home(), ElementType::kFloat32, {kCount});
  const Array x = Array::of(memory);
  const std::vector<float> ones(1 << 20, 1);
  blas::copy(context, Array::vector(ones.data(), 1 << 20), x.block(0, 1 << 20, 0, 1));
  for (Index done = 1 << 20; done < kCount; done *= 2) {
    const Index count = std::min(done, kCount - done);
    blas::copy(context, x.block(0, count, 0, 1), x.block(done, count, 0, 1));
  }
  blas::scal(context, -1e6, x.block(kCount - 5, 1, 0, 1));
  blas::scal(context, 2, x);
  EXPECT_EQ(blas::iamax(context, x), kCount - 5);
  EXPECT_NEAR(blas::asum(context, x), 2.0 * (kCount + 1e6 - 1), 1e-6 * kCount);
}

TEST_P(Blas, ThreadsMayCallAtOnce) {
  std::vector<std::future<void>> runs;
  for (const auto routine :
       {BlasRoutine::kTrsv, BlasRoutine::kTrmv, BlasRoutine::kGemm, BlasRoutine::kDot}) {
    runs.push_back(std::async(std::launch::async, [=, this] {
      Random random(static_cast<int>(routine), 0);
      for (int turn = 0; turn < 4; ++turn)
        BlasCase(random, routine, ElementType::kFloat64, 260, 9, 20)
            .check(context, {home(), home(), home()});
    }));
  }
  for (auto& run : runs) run.get();
}

INSTANTIATE_TEST_SUITE_P(Backends, Blas,
                         ::testing::Values(Target{"scalar", Device::kScalar},
                                           Target{"cpu", Device::kCpu},
                                           Target{"cuda", Device::kCuda},
                                           Target{"webgpu", Device::kWebGpu}),
                         target_name);

TEST(BlasOverlap, IsRefusedExactlyWhenVectorsShareAnEntry) {
  Vector memory(400);
  for (int draw = 0; draw < 3000; ++draw) {
    Random random(7, draw);
    const Index n = 1 + random.below(8);
    std::array<Index, 2> starts{}, steps{};
    for (int k = 0; k < 2; ++k) {
      starts.at(k) = 190 + random.below(20);
      steps.at(k) = (1 + random.below(9)) * (random.below(2) == 0 ? 1 : -1);
    }
    bool shared = false;
    for (Index i = 0; i < n * n; ++i)
      shared |= starts[0] + i / n * steps[0] == starts[1] + i % n * steps[1];
    bool refused = false;
    try {
      blas::axpy({}, 2, Array::vector(&memory[starts[0]], n, steps[0]),
                 Array::vector(&memory[starts[1]], n, steps[1]));
    } catch (const InvalidInput& error) {
      refused = std::string_view(error.what()) == "axpy: y overlaps x";
    }
    ASSERT_EQ(refused, shared) << draw;
  }
}

TEST(BlasOverlap, BlocksOfOneMatrixMayBeUsedTogether) {
  Vector memory(100, 1);
  const Array all = Array::matrix(memory.data(), 10, 10);
  const auto update = [&](Index left) {
    blas::gemm({}, blas::Trans::kNo, blas::Trans::kNo, -1, all.block(4, 6, 0, 4),
               all.block(0, 4, 4, 6), 1, all.block(4, 6, left, 6));
  };
  update(4);
  EXPECT_EQ(memory[99], -3);
  EXPECT_THROW(update(3), InvalidInput);
}

TEST(BlasInC, MakesArraysAndNamesWhatIsWrong) {
  overtone_array own{};
  ASSERT_EQ(overtone_array_create(OVERTONE_HOST, OVERTONE_FLOAT64, 3, 1, &own), OVERTONE_OK);
  Vector values{3, 0, -4};
  overtone_array x{values.data(), 3, 1, 1, 1};
  double length = 0;
  EXPECT_EQ(overtone_blas_copy(nullptr, &x, &own), OVERTONE_OK);
  EXPECT_EQ(overtone_blas_nrm2("cpu", &own, &length), OVERTONE_OK);
  EXPECT_EQ(length, 5);
  const auto refuses = [](overtone_status status, const char* words) {
    EXPECT_EQ(status, OVERTONE_INVALID_INPUT);
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, words, overtone_last_error());
  };
  refuses(overtone_blas_nrm2("cpu", &own, nullptr), "result");
  refuses(overtone_blas_axpy("cpu", 1, nullptr, &own), "x");
  refuses(overtone_blas_syr("cpu", 121, 1, &x, &own), "uplo");
  refuses(overtone_blas_syr("cpu", OVERTONE_LOWER, 1, &x, &own), "A must be 3 x 3");
  x.row_stride = 0;
  refuses(overtone_blas_axpy("cpu", 1, &x, &own), "x has a stride of zero");
  x.type = 9;
  refuses(overtone_blas_axpy("cpu", 1, &x, &own), "x has the unknown type");
  overtone_array_free(&own);
  EXPECT_EQ(own.data, nullptr);
}

}  // namespace
}  // namespace overtone::testing
