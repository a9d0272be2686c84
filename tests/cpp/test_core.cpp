#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/cpu_budget.h"
#include "core/memory_budget.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/statistics.h"
#include "core/units.h"
#include "overtone/error.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

// From numpy.random.Philox(key=[7, 11]).random_raw(5).
TEST(Random, GivesNumPysWords) {
  Random random(7, 11);
  for (const std::uint64_t word : {0x504a32d52e513602UL, 0x28ab66d5048f8dd8UL, 0xc9d6b4bd0ccb97a1UL,
                                   0x23557bbba8447a8eUL, 0x2cfcd8aab96ca6bfUL})
    EXPECT_EQ(random.word(), word);
}

// From scipy.stats.
TEST(Statistics, QuantilesMatchSciPy) {
  EXPECT_NEAR(normal_quantile(0.01), -2.326347874041, 1e-10);
  EXPECT_NEAR(chi_squared_quantile(0.975, 7), 16.012764274629, 1e-10);
  EXPECT_NEAR(f_quantile(0.95, 10, 150), 1.894324594699, 1e-10);
  EXPECT_NEAR(student_quantile(0.995, 3), 5.840909309733, 1e-10);
}

TEST(Statistics, ChanceIsJudgedByTheFTest) {
  const double gain = f_quantile(0.99, 1, 28) / 28;
  EXPECT_TRUE(beats_chance(1, 1 + 1.001 * gain, 30));
  EXPECT_FALSE(beats_chance(1, 1 + 0.999 * gain, 30));
  EXPECT_TRUE(beats_chance(0, 1, 3));
  EXPECT_FALSE(beats_chance(0, 0, 30));
  EXPECT_FALSE(beats_chance(0.96, 1, 1000000));
}

TEST(Statistics, HeldOutLimitIsTheConformalRank) {
  const Vector sorted{1, 2, 3, 4, 5, 6, 7, 8, 9};
  EXPECT_EQ(held_out_limit(sorted, 9, 0.8, 1), 8);
  EXPECT_EQ(held_out_limit(sorted, 9, 0.81, 1), 9);
  EXPECT_EQ(held_out_limit(sorted, 3, 0.7, 1), 9);
  EXPECT_GT(held_out_limit(sorted, 9, 0.99, 1), held_out_limit(sorted, 9, 0.95, 1));
}

TEST(Statistics, ScansOfOneSampleCountAsOne) {
  const Units pairs({0, 0, 1, 1, 2, 2}, "groups");
  EXPECT_DOUBLE_EQ(pairs.independent_count(Vector{1, 1, 5, 5, 3, 3}), 3);
  EXPECT_EQ(pairs.independent_count(Vector{1, 5, 1, 5, 1, 5}), 6);
  // Mean squares of 8 between and 2 within give a correlation of 0.6.
  EXPECT_DOUBLE_EQ(pairs.independent_count(Vector{0, 2, 2, 4, 4, 6}), 6 / 1.6);
}

TEST(Pool, RunsEachTaskOnceFromManyCallers) {
  std::vector<Indices> counts(4, Indices(200, 0));
  std::vector<std::thread> callers;
  callers.reserve(counts.size());
  for (Indices& own : counts) {
    callers.emplace_back([&own] {
      const Context context{.threads = 4};
      for (int round = 0; round < 50; ++round) {
        parallel_for(context, 20, [&](Index i) {
          parallel_for(context, 10, [&](Index j) { ++own[10 * i + j]; });
        });
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  for (const Indices& own : counts) EXPECT_EQ(own, Indices(200, 50));
}

TEST(Pool, RethrowsTheEarliestFailure) {
  try {
    parallel_for({.threads = 4}, 100, [](Index i) { require(i < 40, "task ", i); });
    ADD_FAILURE();
  } catch (const InvalidInput& error) {
    EXPECT_STREQ(error.what(), "task 40");
  }
}

TEST(Pool, StopsWhenCancelled) {
  struct Impatient final : Observer {
    std::atomic<int> polls{0};
    bool cancelled() override { return ++polls > 10; }
  } observer;
  std::atomic<int> done{0};
  EXPECT_THROW(parallel_for({.threads = 4, .observer = &observer}, 1000, [&](Index) { ++done; }),
               Cancelled);
  EXPECT_LE(done, 10);
}

TEST(Budgets, TakeTheTightestLimitOfEitherCgroupVersion) {
  const auto root =
      std::filesystem::path(::testing::TempDir()) / text("overtone-cgroup-", getpid());
  const auto write = [&](const char* name, const char* content) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  };
  write("two", "0::/outer/inner\n");
  write("outer/inner/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root / "two", root), 0);
  write("outer/cpu.max", "300000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root / "two", root), 3);
  write("one", "4:cpu,cpuacct:/job\n");
  write("cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n");
  write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root / "one", root), 1);
  write("outer/inner/memory.max", "max\n");
  EXPECT_EQ(cgroup_memory_limit(root / "two", root), INFINITY);
  write("outer/memory.max", "4000000000\n");
  EXPECT_EQ(cgroup_memory_limit(root / "two", root), 4e9);
  std::filesystem::remove_all(root);
}

TEST(Folds, KeepGroupsWholeAndSizesEven) {
  Indices groups;
  for (Index i = 0; i < 90; ++i) groups.push_back(i % 30);
  const FoldPlan plan = FoldPlan::from_ids(random_folds(90, groups, 5, 1));
  for (Index i = 0; i < 60; ++i) EXPECT_EQ(plan.fold_of_row()[i], plan.fold_of_row()[i + 30]);
  for (const Indices& rows : plan.folds()) EXPECT_EQ(rows.size(), 18);
}

}  // namespace
}  // namespace overtone
