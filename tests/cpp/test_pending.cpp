// Spectra that stay on a GPU from step to step: on a stand-in everywhere, and on CUDA if it is
// there.

#include <future>

#include "backends.h"
#include "engine/linalg.h"
#include "engine/pending_fit.h"
#include "engine/point_distances.h"
#include "failing_gpu.h"
#include "offload/known_costs.h"
#include "offload/residency.h"
#include "overtone/calibration.h"
#include "overtone/validation.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

constexpr Context kHost{.device = Device::kCpu};

/// Each has a stage for every step, and begins with one so that the rest learn from pending
/// spectra.
constexpr std::array kLines{"snv",
                            "snv(with_mean=False, ddof=0)",
                            "snv(with_std=False)",
                            "lsnv(n_segments=3)",
                            "snv | savgol(11, deriv=1) | snv",
                            "savgol(15, mode='mirror') | crop(start=7, end=80) | gaussian",
                            "resampler(target_axis=[870, 901.5, 950, 1003, 1040])",
                            "detrend(0)",
                            "snv | detrend(3)",
                            "gaussian | msc",
                            "gaussian | emsc(degree=3)",
                            "gaussian | autoscale",
                            "gaussian | pp_baseline | savgol(7, deriv=2)",
                            "gaussian | normalize",
                            "gaussian | normalize(method='range', feature_range=[-1, 2])",
                            "area | area(method='l2')",
                            "snv | area",
                            "snv | area(method='abs_sum')",
                            "snv | area(method='max')",
                            "area(method='trapz')",
                            "from_absorbance(percent=True) | to_absorbance(percent=True)",
                            "from_absorbance | to_absorbance(clip=True, eps=1e-3)",
                            "from_absorbance | kubelka_munk",
                            "from_absorbance | frac_to_pct | kubelka_munk(clip=True, eps=0.05)",
                            "gaussian | log(base=10, offset=0.5)",
                            "snv | log(min_value=0.1)"};

double relative_difference(MatrixView found, MatrixView expected) {
  return largest_difference(found, expected) /
         largest_difference(expected, Matrix(expected.rows, expected.cols));
}

/// Tecator's spectra, stretched or repeated to this shape, with a little noise.
Matrix spectra_of_shape(Index rows, Index cols) {
  const Matrix& real = tecator().x;
  Matrix x = random_matrix(rows, cols, 3);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) x[i][j] = real[i % 200][j * 100 / cols] + 1e-3 * x[i][j];
  }
  return x;
}

Matrix responses_for(Index rows) {
  Matrix y(rows, 1);
  for (Index i = 0; i < rows; ++i) y[i][0] = tecator_fat()[i % 200][0];
  return y;
}

/// Steps and then PLS, with the spectra pending throughout.
struct Chain {
  Chain(const Context& context, const char* line, const Inputs& inputs)
      : steps(Pipeline::parse(line)), x(std::make_shared<HeldSpectra>(inputs.X())) {
    Origins origins = originals(index_range(0, inputs.X().rows));
    training.emplace(fit_pending(context, steps, inputs, x, origins));
  }

  Matrix fit_and_predict(const Context& context, const Record& parameters = {{"n_components", 4}}) {
    const auto model = create("pls", parameters);
    model->fit(context, x.offered_to(context, *model, "fit", training->view()));
    return model->apply("predict", context, x.offered_to(context, *model, "predict", {}))
        .take_matrix();
  }

  Pipeline steps;
  PendingSpectra x;
  std::optional<OwnedInputs> training;
};

/// One step at a time on the CPU.
Matrix stepwise(const char* line, const Inputs& inputs) {
  return Pipeline::parse(line)
      .fit_transform(kHost, OwnedInputs::borrowing_spectra(inputs))
      .take("X");
}

Matrix stepwise_prediction(const char* line, Inputs inputs) {
  const Matrix x = stepwise(line, inputs);
  inputs.set("X", x);
  return create("pls", {{"n_components", 4}})
      ->fit_and_apply("predict", kHost, inputs)
      .take_matrix();
}

template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "";
}

class Pending : public OnBackend {
 protected:
  void SetUp() override {
    if (std::string_view(GetParam().name) == "stand_in") {
      card.emplace(PluginReport{.backend = &gpu, .peak_rate = 1e12, .memory_bytes = Index{1} << 30},
                   MachineCosts{.measured = true, .threads = kMaxThreads});
    }
    OnBackend::SetUp();
    context.observer = &recorder;
  }

