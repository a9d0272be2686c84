#pragma once

#include "backend/webgpu/fit_tables.h"

namespace overtone::webgpu {

/// The sizes of one fit's arrays, which serve for all the jobs of a call.
struct FitShape {
  /// Throws Lacking for fits that a shader cannot take.
  FitShape(const ResidentProblem& problem, Form form, Outputs outputs, Jobs jobs);

  /// The most values in any one of its arrays, and in all of them.
  Index widest() const { return std::max({memory, products, scores, results}); }
  Index values() const { return memory + 2 * products + scores + results; }

  Form form;
  Outputs outputs;
  FitLayout layout{};
  Index memory = 0;
  Index products = 0;
  Index scores = 0;
  Index results = 0;
  /// Where they start in the results, or zero.
  Index predictions = 0;
  bool views = false;
  bool rules = false;
  bool cuts = false;
};

/// Advances some fits together, one component at a time, and hands over their results.
void run_in_lockstep(Commands& commands, ResidentProblem& problem, const FitShape& shape,
                     const FitTables& tables, std::span<const FitRef> fits, FitResults& results);

}  // namespace overtone::webgpu
