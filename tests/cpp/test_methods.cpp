// Every registered method and the whole workflow, so that the sanitizers see them. The Python tests
// hold their results to oracles.

#include <unistd.h>

#include "backends.h"
#include "overtone/overtone.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

/// Tecator, with whatever inputs the method declares.
class Example {
 public:
  explicit Example(const MethodInfo& info) : inputs(tecator().x, tecator_fat()) {
    inputs.set("wavelengths", tecator().wavelengths)
        .set("primary", tecator().x.view().column_range(0, 50));
    for (const double fat : column_of(tecator_fat(), 0)) classes_.push_back(fat < 15 ? 3 : 8);
    if (info.kind == Kind::kClassifier) inputs.set("y", classes_);
  }
  Inputs inputs;

 private:
  Vector classes_;
};

std::string all_results(const Step& step, const Context& context, const Inputs& inputs) {
  List results{step.store()};
  for (const OperationInfo& operation : step.info().operations) {
    results.push_back(step.apply(operation.name, context, inputs));
  }
  return encode_model(results);
}

/// Every node of a tree.
void collect_nodes(Value& node, std::vector<Value*>& nodes) {
  nodes.push_back(&node);
  auto* record = std::get_if<Record>(&node.content());
  List* children = record != nullptr ? &record->values() : std::get_if<List>(&node.content());
  for (std::size_t i = 0; children != nullptr && i < children->size(); ++i)
    collect_nodes((*children)[i], nodes);
}

/// Calls use(tree) with each node in turn replaced by something else. Returns how many were
/// refused.
template <class Use>
int count_refusals(Value tree, Use use) {
  const List substitutes{Value(),        -1,
                         Index{1} << 40, 0.0,
                         "text",         Vector(),
                         Vector(3, 1.0), Indices{0, 0},
                         Matrix(0, 100), Matrix(2, 100),
                         List(),         Record()};
  int refused = 0;
  std::vector<Value*> nodes;
  collect_nodes(tree, nodes);
  for (Value* node : nodes) {
    // Moving a node out and back leaves its children where they are.
    Value original = std::move(*node);
    for (const Value& substitute : substitutes) {
      *node = substitute;
      try {
        use(tree);
      } catch (const InvalidInput&) {
        ++refused;
      }
    }
    *node = std::move(original);
  }
  return refused;
}

class EveryMethod : public ::testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Step> fitted(const Context& context) const {
    auto step = create(info.name, info.example);
    step->fit(context, example.inputs);
    return step;
  }

  const MethodInfo& info = method_info(GetParam());
  Example example{info};
};

TEST_P(EveryMethod, SameBitsAtAnyThreadCountAndAfterLoading) {
  const Context one{.device = Device::kCpu, .threads = 1};
  const Context many{.device = Device::kCpu, .threads = 4};
  const std::filesystem::path path =
      ::testing::TempDir() + GetParam() + std::to_string(getpid()) + ".ovt";
  save_step(path, *fitted(many));
  const auto loaded = load_step(path);
  std::filesystem::remove(path);
  EXPECT_TRUE(all_results(*loaded, many, example.inputs) ==
              all_results(*fitted(one), one, example.inputs));
}

TEST_P(EveryMethod, AlteredStateIsRefusedOrHarmless) {
  const OwnedInputs few(example.inputs, index_range(0, 12));
  const auto use = [&](const Value& tree) { all_results(*restore_step(tree), {}, few.view()); };
  EXPECT_GT(count_refusals(fitted({})->store(), use), 50);
}

INSTANTIATE_TEST_SUITE_P(Registry, EveryMethod, ::testing::ValuesIn(methods()),
                         [](const auto& name) { return name.param; });

TEST(ModelFile, AlteredCalibrationIsRefusedOrHarmless) {
  const Inputs inputs(tecator().x.view().row_range(0, 20).column_range(0, 12),
                      tecator_fat().row_range(0, 20));
  const auto use = [&](const Value& tree) { Calibration::restore(tree).assess({}, inputs.X()); };
  EXPECT_GT(count_refusals(calibrate({}, inputs).store(), use), 200);
}

using Workflow = OnBackend;

TEST_P(Workflow, CalibrationAgreesWithTheCpu) {
  const MatrixView x = tecator().x.view().column_range(40, 33);
  const Inputs inputs(x.row_range(0, 90), tecator_fat().row_range(0, 90));
  const CalibrationOptions options{.folds = 4, .max_components = 6};
  const Calibration expected = calibrate({.device = Device::kCpu}, inputs, options);
  const Calibration own =
      Calibration::restore(decode_model(encode_model(calibrate(context, inputs, options).store())));
  EXPECT_NEAR(own.summary().at("expected_rmse").as<double>(),
              expected.summary().at("expected_rmse").as<double>(), 1e-5);
  EXPECT_LT(largest_difference(MatrixView::column(own.assess(context, x).upper),
                               MatrixView::column(expected.assess({}, x).upper)),
            1e-4);
}

TEST_P(Workflow, LearnedStepsAreRefittedInEachFold) {
  Pipeline steps;
  steps.add(create("pp_savgol", {{"deriv", 1}})).add(create("pp_msc")).add(create("aug_mixup"));
  const Inputs inputs(tecator().x, tecator().y);
  const Indices folds = interleaved(215, 3);
  EXPECT_LT(largest_difference(
                cross_validate(context, inputs, folds, 5, steps).predictions,
                cross_validate({.device = Device::kScalar}, inputs, folds, 5, steps).predictions),
            1e-6);
}

INSTANTIATE_TEST_SUITE_P(Backends, Workflow, ::testing::ValuesIn(every_backend()), target_name);

}  // namespace
}  // namespace overtone::testing