  /// Bytes to the GPU, and back.
  std::pair<Index, Index> moved() const {
    std::pair<Index, Index> sum(gpu.sent, gpu.returned);
    for (const KernelCall& call : recorder.calls) {
      sum.first += call.traffic.bytes_to_device;
      sum.second += call.traffic.bytes_from_device;
    }
    return sum;
  }
  bool all_ran_there() const {
    const auto there = std::ranges::count(recorder.calls, "cuda", &KernelCall::device);
    return there > 0 && there == std::ssize(recorder.calls);
  }

  FailingGpu gpu;
  std::optional<PretendedGpu> card;
  Recorder recorder;
};

TEST_P(Pending, EveryStageGivesWhatItsStepDoes) {
  Inputs inputs(tecator().x);
  inputs.set("wavelengths", tecator().wavelengths);
  for (const char* line : kLines) {
    recorder.calls.clear();
    Chain chain(context, line, inputs);
    EXPECT_EQ(chain.x.step_count(), chain.steps.size()) << line;
    EXPECT_LT(relative_difference(chain.x.on_host(context), stepwise(line, inputs)), 1e-11) << line;
    EXPECT_TRUE(all_ran_there()) << line;
  }
}

TEST_P(Pending, AnyWidthAndAnyCount) {
  const char* line = "snv | savgol(5, deriv=1) | emsc | autoscale(ddof=0) | area(method='max')";
  for (const auto& [rows, cols] :
       {std::pair(3, 7), {40000, 9}, {33, 257}, {70, 1537}, {9, 3008}, {600, 3009}}) {
    const Matrix x = spectra_of_shape(rows, cols);
    const Chain chain(context, line, Inputs(x));
    EXPECT_LT(relative_difference(chain.x.on_host(context), stepwise(line, Inputs(x))), 1e-9)
        << cols;
  }
  EXPECT_TRUE(all_ran_there());
}

TEST_P(Pending, FlatSpectraAndConstantChannelsAreTreatedAsOnTheCpu) {
  Matrix x = spectra_of_shape(40, 30);
  std::fill_n(x[3], 30, 0.1);
  std::fill_n(x[4], 30, 0.0);
  Matrix constant = spectra_of_shape(40, 30);
  for (Index i = 0; i < 40; ++i) {
    constant[i][5] = 0.1;
    constant[i][6] = i % 2 == 0 ? 0.1F : std::nextafter(0.1F, 1.0F);
  }
  const auto check = [&](const char* line, const Matrix& values) {
    const Chain chain(context, line, Inputs(values));
    EXPECT_LT(relative_difference(chain.x.on_host(context), stepwise(line, Inputs(values))), 1e-11)
        << line;
  };
  for (const char* line : {"snv", "snv(with_mean=False)", "lsnv(3)", "area", "crop | msc"})
    check(line, x);
  for (const char* line : {"crop | autoscale", "crop | simple_scale"}) check(line, constant);
  EXPECT_TRUE(all_ran_there());
}

TEST_P(Pending, SpectraGoOnceAndOnlyResultsComeBack) {
  const Matrix x = spectra_of_shape(4000, 101);
  const Matrix y = responses_for(4000);
  const char* line = "snv | savgol(11, deriv=1) | msc | autoscale | crop(start=3)";
  const Matrix found = Chain(context, line, {x, y}).fit_and_predict(context);
  EXPECT_LT(relative_difference(found, stepwise_prediction(line, {x, y})), 1e-9);
  EXPECT_TRUE(all_ran_there());
  EXPECT_GE(moved().first, 8 * x.size());
  EXPECT_LT(moved().first, 9 * x.size());
  EXPECT_LT(moved().second, x.size());
}

TEST_P(Pending, AStepWithNoStageGetsItsSpectraOnTheHost) {
  const Inputs inputs(tecator().x, tecator_fat());
  for (const char* line : {"snv | rnv | savgol(9)", "snv | msc(reference='median')", "snv | osc"}) {
    const Matrix found = Chain(context, line, inputs).fit_and_predict(context);
    EXPECT_LT(relative_difference(found, stepwise_prediction(line, inputs)), 1e-9) << line;
  }
}

TEST_P(Pending, WeightsCountWhereverTheZerosLie) {
  const Matrix x = spectra_of_shape(256, 40);
  const Matrix y = responses_for(256);
  for (const Index period : {2, 3}) {
    Vector weights;
    for (Index i = 0; i < 256; ++i) weights.push_back(static_cast<double>(i % period));
    const Inputs inputs = Inputs(x, y).set("sample_weight", weights);
    const Matrix found = Chain(context, "snv | detrend", inputs).fit_and_predict(context);
    EXPECT_LT(relative_difference(found, stepwise_prediction("snv | detrend", inputs)), 1e-9);
  }
}

