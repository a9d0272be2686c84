#pragma once

#include "engine/pixels.h"
#include "workflow/recipes.h"

namespace overtone {

/// All the recipes that begin with the same non-linear steps, folded into one linear model.
struct Branch {
  Pipeline steps;
  /// Responses x the width that the steps give.
  Matrix coefficients;
  /// The steps as they were fitted, with any augmenters and filters, which are not kept.
  std::string line;
};

/// A weighted sum of recipes' linear models.
struct Branches {
  std::vector<Branch> list;
  /// One for each response.
  Vector intercepts = {0.0};

  /// `model` is on what the preparation's start gives.
  void add(const Preparation& preparation, double weight, const LinearModel& model,
           Index response = 0);
  /// Spectra x responses. It refuses spectra that are not finite or not `channels` wide.
  Matrix predict(const Context& context, MatrixView spectra, Index channels) const;
  /// If there is one response, and no branch has steps other than plain SNV.
  std::optional<LinearForm> linear_form(Index channels) const;

  /// Without the intercepts. A single response's coefficients are a vector.
  List store(Span axis, Index channels) const;
  static Branches restore(const List& stored, Vector intercepts, Span axis, Index channels);
};

}  // namespace overtone
