// Each part of a fit's description, on every back end and form, against plain NIPALS on data that
// has been put in the described state by hand.

#include <array>
#include <cmath>

#include "backends.h"
#include "core/random.h"
#include "core/statistics.h"
#include "engine/pls_batch.h"
#include "engine/rows.h"
#include "engine/subset_scorer.h"
#include "long_nipals.h"
#include "overtone/error.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

constexpr Index kComponents = 6;
constexpr double kTolerance = 1e-6;

class Batch : public OnBackend {
 protected:
  PlsProblem problem(Index folds = 5) const {
    return {.x = x,
            .y = y,
            .plan = FoldPlan::from_ids(interleaved(x.rows, folds)),
            .components = kComponents,
            .form = GetParam().form};
  }

  /// One variant of all the columns, which `adjust` may change.
  static Job run(
      const Context& on, const PlsProblem& posed,
      const std::function<void(Variant&)>& adjust = [](Variant&) {}) {
    Job kept;
    const auto describe = [&](Index, Variant& variant) {
      variant.use_columns(0, posed.x.cols);
      adjust(variant);
    };
    Recorder recorder;
    Context traced = on;
    if (on.observer == nullptr) traced.observer = &recorder;
    PlsBatch batch(traced, posed);
    batch.run(1, {.predictions = true, .models = true}, describe,
              [&](Index, Job& job) { kept = std::move(job); });
    // The GPU's Dual form makes no models.
    if (on.device == Device::kCuda && posed.form == Form::kDual) {
      batch.run(1, {.predictions = true}, describe,
                [&](Index, Job& job) { kept.predictions = std::move(job.predictions); });
    }
    for (const KernelCall& call : recorder.calls) EXPECT_EQ(call.device, device_name(on.device));
    return kept;
  }

  /// The largest error of the predictions, given what the model should have seen.
  static double error(const Job& job, const FoldPlan& plan, MatrixView seen, MatrixView response) {
    double largest = 0;
    for (Index s = 0, row = 0; s < plan.size(); row += plan.test_count(s++)) {
      const Matrix expected = long_nipals(seen, column_of(response, 0), plan.train_rows(s),
                                          plan.test_rows(s), kComponents);
      largest = std::max(
          largest,
          largest_difference(job.predictions.view().row_range(row, expected.rows()), expected));
    }
    return largest;
  }

  void expect_as_scalar(
      const PlsProblem& posed,
      const std::function<void(Variant&)>& adjust = [](Variant&) {}) const {
    EXPECT_LT(largest_difference(run(context, posed, adjust).predictions,
                                 run({.device = Device::kScalar}, posed, adjust).predictions),
              kTolerance);
  }

  static void random_half(Index i, Variant& variant) {
    Random random(1, i);
    for (int j = 0; j < 61; ++j) {
      if (random.uniform() < 0.5) variant.columns.push_back(j);
    }
  }

  // Awkward sizes, and a stride wider than the rows.
  MatrixView x = tecator().x.view().row_range(0, 103).column_range(7, 61);
  MatrixView y = tecator_fat().row_range(0, 103);
};

TEST_P(Batch, ScatteredColumns) {
  const Job job = run(context, problem(), [](Variant& variant) {
    variant.columns.clear();
    random_half(0, variant);
  });
  const Indices columns(job.variant.columns.begin(), job.variant.columns.end());
  EXPECT_LT(error(job, problem().plan, take_columns(x, columns), y), kTolerance);
}

TEST_P(Batch, LeaveOneOut) {
  EXPECT_LT(error(run(context, problem(x.rows)), problem(x.rows).plan, x, y), kTolerance);
}

TEST_P(Batch, BootstrapRows) {
  std::vector<Split> splits(3);
  Random random(2, 0);
  for (Split& split : splits) {
    for (Index i = 0; i < 80; ++i) split.train.push_back(random.below(x.rows));
    for (Index i = 0; i < 9; ++i) split.test.push_back(random.below(x.rows));
  }
  PlsProblem posed = problem();
  posed.plan = FoldPlan::from_lists(x.rows, splits);
  EXPECT_LT(error(run(context, posed), posed.plan, x, y), kTolerance);
}