TEST_P(Pending, ErrorsAreThoseOfTheSteps) {
  const Matrix y = responses_for(300);
  for (const double odd : {double{NAN}, 1e60, -1.0}) {
    // The first is among the rows that set the origin, and the second is not.
    for (const Index row : {297, 298}) {
      Matrix x = spectra_of_shape(300, 40);
      x[row][7] = odd;
      for (const char* line : {"to_absorbance | snv", "to_absorbance | autoscale"}) {
        const std::string expected = refusal_of([&] { stepwise(line, {x, y}); });
        EXPECT_NE(expected.find(text("sample ", row, ", column 7")), std::string::npos);
        EXPECT_EQ(refusal_of([&] {
                    Chain(context, line, {x, y}).fit_and_predict(context);
                  }),
                  expected);
      }
    }
  }
  Matrix x = spectra_of_shape(300, 40);
  x[298][7] = 1e49;
  for (const Context& on : {context, kHost}) {
    EXPECT_TRUE(refusal_of([&] {
                  Chain(on, "crop | frac_to_pct", {x, y}).fit_and_predict(on);
                }).starts_with("pls: X, after the steps, has 1e+51"));
  }
}

TEST_P(Pending, EveryFitRefusesAMissingValueInResidentSpectra) {
  Matrix x = spectra_of_shape(300, 40);
  x[298][7] = NAN;
  const Matrix y = responses_for(300);
  const Vector weights(300, 1.0);
  const DeviceArray resident = to_device(context, array_of(x));
  const auto check = [&](const std::string& name, const Record& parameters) {
    const auto step = create(name, parameters);
    if (step->info().kind == Kind::kClassifier) return;
    const PendingSpectra pending(std::make_shared<HeldSpectra>(resident));
    const Inputs others = Inputs(x, y).set("sample_weight", weights);
    const std::string message =
        refusal_of([&] { step->fit(context, pending.offered_to(context, *step, "fit", others)); });
    EXPECT_NE(message.find("sample 298, column 7"), std::string::npos) << name << ": " << message;
  };
  for (const std::string& name : methods()) {
    const MethodInfo& info = method_info(name);
    if (std::ranges::count(info.takes_pending, "fit") > 0) check(name, info.example);
  }
  check("pp_msc", {{"reference", Vector(x[0], x[1])}});
}

TEST_P(Pending, AWarningIsGivenOnceAndTheModelStaysOnTheGpu) {
  const Inputs inputs(tecator().x, tecator_fat());
  const Matrix found = Chain(context, "kubelka_munk | snv", inputs).fit_and_predict(context);
  EXPECT_LT(relative_difference(found, stepwise_prediction("kubelka_munk | snv", inputs)), 1e-9);
  ASSERT_EQ(recorder.warnings.size(), 1U);
  EXPECT_NE(recorder.warnings[0].find("reflectance above 1"), std::string::npos);
  EXPECT_TRUE(all_ran_there());
}

TEST_P(Pending, SpectraLargerThanTheMemoryPassThrough) {
  const Matrix x = spectra_of_shape(9000, 120);
  const Matrix y = responses_for(9000);
  const char* line = "snv | autoscale | savgol(9)";
  const Variable limit("OVERTONE_CUDA_MEMORY_MB", "8");
  gpu.full = true;
  Chain chain(context, line, {x, y});
  EXPECT_LT(relative_difference(chain.fit_and_predict(context), stepwise_prediction(line, {x, y})),
            1e-9);
  EXPECT_LT(relative_difference(chain.x.on_host(context), stepwise(line, Inputs(x))), 1e-10);
  EXPECT_TRUE(all_ran_there());
  EXPECT_FALSE(chain.x.spectra().is_on_gpu());
}

TEST_P(Pending, ThreadsShareResidentSpectra) {
  const Matrix x = spectra_of_shape(500, 64);
  const auto held = std::make_shared<HeldSpectra>(to_device(context, array_of(x)));
  Pipeline steps = Pipeline::parse("snv | rnv");
  steps.fit_transform(kHost, OwnedInputs::borrowing_spectra(Inputs(x)));
  const auto work = [&](Index count) {
    PendingSpectra own(held);
    for (Index i = 0; i < count; ++i) own.add(context, *steps.steps()[i]);
    const DeviceArray result = to_host(context, own.to_gpu(context));
    return relative_difference({static_cast<const double*>(result.data.get()), 500, 64},
                               steps.part(0, count).transform(kHost, x));
  };
  std::vector<std::future<double>> running;
  for (const Index count : {0, 1, 2, 2})
    running.push_back(std::async(std::launch::async, work, count));
  for (auto& difference : running) EXPECT_LT(difference.get(), 1e-11);
  EXPECT_FALSE(held->is_on_host());
}

