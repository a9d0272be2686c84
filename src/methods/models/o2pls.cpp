#include <algorithm>

#include "engine/linalg.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/fit_warnings.h"
#include "methods/shared/linear_step.h"
#include "methods/shared/thresholds.h"
#include "methods/shared/unrelated_parts.h"

namespace overtone {
namespace {

/// The leading singular vectors of Y'X, one in each row.
struct JointWeights {
  JointWeights(const Context& context, MatrixView cross, Index count) {
    const Svd parts = svd(context, cross);
    const double noise = 1e-13 * parts.values[0];
    count =
        std::min(count, std::ranges::count_if(parts.values, [&](double d) { return d > noise; }));
    x = Matrix(parts.right.view().row_range(0, count));
    y = transposed(parts.left.view().column_range(0, count));
    for (Index a = 0; a < count; ++a) {
      if (std::ranges::max(y.row(a)) == largest_size(y.row(a))) continue;
      for (Matrix* side : {&x, &y})
        std::transform((*side)[a], (*side)[a + 1], (*side)[a], std::negate());
    }
  }

  Matrix x;
  Matrix y;
};

/// The joint components of one filtered block.
struct JointPart {
  JointPart(const PlsLoop& loop, MatrixView weights) {
    std::vector<Vector> all_rotations;
    std::vector<Vector> all_scores;
    for (Index a = 0; a < weights.rows; ++a) {
      all_rotations.push_back(loop.rotation_of(copy_of(weights.row(a))));
      all_scores.push_back(loop.scores(weights.row(a)));
    }
    rotations = stacked(all_rotations, weights.cols);
    scores = stacked(all_scores, loop.data().x.values.rows());
  }

  /// other's columns x own columns: the coefficients that predict the other block.
  Matrix predicting(const JointPart& other, MatrixView other_weights) const {
    const Matrix inner = small_product(other.scores, pseudo_inverse(scores));
    return small_product(other_weights, small_product(inner, rotations), Transpose::kYes);
  }

  Matrix rotations;
  Matrix scores;
};

struct O2Pls final : LinearStep {
  Index n_components = 2;
  Index n_x_orthogonal = 1;
  Index n_y_orthogonal = 1;
  Vector y_mean;
  Matrix x_weights;
  Matrix y_weights;
  Matrix x_orthogonal_rotations;
  Matrix x_orthogonal_loadings;
  Matrix y_orthogonal_loadings;
  Matrix inverse_coef;

  void learn(const Context& context, const Inputs& in) override {
    const CentredData forward = centre_data(context, in.X(), in.y());
    const CentredData backward{forward.y, {}};
    PlsLoop x(context, forward);
    PlsLoop y(context, backward, Matrix(0, in.y().cols));
    y_mean = forward.y.mean;
    const bool varies = warn_of_constants(context, *this, y_mean, forward.y.scale);

    const JointWeights first(context, x.cross(), n_components);
    const Index x_found = remove_unrelated(x, first.x, n_x_orthogonal);
    const Index y_found = remove_unrelated(y, first.y, n_y_orthogonal);
    // The filtered Y is Y less its scores times its loadings.
    Matrix cross = x.cross();
    for (Index a = 0; a < y_found; ++a) {
      const Vector overlap = x.back(y[a].scores);
      for (Index r = 0; r < cross.rows(); ++r)
        VectorOps(context).add(-y[a].loading[r], overlap, cross[r]);
    }
    const JointWeights joint(context, cross, first.x.rows());
    const Index found = joint.x.rows();
    if (varies && (found < n_components || x_found < n_x_orthogonal || y_found < n_y_orthogonal)) {
      warn(context,
           text("used ", found, " joint, ", x_found, " X-orthogonal and ", y_found,
                " Y-orthogonal components, since ", in.X().rows, " samples of ", in.X().cols,
                " channels and ", in.y().cols, " response(s) support no more"));
    }

    const JointPart of_x(x, joint.x);
    const JointPart of_y(y, joint.y);
    keep_model(of_x.predicting(of_y, joint.y), forward.x.mean, y_mean);
    keep_rotations(of_x.rotations);
    inverse_coef = of_y.predicting(of_x, joint.x);
    x_weights = transposed(joint.x);
    y_weights = transposed(joint.y);
    x_orthogonal_rotations = transposed(parts_of(x, &PlsLoop::Component::rotation, 0, x_found));
    x_orthogonal_loadings = transposed(parts_of(x, &PlsLoop::Component::loading, 0, x_found));
    y_orthogonal_loadings = transposed(parts_of(y, &PlsLoop::Component::loading, 0, y_found));
  }

  Matrix orthogonal_scores(const Context& context, const Inputs& in) const {
    return project(context, in.X(), x_mean(), transposed(x_orthogonal_rotations));
  }
};

}  // namespace

void declare_o2pls(Registry& registry) {
  Declaration<O2Pls> m(registry, "o2pls", "O2PLS", Kind::kRegressor);
  m.describe(
      "Two-way orthogonal PLS. It splits both X and Y into a joint part and a part of their own, "
      "and predicts either from the other. The joint weights are found again after the filters.",
      "Trygg and Wold (2003)");
  m.info.example = {{"n_components", 1}, {"n_x_orthogonal", 4}, {"n_y_orthogonal", 0}};
  LinearStep::declare(m);
  m.parameter("n_components", &O2Pls::n_components, "Joint components; at most one per response.")
      .at_least(1);
  m.parameter("n_x_orthogonal", &O2Pls::n_x_orthogonal, "Components of X alone.").at_least(0);
  m.parameter("n_y_orthogonal", &O2Pls::n_y_orthogonal, "Components of Y alone.").at_least(0);
  LinearStep::declare_scores(m);
  m.state("y_mean", &O2Pls::y_mean, {"responses"}, "The mean response.");
  m.state("x_weights", &O2Pls::x_weights, {"features", "components"}, "Orthonormal, and joint.");
  m.state("y_weights", &O2Pls::y_weights, {"responses", "components"}, "Likewise.");
  m.state("x_orthogonal_rotations", &O2Pls::x_orthogonal_rotations, {"features", "x_orthogonal"},
          "Centred spectra times these are the orthogonal scores.");
  m.state("x_orthogonal_loadings", &O2Pls::x_orthogonal_loadings, {"features", "x_orthogonal"},
          "What those scores stand for.");
  m.state("y_orthogonal_loadings", &O2Pls::y_orthogonal_loadings, {"responses", "y_orthogonal"},
          "Likewise for Y.");
  m.state("inverse_coef", &O2Pls::inverse_coef, {"features", "responses"},
          "These times the centred responses predict the centred spectrum.");
  m.operation("orthogonal_scores", &O2Pls::orthogonal_scores, {"samples", "x_orthogonal"},
              "The scores of the components of X alone.");
}

}  // namespace overtone