TEST_P(Batch, ListsOfMostRows) {
  std::vector<Split> splits(3);
  Random random(2, 0);
  for (Index count = 75; Split & split : splits) {
    split = {.train = random.sample(x.rows, count), .test = random.sample(x.rows, 9)};
    count += 14;
  }
  PlsProblem posed = problem();
  posed.plan = FoldPlan::from_lists(x.rows, splits);
  posed.lists_most_rows = true;
  EXPECT_LT(error(run(context, posed), posed.plan, x, y), kTolerance);
}

TEST_P(Batch, WeightsRepeatRows) {
  Vector weights;
  Indices repeated;
  for (Index i = 0; i < x.rows; ++i) {
    weights.push_back(static_cast<double>(i % 3));
    if (i % 5 != 0) repeated.insert(repeated.end(), i % 3, i);
  }
  PlsProblem posed = problem();
  posed.sample_weight = weights;
  const Matrix expected =
      long_nipals(x, column_of(y, 0), repeated, posed.plan.test_rows(0), kComponents);
  const Job job = run(context, posed);
  EXPECT_LT(largest_difference(job.predictions.view().row_range(0, expected.rows()), expected),
            kTolerance);
}

TEST_P(Batch, TwoFoldsHeldOutIntoTheirOwnBins) {
  PlsProblem posed = problem();
  posed.plan = FoldPlan::from_ids(interleaved(x.rows, 5), {{.held_out = {0, 3}, .bins = {1, 0}},
                                                           {.held_out = {2}, .bins = {1}}});
  const Job job = run(context, posed);
  EXPECT_LT(error(job, posed.plan, x, y), kTolerance);

  Vector expected(2);
  Index row = 0;
  for (const auto& [fold, bin] : {std::pair{0, 1}, {3, 0}, {2, 1}}) {
    for (const Index i : posed.plan.folds()[fold]) {
      expected[bin] += std::pow(job.predictions[row++][kComponents] - y[i][0], 2);
    }
  }
  PlsBatch(context, posed)
      .run(
          1, {.errors = true}, [&](Index, Variant& variant) { variant.use_columns(0, x.cols); },
          [&](Index, const Job& pooled) {
            EXPECT_NEAR(pooled.errors[kComponents], expected[0], 1e-6 * expected[0]);
            EXPECT_NEAR(pooled.errors[2 * kComponents + 1], expected[1], 1e-6 * expected[1]);
          });
}

TEST_P(Batch, ScalingAndOperator) {
  BandOperator view(x.cols);
  view.append(1, 0, std::array{1.0});
  view.append(x.cols - 2, 0, std::array{-1.0, 0.5, 1.0});
  Vector scale;
  Matrix scaled(x);
  for (Index j = 0; j < x.cols; ++j) {
    scale.push_back(1 + 0.01 * static_cast<double>(j));
    for (Index i = 0; i < x.rows; ++i) scaled[i][j] *= scale[j];
  }
  const auto with_scale = [&](Variant& variant) { variant.scale = scale; };
  EXPECT_LT(error(run(context, problem(), with_scale), problem().plan, scaled, y), kTolerance);
  const Job job = run(context, problem(), [&](Variant& variant) {
    with_scale(variant);
    variant.view = &view;
  });
  EXPECT_LT(error(job, problem().plan, apply_rows({}, view, scaled), y), kTolerance);
}

TEST_P(Batch, OneOfManyResponses) {
  PlsProblem posed = problem();
  posed.y = tecator().y.view().row_range(0, x.rows);
  const Job job = run(context, posed, [](Variant& variant) { variant.first_response = 2; });
  EXPECT_LT(error(job, posed.plan, x, posed.y.column_range(2, 1)), kTolerance);
}