TEST_P(Pending, DistancesAreFromThePreparedRows) {
  const Matrix x = spectra_of_shape(4200, 37);
  const Matrix prepared = stepwise("snv | gaussian", Inputs(x));
  const MatrixView points = prepared.view().row_range(9, 70);
  for (const Context& on : {context, kHost}) {
    Matrix found;
    write_distances(on, Chain(on, "snv | gaussian", Inputs(x)).x, points, found);
    EXPECT_LT(relative_difference(found, squared_distances(kPlain, prepared, points)), 1e-11);
  }
  EXPECT_TRUE(all_ran_there());
}

TEST_P(Pending, ASearchSendsItsSpectraOnce) {
  const Matrix x = spectra_of_shape(900, 400);
  const Matrix y = responses_for(900);
  const CalibrationOptions options{.folds = 3, .max_components = 5, .linear_only = true};
  const Calibration found = calibrate(context, {x, y}, options);
  EXPECT_LT(
      largest_difference(MatrixView::column(found.predict(kHost, x)),
                         MatrixView::column(calibrate(kHost, {x, y}, options).predict(kHost, x))),
      1e-6);
  // There are 14 ways to prepare them, each of which also sends y and its folds.
  EXPECT_LT(moved().first, x.size() * 8 * 2);
}

TEST_P(Pending, CrossValidationAgrees) {
  const Inputs inputs(tecator().x, tecator_fat());
  const Indices folds = interleaved(inputs.X().rows, 5);
  const Pipeline steps = Pipeline::parse("snv | savgol(11, deriv=2)");
  const Matrix x = stepwise("snv | savgol(11, deriv=2)", inputs);
  EXPECT_LT(relative_difference(cross_validate(context, inputs, folds, 8, steps).rmse,
                                cross_validate(kHost, {x, inputs.y()}, folds, 8, {}).rmse),
            1e-8);
  EXPECT_NE(recorder.calls.at(0).detail.find("after 2 step(s)"), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(Backends, Pending,
                         ::testing::Values(Target{"stand_in", Device::kCuda},
                                           Target{"cuda", Device::kCuda}),
                         target_name);

TEST(PendingOnAuto, AFailureAtAnyPointFinishesOnTheCpu) {
  const Inputs inputs(tecator().x, tecator_fat());
  const Matrix expected = stepwise_prediction("snv | msc", inputs);
  FailingGpu gpu;
  const PretendedGpu card({.backend = &gpu, .peak_rate = 1e12, .memory_bytes = Index{1} << 30},
                          instant_gpu());
  for (int calls = 0; calls <= 5; ++calls) {
    Recorder recorder;
    const Context context{.threads = 2, .observer = &recorder};
    gpu.calls_left = calls;
    const Matrix found = Chain(context, "snv | msc", inputs).fit_and_predict(context);
    EXPECT_LT(relative_difference(found, expected), 1e-9) << calls;
    EXPECT_EQ(recorder.warnings.empty(), calls == 5) << calls;
    EXPECT_EQ(std::ranges::count(recorder.calls, "steps", &KernelCall::kernel), 0) << calls;
  }
}

TEST(PendingOnAuto, OnlyResidentSpectraAreTransformedOnAGpu) {
  FailingGpu gpu;
  const PretendedGpu card({.backend = &gpu, .memory_bytes = Index{1} << 30}, instant_gpu());
  Chain chain({}, "snv | detrend", Inputs(tecator().x));
  PendingSpectra resident(std::make_shared<HeldSpectra>(to_device({}, array_of(tecator().x))));
  for (const auto& step : chain.steps.steps()) resident.add({}, *step);
  const int before = gpu.calls_left;
  EXPECT_EQ(largest_difference(chain.x.on_host({}), stepwise("snv | detrend", Inputs(tecator().x))),
            0);
  EXPECT_EQ(gpu.calls_left, before);
  resident.on_host({});
  EXPECT_EQ(gpu.calls_left, before - 1);
}

}  // namespace
}  // namespace overtone::testing
