// Lines of steps, and calibrations on them, so that the sanitizers see them.

#include "backends.h"
#include "core/random.h"
#include "overtone/overtone.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

TEST(PipelineLine, AnyEditOfOneIsReadOrRefused) {
  const std::string line =
      "crop(ranges=[[900, 950.5], (1e3, 1040)]) | SNV | aom_preprocess(['savgol(5)', \"none\"])";
  const std::string_view marks("|()[],='\" .-1e\0\xC3", 16);
  Random random(0, 0);
  int read = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string edited = line.substr(0, trial % 4 == 0 ? random.below(90) + 1 : line.size());
    edited[random.below(std::ssize(edited))] = marks[random.below(std::ssize(marks))];
    std::string spelled;
    try {
      spelled = Pipeline::parse(edited).line();
    } catch (const InvalidInput&) {
      continue;
    }
    EXPECT_EQ(Pipeline::parse(spelled).line(), spelled);
    ++read;
  }
  EXPECT_GT(read, 50);
}

using GivenSteps = OnBackend;

TEST_P(GivenSteps, CalibrateAsOnTheCpu) {
  const MatrixView x = tecator().x.view().column_range(40, 33);
  const Inputs inputs(x.row_range(0, 60), tecator_fat().row_range(0, 60));
  const CalibrationOptions options{
      .folds = 3,
      .max_components = 4,
      .preprocess = {"crop(3) | snv | derivate", "y_outlier_iqr | path_length | emsc | osc"}};
  const Calibration expected = calibrate({.device = Device::kCpu, .threads = 4}, inputs, options);
  const Calibration own =
      Calibration::restore(decode_model(encode_model(calibrate(context, inputs, options).store())));
  EXPECT_LT(largest_difference(MatrixView::column(own.assess(context, x).upper),
                               MatrixView::column(expected.assess({}, x).upper)),
            1e-3);
}

INSTANTIATE_TEST_SUITE_P(Backends, GivenSteps, ::testing::ValuesIn(every_backend()), target_name);

}  // namespace
}  // namespace overtone::testing