TEST_P(Batch, SeveralResponsesAutoscalingAndSimpls) {
  PlsProblem posed = problem();
  posed.y = tecator().y.view().row_range(0, x.rows);
  posed.responses = 3;
  for (int options = 0; options < 4; ++options) {
    posed.autoscale_x = posed.autoscale_y = options % 2 == 1;
    posed.simpls = options >= 2;
    expect_as_scalar(posed);
  }
}

TEST_P(Batch, ThresholdsZeroSmallWeights) {
  for (const Rule rule : {Rule::kSoftThreshold, Rule::kHardThreshold, Rule::kContribution}) {
    const auto sparse = [&](Variant& variant) {
      variant.rule = rule;
      variant.threshold = 0.8;
    };
    expect_as_scalar(problem(), sparse);
    const Job job = run(context, problem(), sparse);
    EXPECT_GT(std::ranges::count(job.fits[0].weights.row(0), 0.0), 0);
  }
}

TEST_P(Batch, ModelsGiveThePredictions) {
  const Job job = run(context, problem());
  const Matrix coefficients = job.fits[0].coefficients(kComponents);
  const Matrix direct = project({}, take_rows(x, problem().plan.test_rows(0)), {}, coefficients,
                                job.fits[0].intercepts(coefficients));
  EXPECT_LT(
      largest_difference(
          direct, job.predictions.view().row_range(0, direct.rows()).column_range(kComponents, 1)),
      1e-8);
  const PlsFit plain = run({.device = Device::kScalar}, problem()).fits[0];
  EXPECT_LT(largest_difference(job.fits[0].weights, plain.weights), kTolerance);
  EXPECT_LT(largest_difference(job.fits[0].loadings, plain.loadings), 1e-5);
}

TEST_P(Batch, StopsAtTheRank) {
  const Matrix mixtures = combine({}, random_matrix(x.rows, 3, 3), x.row_range(0, 3));
  PlsProblem posed = problem();
  posed.x = mixtures;
  const Job job = run(context, posed);
  EXPECT_EQ(job.components, 3);
  const MatrixView curves = job.predictions;
  EXPECT_EQ(largest_difference(curves.column_range(3, 1), curves.column_range(kComponents, 1)), 0);
}

TEST_P(Batch, ChannelConstantWithinOneFoldGetsNoWeight) {
  Matrix changed(x);
  for (Index i = 0; i < x.rows; ++i) changed[i][4] = i % 5 == 0 ? x[i][4] : 0.1;
  PlsProblem posed = problem();
  posed.x = changed;
  posed.autoscale_x = true;
  EXPECT_EQ(run(context, posed).fits[0].x_scale[4], 0);
  expect_as_scalar(posed);
}

TEST_P(Batch, ConstantResponse) {
  const Matrix constant(x.rows, 1, 0.1);
  PlsProblem posed = problem();
  posed.y = constant;
  const Job job = run(context, posed);
  EXPECT_EQ(job.components, 0);
  EXPECT_LT(largest_difference(job.predictions, Matrix(x.rows, kComponents + 1, 0.1)), 1e-16);
}

TEST_P(Batch, ManyRows) {
  const Matrix tall = random_matrix(2300, 75, 4);
  const Matrix response = project({}, tall, {}, random_matrix(1, 75, 5));
  const PlsProblem posed{.x = tall,
                         .y = response,
                         .plan = FoldPlan::from_ids(interleaved(2300, 5)),
                         .components = kComponents,
                         .form = GetParam().form};
  const Job job = run(context, posed);
  EXPECT_LT(error(job, posed.plan, tall, response), kTolerance);
  context.threads = 1;
  EXPECT_EQ(largest_difference(run(context, posed).predictions, job.predictions), 0);
}

TEST_P(Batch, SameBitsWhateverTheThreadsAndNeighbours) {
  const Matrix all = PlsBatch(context, problem()).rmse(70, random_half);
  context.threads = 1;
  const Matrix some = PlsBatch(context, problem()).rmse(3, [](Index i, Variant& variant) {
    random_half(i + 66, variant);
  });
  EXPECT_EQ(largest_difference(some, all.view().row_range(66, 3)), 0);
}

