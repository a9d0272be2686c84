#include "methods/shared/distance_splitter.h"

#include "engine/latent_space.h"
#include "methods/shared/classes.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

/// The code of each unit's most frequent class, where y may hold the classes as numbers.
Matrix unit_labels(const Inputs& in, const Units& units) {
  require(in.y().cols == 1, "Hamming distance needs one column of classes; y has ", in.y().cols);
  const Classes classes(in);
  const Vector codes(classes.codes.begin(), classes.codes.end());
  Inputs named = in;
  named.set("y", codes).classes.clear();
  for (const Index value : classes.values) {
    named.classes.push_back(in.classes.empty() ? text(value) : in.classes.at(value));
  }
  check_classes_can_be_split(named);
  const Indices modes = dense_codes(units.modes(classes.codes));
  const Vector labels(modes.begin(), modes.end());
  return Matrix(MatrixView::column(labels));
}

}  // namespace

Indices DistanceSplitter::select(const Context& context, const Inputs& in, const Units& units,
                                 SelectionWork work,
                                 const std::function<Indices(HeldPoints&)>& pick) const {
  const auto reduced = [&](MatrixView values) {
    return aggregation == "mean" ? units.means(values) : units.medians(values);
  };
  const bool labels = y_metric == "hamming" || !in.classes.empty();
  Matrix y;
  if (y_metric) {
    require(in.has("y"), "requires y to be passed, unless y_metric is None");
    y = labels ? unit_labels(in, units) : reduced(in.y());
  }

  Matrix own;
  const auto x = [&] { return own.empty() ? in.X() : own.view(); };
  if (n_components || metric == "mahalanobis") {
    own = principal_scores(context, in.X(), n_components ? *n_components : usual_components(in.X()),
                           metric == "mahalanobis");
  }
  if (units.count() < in.X().rows) own = reduced(x());
  if (!y.empty()) work.farthest_pairs = 1;
  return select_points(context, x(), work, [&](HeldPoints& points) {
    points.join(y, labels);
    return pick(points);
  });
}

Indices DistanceSplitter::spanning_units(const Context& context, const Inputs& in,
                                         const Units& units, Index count) const {
  return select(context, in, units, {.picks = count, .farthest_pairs = 1}, [&](HeldPoints& points) {
    const auto [first, second] = points.farthest_pair(index_range(0, units.count())).rows;
    return max_min_order(context, points, {first, second}, 1, count);
  });
}

}  // namespace overtone
