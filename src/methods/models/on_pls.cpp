#include <algorithm>

#include "core/memory_budget.h"
#include "core/real.h"
#include "engine/linalg.h"
#include "engine/matrix_vector.h"
#include "engine/principal_axes.h"
#include "engine/rows.h"
#include "methods/shared/blocks.h"
#include "methods/shared/iteration.h"
#include "methods/shared/thresholds.h"
#include "methods/shared/unrelated_parts.h"

namespace overtone {
namespace {

Matrix leading_axes(const Context& context, MatrixView rows, Index count) {
  // Cross-products of cross-products would leave the range of float64.
  Matrix scaled(rows);
  const double size = largest_size(Span(scaled.data(), scaled.size()));
  if (!(size > 1e-300)) return {0, rows.cols};
  VectorOps(context).shift_and_scale(Span(scaled.data(), scaled.size()), 0, 1 / size,
                                     scaled.data());
  return principal_axes(context, scaled, {}, {.count = count, .noise = 1e-24}).directions;
}

/// For each block, the directions that it has in common with the others, one in each row.
std::vector<Matrix> shared_directions(const Context& context, const std::vector<CentredData>& data,
                                      Index count) {
  std::vector<std::vector<Vector>> pairwise(data.size());
  for (std::size_t j = 0; j < data.size(); ++j) {
    const MatrixView other = data[j].x.values;
    // Only other * other' matters, so a wide block gives way to a square one.
    const Matrix square =
        other.cols > other.rows ? transposed(qr(context, transposed(other)).r) : Matrix();
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (i == j) continue;
      const Matrix axes = leading_axes(context,
                                       product(context, square.empty() ? other : square.view(),
                                               data[i].x.values, Transpose::kYes),
                                       count);
      for (Index a = 0; a < axes.rows(); ++a) pairwise[i].push_back(copy_of(axes.row(a)));
    }
  }
  std::vector<Matrix> shared;
  for (std::size_t i = 0; i < data.size(); ++i)
    shared.push_back(leading_axes(context, stacked(pairwise[i], data[i].x.values.cols()), count));
  return shared;
}

struct OnPls final : Step {
  Value blocks;
  Index n_joint = 2;
  Value n_unique = 1;
  Index max_iter = 2000;
  double tol = 1e-10;
  Index n_iter = 0;
  Vector mean;
  Indices unique_found;
  Matrix weights;
  Matrix rotations;
  Matrix loadings;
  Matrix unique_rotations;
  Matrix unique_loadings;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const std::vector<Block> ranges = parse_blocks(blocks, x.cols);
    require(ranges.size() >= 2, "needs at least 2 blocks; give blocks, or a list of them as X");
    const Indices unique = count_for_each(n_unique, std::ssize(ranges), "n_unique", "blocks");
    require_memory(2 * real(x.size()), "the data and a centred copy");
    mean = column_means(x);
    std::vector<CentredData> data;
    data.reserve(ranges.size());
    for (const Block block : ranges)
      data.push_back(centre_data(context, x.column_range(block.first, block.width), {}));
    const std::vector<Matrix> shared = shared_directions(context, data, n_joint);

    std::vector<PlsLoop> loops;
    unique_found.clear();
    Index most = n_joint;
    for (std::size_t b = 0; b < ranges.size(); ++b) {
      loops.emplace_back(context, data[b], Matrix(0, ranges[b].width));
      unique_found.push_back(remove_unrelated(loops[b], shared[b], unique[b]));
      most = std::min(most, shared[b].rows());
    }
    Convergence convergence(context, max_iter);
    Index found = 0;
    while (found < most && add_joint(context, loops, shared, found, convergence)) ++found;
    require(found > 0, "the blocks have nothing in common");
    n_iter = convergence.report(*this);
    if (found < n_joint || unique_found != unique) {
      warn(context, text("used ", found, " joint components and ", Value(unique_found).describe(),
                         " unique ones, since the blocks support no more"));
    }
    keep_parts(ranges, loops, found);
  }

