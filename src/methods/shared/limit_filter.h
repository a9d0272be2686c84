#pragma once

#include "core/declaration.h"
#include "engine/latent_space.h"

namespace overtone {

inline constexpr const char* kContaminationHelp =
    "The share of training samples above the limit, whether or not they are outliers.";

/// A filter that keeps the rows whose statistic is at most `limit`.
class LimitFilter : public Step {
 public:
  std::optional<double> threshold;
  double limit = 0;
  Vector training_statistic;
  Indices training_mask;

  virtual Vector statistic(const Context& context, const Inputs& in) const = 0;
  Indices mask(const Context& context, const Inputs& in) const;

  template <class Method>
  static void declare(Declaration<Method>& m, const char* statistic_help) {
    m.state("threshold", &LimitFilter::limit, {}, "The largest statistic that `mask` keeps.");
    m.operation("statistic", &LimitFilter::statistic, {"samples"}, statistic_help);
    m.operation("mask", &LimitFilter::mask, {"samples"}, "Whether each sample is kept.");
  }

  /// For a filter that calls judge_training.
  template <class Method>
  static void declare_training(Declaration<Method>& m) {
    m.state("training_statistic", &LimitFilter::training_statistic, {"training samples"},
            "The statistic of each training sample.");
    m.state("training_mask", &LimitFilter::training_mask, {"training samples"},
            "Whether each training sample is kept, as `fit_mask` says.")
        .type = "flags";
  }

 protected:
  void judge_training(double training_limit);
  /// Unless there is a threshold, sets the limit so that this share of training rows is above it.
  void reject_share(double contamination);
};

/// A filter that measures within, or from, the space of the leading principal components.
class PcaFilter : public LimitFilter {
 public:
  std::optional<Index> n_components;
  Index used = 0;
  Vector mean;
  Matrix components;
  Vector variances;

  template <class Method>
  static void declare_components(Declaration<Method>& m) {
    // Fitting begins with principal_components, which checks X.
    m.info.scans_spectra = true;
    m.state("mean", &PcaFilter::mean, {"features"}, "The mean spectrum.");
    m.state("components", &PcaFilter::components, {"components", "features"},
            "The principal axes.");
    m.state("explained_variance", &PcaFilter::variances, {"components"}, "Of the training scores.");
  }

  template <class Method>
  static void declare_count(Declaration<Method>& m) {
    m.state("n_components", &PcaFilter::used, {}, "The number of components used.");
  }

 protected:
  /// Keeps the first `count` components, with a warning if more were asked for.
  void keep(const Context& context, const LatentSpace& space, Index count,
            const char* why = "the rank of X");
  /// Keeps as many as were asked for, or else `usual`. Refuses spectra that do not vary.
  void learn_components(const Context& context, MatrixView x, Index usual);

  LatentSpace space() const { return {mean, {}, components, components, variances}; }
};

}  // namespace overtone
