// Fits of a few columns share the lanes of a core when no model is asked for.

#include "backends.h"
#include "engine/pls_batch.h"
#include "engine/rows.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

constexpr Index kRows = 131;
constexpr Index kChannels = 70;

class NarrowFits : public OnBackend {
 protected:
  PlsProblem problem(Index components = 9) const {
    return {.x = x,
            .y = y,
            .plan = FoldPlan::from_ids(interleaved(kRows, 4)),
            .components = components,
            .form = Form::kGram};
  }

  /// Variant i takes the first i + 1 channels, so the widths cross every boundary of the padding.
  static std::vector<Job> run(const Context& on, const PlsProblem& posed, Index first = 0,
                              Index count = kChannels) {
    std::vector<Job> jobs(count);
    PlsBatch(on, posed).run(
        count, {.predictions = true},
        [&](Index i, Variant& variant) {
          variant.use_columns(0, first + i + 1);
          variant.first_response = (first + i) % posed.y.cols;
        },
        [&](Index i, Job& job) { jobs[i] = std::move(job); });
    return jobs;
  }

  void expect_as_scalar(const PlsProblem& posed) const {
    const Context scalar{.device = Device::kScalar};
    const std::vector<Job> own = run(context, posed);
    const std::vector<Job> expected = run(scalar, posed);
    for (Index i = 0; i < kChannels; ++i) {
      EXPECT_EQ(own[i].components, expected[i].components) << "width " << i + 1;
      EXPECT_LT(largest_difference(own[i].predictions, expected[i].predictions), 1e-8)
          << "width " << i + 1;
    }
    const auto rmse = [&](const Context& on) {
      return PlsBatch(on, posed).rmse(
          kChannels, [](Index i, Variant& variant) { variant.use_columns(0, i + 1); });
    };
    EXPECT_LT(largest_difference(rmse(context), rmse(scalar)), 1e-8);
  }

  Matrix x = random_matrix(kRows, kChannels, 1);
  Matrix y = project({}, x, {}, random_matrix(2, kChannels, 2));
};

TEST_P(NarrowFits, WeightsAndPairsOfFolds) {
  Vector weights;
  for (Index i = 0; i < kRows; ++i) weights.push_back(0.5 * static_cast<double>(i % 5));
  PlsProblem posed = problem();
  posed.sample_weight = weights;
  posed.plan = FoldPlan::from_ids(
      interleaved(kRows, 4),
      {{.held_out = {0, 1}}, {.held_out = {3, 1}}, {.held_out = {2, 0}}, {.held_out = {2}}, {}});
  expect_as_scalar(posed);
}

TEST_P(NarrowFits, LanesStopOnTheirOwn) {
  for (Index i = 0; i < kRows; ++i) {
    x[i][2] = 7;
    x[i][4] = x[i][0] - x[i][1];
    y[i][1] = 3;
  }
  expect_as_scalar(problem());
}

TEST_P(NarrowFits, SameBitsBesideWiderFits) {
  // So many components that X'Y fades in some lanes before others.
  const PlsProblem posed = problem(30);
  const std::vector<Job> all = run(context, posed);
  for (Index i = 0; i < kChannels; i += 3) {
    EXPECT_EQ(largest_difference(run(context, posed, i, 1)[0].predictions, all[i].predictions), 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, NarrowFits, ::testing::ValuesIn(every_instruction_set()),
                         target_name);

}  // namespace
}  // namespace overtone::testing
