#include <algorithm>
#include <cmath>

#include "core/declaration.h"
#include "core/parallel.h"
#include "core/statistics.h"
#include "engine/column_spread.h"
#include "engine/linalg.h"
#include "engine/principal_axes.h"
#include "engine/projector.h"
#include "engine/rows.h"

namespace overtone {
namespace {

void append_row(Matrix& rows, Span row) {
  const Index count = rows.rows();
  Storage values = std::move(rows).release();
  values.insert(values.end(), row.begin(), row.end());
  rows = Matrix(count + 1, std::ssize(row), std::move(values));
}

/// The centred training spectra, which are never copied.
struct Training {
  const Context& context;
  MatrixView x;
  const ColumnSpread& spread;
  VectorOps ops{context};

  /// The sum of the rows, each times weight(i, row).
  Vector sweep(const std::function<double(Index, Span)>& weight) const {
    const Index grain = std::max(ceil_div(x.rows, 32), 4 * row_grain(x.cols));
    Matrix parts(ceil_div(x.rows, grain), x.cols);
    parallel_ranges(context, x.rows, grain, [&](Index first, Index last) {
      Vector row(x.cols);
      for (Index i = first; i < last; ++i) {
        std::copy_n(x[i], x.cols, row.begin());
        ops.add(-1, spread.mean, row.data());
        ops.add(weight(i, row), row, parts[first / grain]);
      }
    });
    return weighted_rows(Vector(parts.rows(), 1.0), parts);
  }

  /// Sets t = X r, and returns X't.
  Vector image(Span rotation, Vector& scores) const {
    scores.resize(x.rows);
    return sweep([&](Index i, Span row) { return scores[i] = ops.dot(row, rotation); });
  }

  /// Takes out of v its parts along orthonormal rows, and scales it to length one. False if no more
  /// than the sum of squares `noise` is left.
  bool orthonormalise(Vector& v, MatrixView basis, double noise) const {
    for (Index step = 0; step < 2 * basis.rows; ++step) {
      const Span row = basis.row(step % basis.rows);
      ops.add(-ops.dot(v, row), row, v.data());
    }
    const double squares = ops.dot(v, v);
    if (!(squares > noise)) return false;
    ops.shift_and_scale(v, 0, 1 / std::sqrt(squares), v.data());
    return true;
  }
};

struct Osc final : Step {
  Index n_components = 1;
  std::string method = "fearn";
  bool scale = false;
  Index found = 0;
  Vector mean;
  Matrix rotations;
  Matrix loadings;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    ColumnSpread spread = column_spread(context, x);
    mean = spread.mean;
    if (!scale) return find_components({context, x, spread}, in.y());

    const Vector factors = spread.autoscale();
    const Matrix scaled = map_rows(context, x.rows, x.cols, x.cols, [&](Index i, double* out) {
      for (Index j = 0; j < x.cols; ++j) out[j] = (x[i][j] - mean[j]) * factors[j];
    });
    spread.mean.assign(x.cols, 0.0);
    find_components({context, scaled, spread}, in.y());
    for (Index a = 0; a < found; ++a) {
      for (Index j = 0; j < x.cols; ++j) {
        rotations[a][j] *= factors[j];
        loadings[a][j] = factors[j] > 0 ? loadings[a][j] / factors[j] : 0;
      }
    }
  }

  void find_components(const Training& data, MatrixView y) {
    const Index p = data.x.cols;
    rotations = loadings = Matrix(0, p);
    found = 0;
    // The rows of Y'X, and an orthonormal basis for them.
    Matrix cross(0, p);
    Matrix basis(0, p);
    const ColumnSpread responses = column_spread(data.context, y);
    for (Index r = 0; r < y.cols; ++r) {
      const double centre = responses.mean[r];
      if (responses.squares[r] <= responses.floors[r]) {
        warn(data.context, text("response ", r, " (counting from 0) is constant, and is ignored"));
        continue;
      }
      Vector row = data.sweep([&](Index i, Span) { return y[i][r] - centre; });
      append_row(cross, row);
      const double noise =
          data.spread.noise * responses.squares[r] + responses.floors[r] * sum(data.spread.squares);
      if (data.orthonormalise(row, basis, noise)) append_row(basis, row);
    }
    if (basis.empty()) {
      return warn(data.context, "removed nothing, since the spectra do not vary with y at all");
    }
    const Index most = std::min(n_components, std::min(data.x.rows - 1, p) - basis.rows());
    if (most > 0 && method == "fearn") fearn(data, basis, most);
    if (most > 0 && method == "opls") opls(data, cross, std::move(basis), most);
    found = rotations.rows();
    if (found < n_components) {
      warn(data.context, text("removed ", found, " of the ", n_components,
                              " components asked for, since no more are orthogonal to y"));
    }
  }

