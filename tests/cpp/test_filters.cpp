#include <cmath>

#include "backends.h"
#include "core/random.h"
#include "core/statistics.h"
#include "engine/ranges.h"
#include "overtone/overtone.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

TEST(Filters, DropMissingValuesBeforeLaterStepsSeeThem) {
  Matrix x(tecator().x.view());
  Matrix y(tecator_fat());
  x[3][40] = NAN;
  x[9][0] = INFINITY;
  y[20][0] = NAN;
  Pipeline steps;
  steps.add(create("filter_quality", {{"max_nan_ratio", 0.0}}))
      .add(create("filter_y_outlier_mad", {{"threshold", 50.0}}))
      .add(create("pp_msc"));
  const OwnedInputs kept = steps.fit_transform({}, {Inputs(x, y), index_range(0, x.rows())});
  EXPECT_EQ(kept.view().X().rows, x.rows() - 3);
  EXPECT_EQ(kept.view().y()[3][0], y[4][0]);
}

TEST(Filters, RangesHoldTheirEndsAndNoNanInEveryInstructionSet) {
  for (const auto set :
       {InstructionSet::kPortable, InstructionSet::kAvx2, InstructionSet::kAvx512}) {
    if (!cpu::has_instruction_set(set)) continue;
    const Context context{.instruction_set = set};
    const Vector cycle{-1, NAN, 2, 2.5, 0, -INFINITY, -1.5};
    Vector values;
    Indices expected;
    for (Index i = 0; i < 40; ++i) {
      values.push_back(cycle[i % 7]);
      expected.push_back(values[i] >= -1 && values[i] <= 2 ? 1 : 0);
      Indices flags(values.size(), 1);
      keep_within(context, values, -1, 2, flags);
      EXPECT_EQ(flags, expected);
      EXPECT_EQ(count_within(context, values, -1, 2), std::ranges::count(expected, 1));
    }
  }
}

TEST(Filters, OrderStatisticPartitionsAboutItsRank) {
  Random random(0, 0);
  for (const Index size : {1, 4, 5, 100, 256, 3000}) {
    for (const Index distinct : {1, 3, 1000000}) {
      Vector values(size);
      for (double& value : values) value = static_cast<double>(random.below(distinct));
      Vector sorted = values;
      std::ranges::sort(sorted);
      for (const Index rank : {Index{0}, size / 3, size / 2, size - 1}) {
        Vector own = values;
        EXPECT_EQ(order_statistic(own, rank), sorted[rank]);
        std::sort(own.begin(), own.begin() + rank);
        std::sort(own.begin() + rank + 1, own.end());
        EXPECT_EQ(own, sorted);
      }
    }
  }
}

}  // namespace
}  // namespace overtone::testing