  bool add_joint(const Context& context, std::vector<PlsLoop>& loops,
                 const std::vector<Matrix>& starts, Index number, Convergence& convergence) const {
    std::vector<Vector> w;
    std::vector<Vector> scores;
    for (std::size_t b = 0; b < loops.size(); ++b) {
      w.push_back(copy_of(starts[b].row(number)));
      scores.push_back(loops[b].scores(w[b]));
      if (VectorOps(context).dot(scores[0], scores[b]) >= 0) continue;
      for (double& score : scores[b]) score = -score;
    }
    convergence.iterate([&] {
      double moved = 0;
      for (std::size_t b = 0; b < loops.size(); ++b) {
        Vector others(scores[b].size(), 0.0);
        for (std::size_t c = 0; c < loops.size(); ++c) {
          if (c != b) VectorOps(context).add(1, scores[c], others.data());
        }
        const Vector last = std::exchange(w[b], unit(loops[b].back(others)));
        scores[b] = loops[b].scores(w[b]);
        moved = std::max(moved, gap_between_directions(last, w[b]));
      }
      return moved <= tol;
    });
    const double sign = std::ranges::max(w[0]) == largest_size(w[0]) ? 1 : -1;
    for (std::size_t b = 0; b < loops.size(); ++b) {
      for (double& value : w[b]) value *= sign;
      if (!loops[b].add(w[b])) return false;
    }
    return true;
  }

  void keep_parts(const std::vector<Block>& ranges, const std::vector<PlsLoop>& loops,
                  Index found) {
    const auto gather = [&](Vector PlsLoop::Component::*part, bool joint) {
      std::vector<Vector> rows;
      for (std::size_t b = 0; b < loops.size(); ++b) {
        const Index own = unique_found[b];
        for (Index a = joint ? own : 0; a < (joint ? own + found : own); ++a)
          std::ranges::copy(loops[b][a].*part,
                            rows.emplace_back(mean.size(), 0.0).begin() + ranges[b].first);
      }
      return stacked(rows, std::ssize(mean));
    };
    weights = gather(&PlsLoop::Component::weights, true);
    rotations = gather(&PlsLoop::Component::rotation, true);
    loadings = gather(&PlsLoop::Component::loading, true);
    unique_rotations = gather(&PlsLoop::Component::rotation, false);
    unique_loadings = gather(&PlsLoop::Component::loading, false);
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return project(context, in.X(), mean, rotations);
  }
  Matrix unique_scores(const Context& context, const Inputs& in) const {
    return project(context, in.X(), mean, unique_rotations);
  }
  std::optional<Vector> fold_back(Span coefficients) const override {
    return weighted_rows(coefficients, rotations);
  }
};

}  // namespace

void declare_on_pls(Registry& registry) {
  Declaration<OnPls> m(registry, "on_pls", "OnPLS", Kind::kTransformer);
  m.describe(
      "OnPLS: what several blocks have in common, once each has lost components of its own. It "
      "needs no response. Components are listed block by block, and are zero outside their block.",
      "Löfstedt and Trygg (2011)");
  m.info.minimum_samples = 2;
  m.info.example = {{"blocks", Indices{30, 30, 40}}};
  m.info.narrow_example = {{"blocks", 2}};
  declare_blocks(m);
  m.parameter("n_joint", &OnPls::n_joint, "Components that all the blocks share.").at_least(1);
  m.parameter("n_unique", &OnPls::n_unique, "Components of one block alone: for all, or for each.")
      .of_type("integer|integers")
      .at_least(0);
  declare_iteration(m,
                    "A component has converged once no entry of its unit weights moves by more.");
  m.state("mean", &OnPls::mean, {"features"}, "The mean spectrum.");
  m.state("n_unique", &OnPls::unique_found, {"blocks"}, "How many unique components each has.");
  m.state("weights", &OnPls::weights, {"joint", "features"}, "Of unit length.");
  m.state("rotations", &OnPls::rotations, {"joint", "features"}, "These give the joint scores.");
  m.state("loadings", &OnPls::loadings, {"joint", "features"}, "In the units of X.");
  m.state("unique_rotations", &OnPls::unique_rotations, {"unique", "features"},
          "These give the unique scores.");
  m.state("unique_loadings", &OnPls::unique_loadings, {"unique", "features"}, "In the units of X.");
  m.operation("transform", &OnPls::transform, {"samples", "joint"}, "Each block's joint scores.");
  m.operation("unique_scores", &OnPls::unique_scores, {"samples", "unique"},
              "Each block's unique scores.");
}

}  // namespace overtone