  void keep(const Training& data, Span rotation, Vector image, Span scores) {
    data.ops.shift_and_scale(image, 0, 1 / data.ops.dot(scores, scores), image.data());
    append_row(rotations, rotation);
    append_row(loadings, image);
  }

  void fearn(const Training& data, const Matrix& basis, Index count) {
    const Matrix rest = remove_components(data.context, data.x, data.spread.mean, basis, basis);
    const Axes axes = principal_axes(data.context, rest, data.spread.mean,
                                     {.count = count, .noise = data.spread.noise});
    Vector scores;
    for (Index a = 0; a < axes.directions.rows(); ++a) {
      Vector weights(axes.directions[a], axes.directions[a] + data.x.cols);
      data.orthonormalise(weights, basis, 0);
      Vector image = data.image(weights, scores);
      keep(data, weights, std::move(image), scores);
    }
  }

  /// X is never deflated: E w = X r for a rotation r, and E't = X't - P'T't.
  void opls(const Training& data, const Matrix& cross, Matrix basis, Index count) {
    const Svd leading = svd(data.context, cross);
    Matrix removed(0, data.x.rows);
    Vector rotation;
    Vector scores;
    const auto deflated_image = [&](Span weights) {
      rotation.assign(weights.begin(), weights.end());
      for (Index a = 0; a < removed.rows(); ++a) {
        data.ops.add(-data.ops.dot(loadings.row(a), weights), rotations.row(a), rotation.data());
      }
      Vector image = data.image(rotation, scores);
      for (Index a = 0; a < removed.rows(); ++a) {
        data.ops.add(-data.ops.dot(removed.row(a), scores), loadings.row(a), image.data());
      }
      return image;
    };
    while (removed.rows() < count) {
      Vector weights = deflated_image(leading.right.row(0));
      const double noise = data.spread.noise * data.ops.dot(scores, scores);
      if (!data.orthonormalise(weights, basis, noise)) return;
      Vector image = deflated_image(weights);
      if (!(data.ops.dot(scores, scores) > data.spread.noise)) return;
      keep(data, rotation, std::move(image), scores);
      append_row(removed, scores);
      append_row(basis, weights);
    }
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return remove_components(context, in.X(), mean, rotations, loadings, Scan::kYes);
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    return without_components(coefficients, loadings, rotations);
  }
};

}  // namespace

void declare_osc(Registry& registry) {
  Declaration<Osc> m(registry, "pp_osc", "OSC", Kind::kTransformer);
  m.describe(
      "Orthogonal signal correction: removes strong variation whose training scores are "
      "uncorrelated with y. A spectrum becomes x - (x - mean) rotations' loadings, so new ones "
      "need no y. With a constant y nothing is removed.",
      "Wold, Antti, Lindgren and Öhman (1998); Fearn (2000); Trygg and Wold (2002)");
  m.info.minimum_samples = 2;
  m.info.several_responses = true;
  m.info.scans_spectra = true;
  m.info.example = {{"n_components", 2}};
  m.needs("y", "The responses, whose signal is kept.");
  m.parameter("n_components", &Osc::n_components,
              "How many are removed. Fitting stops, with a warning, when there are no more.")
      .at_least(1);
  m.parameter("method", &Osc::method,
              "Fearn's closed form takes the largest variance that is orthogonal to y. The O-PLS "
              "filter takes what most disturbs the first PLS component.")
      .one_of({"fearn", "opls"});
  m.parameter("scale", &Osc::scale,
              "Find the components on autoscaled channels. The result keeps its units, and a "
              "constant channel is unchanged.");
  m.runs_on_device();
  m.state("n_components", &Osc::found, {}, "The number of components removed.");
  m.state("mean", &Osc::mean, {"features"}, "The mean spectrum.");
  m.state("rotations", &Osc::rotations, {"components", "features"},
          "What a centred spectrum is multiplied by to give the removed scores.");
  m.state("loadings", &Osc::loadings, {"components", "features"},
          "What each score takes from the spectrum.");
  m.operation("transform", &Osc::transform, {"samples", "features"}, "The corrected spectra.")
      .scans_spectra = true;
}

}  // namespace overtone
