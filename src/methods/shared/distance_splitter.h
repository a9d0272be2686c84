#pragma once

#include "methods/shared/max_min.h"
#include "methods/shared/splits.h"

namespace overtone {

/// A splitter that picks units by their distances. Each method declares the members that it varies.
struct DistanceSplitter : Splitter {
  double test_size = 0.25;
  std::string metric = "euclidean";
  std::optional<Index> n_components;
  std::optional<std::string> y_metric;
  std::string aggregation = "mean";

  /// Calls `pick` with a point for each unit.
  Indices select(const Context& context, const Inputs& in, const Units& units, SelectionWork work,
                 const std::function<Indices(HeldPoints&)>& pick) const;
  /// The two units farthest apart, then always the one farthest from those picked.
  Indices spanning_units(const Context& context, const Inputs& in, const Units& units,
                         Index count) const;
};

template <class Method>
void declare_distance(Declaration<Method>& m) {
  m.info.several_responses = true;
  m.parameter("metric", &Method::metric,
              "Mahalanobis distance is that between whitened PCA scores.")
      .one_of({"euclidean", "mahalanobis"});
  m.parameter("n_components", &Method::n_components,
              "Measure on this many PCA scores. None means the spectra themselves, or for "
              "Mahalanobis distance as many as filter_leverage takes.")
      .at_least(1);
  m.runs_on_device();
}

template <class Method>
void declare_joint_distance(Declaration<Method>& m) {
  m.accepts("y", "Responses or classes. Needed unless y_metric is None.");
  m.parameter("y_metric", &Method::y_metric,
              "Hamming distance is 0 within a class and 1 between classes, and is always used for "
              "labels that are not numbers. None ignores y.")
      .one_of({"euclidean", "hamming"})
      .nullable = true;
  declare_distance(m);
}

}  // namespace overtone
