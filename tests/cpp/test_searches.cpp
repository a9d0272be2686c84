#include "backends.h"
#include "core/statistics.h"
#include "engine/kernel_ridge.h"
#include "engine/linalg.h"
#include "overtone/overtone.h"
#include "spectra.h"
#include "workflow/nested_folds.h"

namespace overtone::testing {
namespace {

const Context kThreads{.device = Device::kCpu, .threads = 3};
const CalibrationOptions kQuick{.folds = 3, .max_components = 8, .preprocess = {"snv", "none"}};

MatrixView spectra() { return tecator().x.view().row_range(0, 100).column_range(20, 40); }
Vector fat() { return column_of(tecator().y.view().row_range(0, 100), 1); }

TEST(KernelRidge, EveryRowAsALandmarkIsTheExactModel) {
  const Matrix squares = squared_distances(kThreads, spectra(), spectra());
  const FoldPlan plan = nested_plan(random_folds(100, {}, 4, 0));
  const std::vector<KernelGrid> grids = {{0.05, {1e-1, 1e-3}}};
  const Vector y = fat();
  const KernelRidgePath exact = exact_kernel_ridge(kThreads, squares, y, plan, grids)[0];
  const KernelRidgePath near =
      landmark_kernel_ridge(kThreads, squares, index_range(0, 100), y, plan, grids)[0];
  for (Index s = 0; s + 1 < plan.size(); ++s)
    EXPECT_LT(largest_difference(exact.predictions[s], near.predictions[s]), 1e-5);
}

TEST(Searches, ANonlinearModelIsStoredAndTransferred) {
  const Vector y = fat();
  const Calibration model = calibrate(kThreads, {spectra(), MatrixView::column(y)}, kQuick);
  EXPECT_LT(model.summary().at("expected_rmse").as<double>(),
            model.summary().at("linear_rmse").as<double>());
  const Vector expected = model.predict(kThreads, spectra());
  EXPECT_EQ(Calibration::restore(model.store()).predict(kThreads, spectra()), expected);

  Matrix other(spectra());
  for (Index i = 0; i < other.size(); ++i) other.data()[i] += 0.01 * static_cast<double>(i % 40);
  const Inputs shared =
      Inputs(other.view().row_range(0, 5)).set("primary", spectra().row_range(0, 5));
  const Vector moved = TransferredCalibration::restore(transfer(kThreads, model, shared).store())
                           .assess(kThreads, other)
                           .value;
  EXPECT_LT(largest_difference(MatrixView::column(moved), MatrixView::column(expected)), 1e-4);
}

TEST(Searches, ClassesAreToldApart) {
  Vector codes = fat();
  for (double& value : codes) value = value > 15 ? 1 : 0;
  Inputs inputs(spectra(), MatrixView::column(codes));
  EXPECT_THROW(classify(kThreads, inputs, kQuick), InvalidInput);
  inputs.classes = {"lean", "rich"};
  const Classification model = Classification::restore(classify(kThreads, inputs, kQuick).store());
  EXPECT_GT(model.summary().at("expected_accuracy").as<double>(), 0.9);
  const ClassAssessment result = model.assess(kThreads, spectra());
  EXPECT_GT(correlation(Vector(result.label.begin(), result.label.end()), codes), 0.75);
}

}  // namespace
}  // namespace overtone::testing
