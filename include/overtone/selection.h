#pragma once

#include "overtone/context.h"
#include "overtone/inputs.h"

namespace overtone {

struct SelectionOptions {
  /// Lines for parse_selector, such as "cars" or "sipls(n_combined=3)". "all" stands for every
  /// selector that is not otherwise listed, at its defaults.
  Names methods;
  /// A line for Pipeline::parse. These steps come before the selector, and must leave channels.
  std::string preprocess;
  /// Of the outer loop. Zero means ten, or fewer for a small set.
  Index folds = 0;
  Index max_components = 20;
  /// How many times the samples are dealt into folds.
  Index repeats = 1;
};

/// How PLS did on some of the channels, or on all.
struct SelectionErrors {
  /// From the outer loop, pooled over the repeats.
  double expected_rmse = 0;
  /// RMSECV on all the samples, at the count `components`. The channels were chosen on those same
  /// samples, so it is optimistic.
  double inner_rmse = 0;
  Index components = 0;
  /// Each sample's outer-loop prediction in the first repeat.
  Vector held_out;
  /// Whether it beats the mean by more than chance would, given how many selectors and channels
  /// there were.
  bool predictable = false;
};

/// What one selector gave.
struct Selection {
  /// Its full name, and the parameters that are not at their defaults.
  std::string method;
  /// Why it could not take these data. If this is not empty, the rest is.
  std::string refusal;
  SelectionErrors errors;
  /// Its expected error over the full spectrum's, and the bounds of that. With 95% confidence, the
  /// bounds of all the selectors hold at once.
  double ratio = 0;
  double ratio_lower = 0;
  double ratio_upper = 0;
  /// Than the full spectrum: "better", "worse", or "unclear" if chance could explain it.
  std::string outcome;
  /// For each channel, the share of the outer loop's fits that kept it.
  Vector frequency;
  /// Fitted to all the samples, as Step::store gives it. Its state has `support` and `scores`.
  Value selector;
  /// The warnings of that fit.
  Names notes;
};

/// Selectors beside the full spectrum, all in one outer loop.
struct Selections {
  std::vector<Selection> selections;
  SelectionErrors full;
  double mean_rmse = 0;
  /// Of the channels that the selectors saw: wavelengths, or else channels counted from zero.
  Vector positions;
  Vector mean_spectrum;
  /// In the first repeat.
  Indices fold_ids;
  /// Exact copies of other spectra, which were kept in their originals' folds.
  Index duplicates = 0;
  /// The warnings about the data.
  Names notes;
};

/// Fits each selector, and chooses a PLS model's components, on every training set of an outer loop
/// and on all the samples. Takes X and one response y, and optionally wavelengths and groups. A
/// selector's refusal is thrown only if no other gives a result.
Selections select_wavelengths(const Context& context, const Inputs& inputs,
                              const SelectionOptions& options);

}  // namespace overtone
