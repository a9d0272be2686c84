// The C interface, against the C++ one.

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <memory>
#include <thread>

#include "overtone/c_api.h"
#include "overtone/overtone.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

using Values = std::unique_ptr<overtone_values, decltype(&overtone_values_free)>;
using Handle = std::unique_ptr<overtone_model, decltype(&overtone_model_free)>;

constexpr Index kMeatRows = 40;
constexpr Index kMeatChannels = 100;

void ok(overtone_status status) { EXPECT_EQ(status, OVERTONE_OK) << overtone_last_error(); }

void expect_refusal(overtone_status status, const char* words,
                    overtone_status expected = OVERTONE_INVALID_INPUT) {
  EXPECT_EQ(status, expected);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, words, overtone_last_error());
}

Values empty_values() {
  overtone_values* values = nullptr;
  ok(overtone_values_create(&values));
  return {values, overtone_values_free};
}

MatrixView meat_spectra() { return tecator().x.view().row_range(0, kMeatRows); }
MatrixView meat_fat() { return tecator_fat().row_range(0, kMeatRows); }

Values meat(bool with_fat) {
  Values inputs = empty_values();
  ok(overtone_set_matrix(inputs.get(), "X", meat_spectra()[0], kMeatRows, kMeatChannels));
  if (with_fat) ok(overtone_set_numbers(inputs.get(), "y", Matrix(meat_fat()).data(), kMeatRows));
  return inputs;
}

Handle created(const char* method, const overtone_values* parameters = nullptr) {
  overtone_model* model = nullptr;
  ok(overtone_create(method, parameters, &model));
  return {model, overtone_model_free};
}

Handle calibrated(const Values& inputs) {
  const Values options = empty_values();
  const char* const line = "snv";
  ok(overtone_set_integer(options.get(), "folds", 3));
  ok(overtone_set_integer(options.get(), "max_components", 4));
  ok(overtone_set_flag(options.get(), "linear_only", 1));
  ok(overtone_set_texts(options.get(), "preprocess", &line, 1));
  overtone_model* model = nullptr;
  ok(overtone_calibrate(inputs.get(), options.get(), &model));
  return {model, overtone_model_free};
}

Matrix applied(const Handle& model, const char* operation, const char* name = "result") {
  overtone_values* raw = nullptr;
  ok(overtone_apply(model.get(), operation, meat(false).get(), &raw));
  const Values results(raw, overtone_values_free);
  const double* numbers = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  ok(overtone_get_numbers(raw, name, &numbers, &rows, &columns));
  return Matrix(MatrixView(numbers, rows, columns));
}

Handle saved_and_loaded(const Handle& model) {
  const auto path = std::filesystem::temp_directory_path() / text("overtone-c-", getpid());
  ok(overtone_save(model.get(), path.c_str()));
  overtone_model* loaded = nullptr;
  ok(overtone_load(path.c_str(), nullptr, &loaded));
  std::filesystem::remove(path);
  return {loaded, overtone_model_free};
}

TEST(CInterface, WarnsOfAMisspeltInput) {
  const Values inputs = meat(true);
  const Handle model = created("pls");
  ok(overtone_fit(model.get(), inputs.get()));
  EXPECT_STREQ(overtone_last_warnings(), "");
  ok(overtone_set_numbers(inputs.get(), "group", Vector(kMeatRows).data(), kMeatRows));
  calibrated(inputs);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "'group' was ignored", overtone_last_warnings());
}

TEST(CInterface, CreatesEveryMethodByName) {
  overtone_values* raw = nullptr;
  ok(overtone_methods(&raw));
  const Values kinds(raw, overtone_values_free);
  Names names;
  while (const char* name = overtone_name_at(raw, std::ssize(names))) {
    EXPECT_NE(created(name), nullptr);
    names.emplace_back(name);
  }
  EXPECT_EQ(names, methods());
}

TEST(CInterface, FitsAppliesAndSavesAMethod) {
  const Values parameters = empty_values();
  ok(overtone_set_integer(parameters.get(), "n_components", 5));
  const Handle model = created("pls", parameters.get());
  ok(overtone_fit(model.get(), meat(true).get()));
  const auto step = create("pls", {{"n_components", Index{5}}});
  step->fit({}, Inputs(meat_spectra(), meat_fat()));
  const Matrix expected = step->apply("predict", {}, Inputs(meat_spectra())).take_matrix();
  EXPECT_EQ(largest_difference(applied(model, "predict"), expected), 0);
  EXPECT_EQ(largest_difference(applied(saved_and_loaded(model), "predict"), expected), 0);
}

