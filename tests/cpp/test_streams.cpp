#include <cmath>

#include "backend/cpu/dispatch.h"
#include "backends.h"
#include "overtone/overtone.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

/// Between them, these call every kernel of the table.
const std::vector<std::pair<std::string, Record>> kSteps = {
    {"pp_snv", {}},
    {"pp_rnv", {{"percentile", 60}}},
    {"pp_lsnv", {{"mode", "moving"}, {"window", 3}}},
    {"pp_area", {{"method", "abs_sum"}}},
    {"pp_detrend", {}},
    {"pp_autoscale", {}},
    {"pp_simple_scale", {}},
    {"pp_savgol", {{"window_length", 3}, {"deriv", 1}}},
    {"pp_resample", {{"n_points", 23}}},
    {"pp_log", {}},
    {"pp_from_absorbance", {}},
    {"pp_kubelka_munk", {{"percent", true}}}};

Matrix transformed(const std::string& name, const Record& parameters, InstructionSet set,
                   MatrixView x) {
  return create(name, parameters)
      ->fit_and_apply("transform", {.instruction_set = set}, Inputs(x))
      .take_matrix();
}

TEST(Streams, InstructionSetsAgreeAtAwkwardWidths) {
  for (const Index width : {3, 4, 7, 8, 9, 17, 33, 34, 65, 66, 100}) {
    // A copy, so that the sanitizers see any read beyond the last row.
    const Matrix x(tecator().x.view().row_range(0, 5).column_range(0, width));
    for (const auto& [name, parameters] : kSteps) {
      const Matrix expected = transformed(name, parameters, InstructionSet::kPortable, x);
      for (const InstructionSet set : {InstructionSet::kAvx2, InstructionSet::kAvx512}) {
        if (!cpu::has_instruction_set(set)) continue;
        EXPECT_LT(largest_difference(transformed(name, parameters, set, x), expected), 1e-9)
            << name << " on " << width << " channels";
      }
    }
  }
}

TEST(Streams, EverySetFindsAMissingValueInAnyPlace) {
  const auto step = create("pp_frac_to_pct");
  step->fit({}, Inputs(Matrix(1, 37)));
  for (const InstructionSet set :
       {InstructionSet::kPortable, InstructionSet::kAvx2, InstructionSet::kAvx512}) {
    for (Index j = 0; cpu::has_instruction_set(set) && j < 37; ++j) {
      Matrix x(1, 37, -1e50);
      x[0][j] = j % 2 == 0 ? std::nan("") : -2e50;
      EXPECT_THROW(step->apply("transform", {.instruction_set = set}, Inputs(x)), InvalidInput);
    }
  }
}

}  // namespace
}  // namespace overtone::testing
