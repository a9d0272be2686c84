#pragma once

#include "core/declaration.h"
#include "methods/shared/held_out.h"

namespace overtone {

/// A diagnostic that measures spectra against the scores and loadings of a model.
class DistanceStep : public Step {
 public:
  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.info.minimum_samples = 3;
    m.info.several_responses = true;
    m.info.example = {{"n_components", 5}};
    m.accepts("y", "Needed unless the model does without.");
    m.accepts_groups();
    m.parameter("n_components", &DistanceStep::n_components_, "For PLS, if no model is given.")
        .at_least(1);
    m.parameter("model", &DistanceStep::model_,
                "Any model with scores and loadings; a copy is fitted. None means PLS.")
        .of_type("method");
    m.parameter("confidence", &DistanceStep::confidence_, kConfidenceHelp).strictly_between(0, 1);
    m.parameter("cv", &DistanceStep::cv_, kLimitFoldsHelp).at_least(2);
    m.is_random();
    m.runs_on_device();
    m.parameter(
         "limit", &DistanceStep::rule_,
         "Where limits come from: samples held out in turn, the textbook's law, or the "
         "training samples. The last two take one fit, and raise too many alarms on spectra.")
        .one_of({"held_out", "parametric", "percentile"});
    m.state("mean", &DistanceStep::mean_, {"features"}, "The mean spectrum.");
    m.state("channel_factors", &DistanceStep::scale_, {"features"},
            "What each channel was multiplied by.");
    m.state("rotations", &DistanceStep::rotations_, {"components", "features"},
            "These give the scores.");
    m.state("loadings", &DistanceStep::loadings_, {"components", "features"}, "In the units of X.");
    m.state("score_variance", &DistanceStep::variances_, {"components"}, "Of the training scores.");
  }

 protected:
  LatentSpace space() const { return {mean_, scale_, rotations_, loadings_, variances_}; }
  Index components() const { return rotations_.rows(); }
  double confidence() const { return confidence_; }
  bool parametric() const { return rule_ == "parametric"; }

  /// Fits the model, and returns the distances that limits come from; none if they are parametric.
  Distances learn_space(const Context& context, const Inputs& in);
  /// The limit for new samples on one of the two.
  double limit_of(const Context& context, const Inputs& in, const Distances& known,
                  Vector Distances::*distance) const;

 private:
  LatentSpace fit_model(const Context& context, const Inputs& in) const;
  double parametric_q_limit(const Context& context, MatrixView x) const;

  Value model_;
  Index n_components_ = 2;
  double confidence_ = 0.95;
  std::optional<Index> cv_;
  std::string rule_ = "held_out";
  Vector mean_;
  Vector scale_;
  Matrix rotations_;
  Matrix loadings_;
  Vector variances_;
};

/// One for each value that is at most the limit.
Indices within_limit(Span values, double limit);

}  // namespace overtone
