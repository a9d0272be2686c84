// Every back end and form against long-double NIPALS, on real spectra and narrow intervals of them.

#include <map>

#include "backends.h"
#include "core/statistics.h"
#include "engine/pls_batch.h"
#include "long_nipals.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

constexpr Index kDepth = 20;

/// The whole axis, and three intervals of each of three widths.
std::vector<std::pair<Index, Index>> ranges(Index p) {
  std::vector<std::pair<Index, Index>> out{{0, p}};
  for (const Index width : {20, 25, 50}) {
    for (const Index first : {Index{0}, (p - width) / 2, p - width})
      out.emplace_back(first, first + width);
  }
  return out;
}

class Accuracy : public OnBackend {
 protected:
  void check(const std::string& name, MatrixView x, MatrixView y) {
    const FoldPlan plan = FoldPlan::from_ids(interleaved(x.rows, 4));
    const Vector response = column_of(y, 0);
    const auto spans = ranges(x.cols);
    static std::map<std::string, std::vector<Matrix>> oracles;
    std::vector<Matrix>& expected = oracles[name];
    for (std::size_t i = expected.size(); i < spans.size(); ++i) {
      expected.push_back(
          long_nipals(x.column_range(spans[i].first, spans[i].second - spans[i].first), response,
                      plan.train_rows(0), plan.test_rows(0), kDepth));
    }

    Vector errors(spans.size());
    PlsBatch(context, {.x = x,
                       .y = y,
                       .plan = plan,
                       .components = kDepth,
                       .form = GetParam().form,
                       .expected_variants = std::ssize(spans)})
        .run(
            std::ssize(spans), {.predictions = true},
            [&](Index i, Variant& variant) {
              variant.use_columns(spans[i].first, spans[i].second);
              variant.last_split = 1;
            },
            [&](Index i, const Job& job) {
              errors[i] =
                  largest_difference(job.predictions, expected[i]) / standard_deviation(response);
            });
    const Index worst = argmax(errors);
    RecordProperty(name, ::testing::PrintToString(errors[worst]));
    EXPECT_LT(errors[worst], 1e-7)
        << name << " from channel " << spans[worst].first << " to " << spans[worst].second;
  }

  void check_public(const std::string& file, const std::string& target) {
    const auto set = public_set(file, target);
    if (!set) GTEST_SKIP() << "OVERTONE_DATA is not set";
    check(target, set->x, set->y);
  }
};

TEST_P(Accuracy, Tecator) { check("fat", tecator().x, tecator_fat()); }
TEST_P(Accuracy, Gasoline) { check_public("gasoline.csv", "octane"); }
TEST_P(Accuracy, Corn) { check_public("corn_m5.csv", "protein"); }
TEST_P(Accuracy, Mayonnaise) { check_public("mayonnaise.csv", "oil_type"); }
TEST_P(Accuracy, Soil) { check_public("nirsoil.csv.gz", "Nt"); }
TEST_P(Accuracy, Raman) { check_public("raman_tablets.csv.gz", "active"); }

// A column in other units, or one with a few wild values. Row 0 is held out, and row 1 is not.
TEST_P(Accuracy, BesideAHugeColumn) {
  constexpr Index kRows = 120;
  constexpr Index kComponents = 8;
  const FoldPlan plan = FoldPlan::from_ids(interleaved(kRows, 4));
  const Matrix noise = random_matrix(kRows, 1, 2);
  for (const Index width : {24, 90}) {
    for (const Indices& rows : {Indices{0}, Indices{1, 2, 5}, index_range(0, kRows)}) {
      for (const double factor : {1e4, 1e7, 1e8, 1e9, 1e11}) {
        Matrix x = random_matrix(kRows, width, 1);
        Vector y(kRows);
        for (Index i = 0; i < kRows; ++i) y[i] = x[i][0] + x[i][1] + 0.1 * noise[i][0];
        for (const Index i : rows) x[i][5] *= factor;
        const Matrix expected =
            long_nipals(x, y, plan.train_rows(0), plan.test_rows(0), kComponents);
        // The prediction of a wild row is as wild.
        const auto tame = [](MatrixView all) { return all.row_range(1, all.rows - 1); };
        PlsBatch(context, {.x = x,
                           .y = MatrixView::column(y),
                           .plan = plan,
                           .components = kComponents,
                           .form = GetParam().form,
                           .expected_variants = 4})
            .run(
                4, {.predictions = true},
                [&](Index, Variant& variant) {
                  variant.use_columns(0, width);
                  variant.last_split = 1;
                },
                [&](Index, const Job& job) {
                  EXPECT_LT(largest_difference(tame(job.predictions), tame(expected)),
                            1e-7 * standard_deviation(y))
                      << rows.size() << " rows of " << width << " channels, by " << factor;
                });
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, Accuracy, ::testing::ValuesIn(every_form()), target_name);

}  // namespace
}  // namespace overtone::testing
