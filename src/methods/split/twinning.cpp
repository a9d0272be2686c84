#include <cmath>

#include "core/statistics.h"
#include "engine/neighbours.h"
#include "engine/streams.h"
#include "methods/shared/classes.h"
#include "methods/shared/splits.h"

namespace overtone {
namespace {

/// The columns of x and y, centred and of length one. One that is constant but for rounding
/// becomes zeros.
Matrix standardised(const Context& context, MatrixView x, MatrixView y) {
  Vector centre;
  Vector factor;
  for (const MatrixView part : {x, y}) {
    if (part.empty()) continue;
    const ColumnMoments moments = scan_moments(context, part);
    centre.insert(centre.end(), moments.means.begin(), moments.means.end());
    for (const double squares : moments.squares) {
      factor.push_back(squares > 0 ? 1 / std::sqrt(squares) : 0);
    }
  }
  const Index width = std::ssize(centre);
  return map_rows(context, x.rows, width, width, [&](Index i, double* out) {
    std::copy_n(x[i], x.cols, out);
    if (!y.empty()) std::copy_n(y[i], y.cols, out + x.cols);
    for (Index j = 0; j < width; ++j) out[j] = (out[j] - centre[j]) * factor[j];
  });
}

/// Each test row stands for its ratio - 1 nearest neighbours.
Indices twin(const Context& context, MatrixView points, Index ratio, Index row) {
  RemainingRows rest(context, points, 2 * points.rows / ratio);
  Indices test{row};
  while (rest.size() > ratio) {
    rest.remove(test.back());
    const Indices near = rest.nearest(test.back(), ratio - 1);
    for (const Index other : near) rest.remove(other);
    test.push_back(rest.nearest(near.back(), 1)[0]);
  }
  return test;
}

struct Twinning final : Splitter {
  double test_size = 0.25;
  std::optional<Index> start;
  std::optional<Index> n_components;

  Matrix points_of(const Context& context, const Inputs& in, const Units& units) const {
    Matrix own_x = n_components ? principal_scores(context, in.X(), *n_components) : Matrix();
    Matrix own_y = in.classes.empty() || !in.has("y") ? Matrix(in.y()) : Classes(in).indicators();
    const auto x = [&] { return own_x.empty() ? in.X() : own_x.view(); };
    if (units.count() < in.X().rows) {
      own_x = units.means(x());
      if (!own_y.empty()) own_y = units.means(own_y);
    }
    return standardised(context, x(), own_y);
  }

  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    const double ratio = std::round(1 / test_size);
    require(ratio <= static_cast<double>(units.count()), "test_size of ", test_size,
            " needs at least ", ratio, " ", units.name, "; got ", units.count());
    require(start.value_or(0) < in.X().rows, "start is ", start.value_or(0), ", but X has ",
            in.X().rows, " samples");
    check_classes_can_be_split(in);
    if (std::abs(ratio * test_size - 1) > 1e-9) {
      warn(context, text("test_size of ", test_size, " is rounded to 1/", ratio));
    }

    const Matrix points = points_of(context, in, units);
    const VectorOps ops(context);
    Vector squares(points.rows());
    for (Index i = 0; i < points.rows(); ++i) squares[i] = ops.dot(points.row(i), points.row(i));
    const Index first = start ? units.of_row[*start] : argmax(squares);
    return single_split(units, twin(context, points, static_cast<Index>(ratio), first),
                        SplitPart::kTest);
  }
};

}  // namespace

void declare_twinning(Registry& registry) {
  Declaration<Twinning> m(registry, "split_split_splitter", "SPlit", Kind::kSplitter);
  m.describe(
      "Picks a test set that is distributed like the whole, by data twinning on the standardised "
      "columns of X and y. A sample is tested, its r - 1 nearest neighbours are trained on, and "
      "the next is the one nearest to the last of those. Groups are taken whole, by their means.",
      "Joseph and Vakayil (2022); Vakayil and Joseph (2022)");
  m.info.several_responses = true;
  m.accepts("y", "Joins the columns of X. Classes become a column each.");
  m.parameter("test_size", &Twinning::test_size,
              "The share of samples, or of groups if there are any, left for testing. It is "
              "rounded to 1/r for a whole r, with a warning.")
      .above_and_at_most(0, 0.5);
  m.parameter("start", &Twinning::start,
              "The first test row. None means the one farthest from the centroid.")
      .at_least(0);
  m.parameter("n_components", &Twinning::n_components,
              "Use this many PCA scores in place of X. None means the spectra themselves.")
      .at_least(1);
  declare_splitter(m);
}

}  // namespace overtone