TEST_P(Batch, ColumnsAddedToABaseAndDroppedFromIt) {
  x = tecator().x.view().row_range(0, y.rows);
  const Subset base = differing(column_range(2, 97), {40, 41, 70});
  for (const Subset& change : {Subset{}, {0}, {2}, {99}, {39, 41, 42, 96, 97}}) {
    const Subset columns = differing(base, change);
    const Matrix seen = take_columns(x, Indices(columns.begin(), columns.end()));
    for (const Index folds : {3, change.size() > 1 ? 34 : 2}) {
      const auto near_base = [&](Variant& variant) {
        variant.columns = columns;
        variant.base = &base;
      };
      PlsProblem posed = problem(folds);
      EXPECT_LT(error(run(context, posed, near_base), posed.plan, seen, y), kTolerance);
      posed.autoscale_x = true;
      expect_as_scalar(posed, near_base);
    }
  }
}

TEST_P(Batch, UnionsOfIntervalsAndSetsThatAreNone) {
  PlsProblem posed = problem();
  posed.interval_edges = {0, 9, 20, 33, 47, 61};
  const Subset whole = united(column_range(9, 20), column_range(47, 61));
  for (const Subset& columns : {whole, differing(whole, {12}), differing(whole, {19, 20})}) {
    const Job job = run(context, posed, [&](Variant& variant) { variant.columns = columns; });
    const Matrix seen = take_columns(x, Indices(columns.begin(), columns.end()));
    EXPECT_LT(error(job, posed.plan, seen, y), kTolerance);
  }
}

TEST_P(Batch, ScorerFitsASubsetOnceAndItsShortCutsChangeNothing) {
  FitCounts counts(x.cols);
  SubsetScorer scorer(context, problem(), interleaved(x.rows, 5), counts);
  const std::vector<Subset> sets{column_range(3, 30), column_range(3, 31), column_range(3, 30)};
  const std::vector<Score> plain = scorer.score(sets);
  EXPECT_EQ(scorer.score(sets[0]).rmse, plain[2].rmse);
  EXPECT_EQ(counts.by_width()[26], 5);

  scorer.expect({.within = column_range(2, 40)});
  const std::vector<Subset> additions{sets[0], {30}};
  EXPECT_NEAR(scorer.score_growing(additions)[1].rmse, plain[1].rmse, kTolerance);
  const std::vector<Score> near = scorer.score_neighbours(sets, additions);
  EXPECT_EQ(near[0].components, 0);
  EXPECT_NEAR(near[1].rmse, plain[1].rmse, kTolerance);
  EXPECT_NEAR(near[3].rmse, plain[0].rmse, kTolerance);
}

TEST_P(Batch, RefusesBadDescriptions) {
  EXPECT_THROW(run(context, problem(), [](Variant& v) { v.columns = {3, 2}; }), InvalidInput);
  EXPECT_THROW(run(context, problem(), [](Variant& v) { v.columns = {61}; }), InvalidInput);
  EXPECT_THROW(run(context, problem(), [](Variant& v) { v.columns.clear(); }), InvalidInput);
  EXPECT_THROW(run(context, problem(), [](Variant& v) { v.first_response = 1; }), InvalidInput);
}

TEST_P(Batch, TraceNamesTheDeviceAndForm) {
  Recorder recorder;
  context.observer = &recorder;
  run(context, problem());
  ASSERT_FALSE(recorder.calls.empty());
  const KernelCall& call = recorder.calls.back();
  EXPECT_EQ(call.device, device_name(context.device));
  EXPECT_EQ(call.traffic.launches > 0, is_gpu(context.device));
  const Form form = context.device == Device::kScalar ? Form::kDeflation : GetParam().form;
  EXPECT_NE(call.detail.find(form_name(form)), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(Forms, Batch, ::testing::ValuesIn(every_form()), target_name);

}  // namespace
}  // namespace overtone::testing