TEST(CInterface, CalibratesAndAssessesFromSeveralThreads) {
  const Handle model = saved_and_loaded(calibrated(meat(true)));
  const Assessment expected =
      calibrate({}, Inputs(meat_spectra(), meat_fat()),
                {.folds = 3, .max_components = 4, .preprocess = {"snv"}, .linear_only = true})
          .assess({}, meat_spectra());
  EXPECT_EQ(
      largest_difference(applied(model, "assess", "upper"), MatrixView::column(expected.upper)), 0);
  const auto one_by_one = [&] {
    for (Index i = 0; i < kMeatRows; ++i) {
      double lower = 0;
      int in_domain = -1;
      ok(overtone_assess(model.get(), meat_spectra()[i], 1, kMeatChannels, 0.95, nullptr, &lower,
                         nullptr, &in_domain));
      EXPECT_NEAR(lower, expected.lower[i], 1e-9);
      EXPECT_EQ(in_domain, expected.in_domain[i]);
    }
  };
  const std::jthread other(one_by_one);
  one_by_one();
}

TEST(CInterface, CalibratesClasses) {
  const Values inputs = meat(false);
  const std::array<const char*, 2> names{"lean", "rich"};
  Indices labels;
  for (Index i = 0; i < kMeatRows; ++i) labels.push_back(meat_fat()[i][0] > 12 ? 1 : 0);
  ok(overtone_set_texts(inputs.get(), "classes", names.data(), 2));
  ok(overtone_set_integers(inputs.get(), "y", labels.data(), kMeatRows));
  const Matrix predicted = applied(saved_and_loaded(calibrated(inputs)), "predict");
  Index right = 0;
  for (Index i = 0; i < predicted.rows(); ++i)
    right += static_cast<Index>(predicted[i][0]) == labels[i] ? 1 : 0;
  EXPECT_GT(right, kMeatRows * 8 / 10);
}

TEST(CInterface, RefusesWithAStatusAndAMessage) {
  overtone_model* none = nullptr;
  overtone_values* results = nullptr;
  const Values inputs = meat(false);
  const Handle pls = created("pls");
  expect_refusal(overtone_create("plss", nullptr, &none), "plss");
  expect_refusal(overtone_create(nullptr, nullptr, &none), "NULL");
  expect_refusal(overtone_create("pls", inputs.get(), &none), "X");
  expect_refusal(overtone_load("/absent/a.ovt", nullptr, &none), "a.ovt", OVERTONE_FILE_ERROR);
  expect_refusal(overtone_calibrate(inputs.get(), nullptr, &none), "need y");
  expect_refusal(overtone_fit(pls.get(), inputs.get()), "y");
  expect_refusal(overtone_apply(pls.get(), "predict", inputs.get(), &results), "fit");
  expect_refusal(overtone_apply(pls.get(), "guess", inputs.get(), &results), "predict");
  expect_refusal(overtone_set_matrix(inputs.get(), "X", meat_spectra()[0], -1, 5), "-1 x 5");
  expect_refusal(overtone_set_matrix(inputs.get(), "X", nullptr, 1, 5), "NULL");
  const Handle model = calibrated(meat(true));
  double value = 7;
  const auto assess = [&](const double* x, Index channels, double level) {
    return overtone_assess(model.get(), x, 1, channels, level, &value, nullptr, nullptr, nullptr);
  };
  expect_refusal(assess(meat_spectra()[0], 99, 0.95), "99 channels");
  expect_refusal(assess(meat_spectra()[0], kMeatChannels, 95), "level");
  expect_refusal(assess(Vector(kMeatChannels, NAN).data(), kMeatChannels, 0.95), "sample 0");
  EXPECT_EQ(value, 7);
  EXPECT_EQ(none, nullptr);
  EXPECT_EQ(results, nullptr);
  ok(assess(meat_spectra()[0], kMeatChannels, 0.95));
  EXPECT_STREQ(overtone_last_error(), "");
}

}  // namespace
}  // namespace overtone::testing
