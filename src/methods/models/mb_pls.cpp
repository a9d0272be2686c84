#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "engine/rows.h"
#include "methods/shared/blocks.h"
#include "methods/shared/pls_step.h"

namespace overtone {
namespace {

struct MbPls final : PlsStep {
  Value blocks;
  std::string block_scaling = "sqrt_width";
  Matrix importances;
  std::vector<Block> ranges;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    ranges = parse_blocks(blocks, x.cols);
    Vector factors(x.cols, 0.0);
    for (const Block block : ranges) {
      const double squares = block_size(context, in, x.column_range(block.first, block.width));
      std::fill_n(factors.begin() + block.first, block.width,
                  squares > 0 ? 1 / std::sqrt(squares) : 0);
    }
    fit_model(context, in, in.y(), {}, factors);

    importances = Matrix(std::ssize(ranges), x_weights().cols());
    for (Index b = 0; b < importances.rows(); ++b) {
      for (Index j = ranges[b].first; j < ranges[b].first + ranges[b].width; ++j) {
        for (Index a = 0; a < importances.cols(); ++a)
          importances[b][a] += std::pow(x_weights()[j][a], 2);
      }
    }
  }

  void finish_loading() override {
    ranges = parse_blocks(blocks, n_features());
    require(std::ssize(ranges) == importances.rows(),
            "blocks does not match the stored importances");
  }

  /// The square of what a block is divided by. Autoscaled blocks have norms in proportion to the
  /// roots of their widths.
  double block_size(const Context& context, const Inputs& in, MatrixView block) const {
    if (block_scaling == "none") return 1;
    if (block_scaling == "sqrt_width" || scales()) return static_cast<double>(block.cols);
    const VectorOps ops(context);
    const Span given = in.sample_weight();
    const Vector weights =
        given.empty() ? Vector(block.rows, 1.0) : Vector(given.begin(), given.end());
    Vector mean(block.cols, 0.0);
    for (Index i = 0; i < block.rows; ++i) ops.add(weights[i], block.row(i), mean.data());
    const double total = sum(weights);
    ops.shift_and_scale(mean, 0, 1 / total, mean.data());
    const Matrix gaps = centred(context, block, mean);
    double squares = 0;
    for (Index i = 0; i < block.rows; ++i)
      squares += weights[i] * ops.dot(gaps.row(i), gaps.row(i));
    return squares > kNoiseFloor * total * ops.dot(mean, mean) ? squares : 0;
  }

  RealArray block_scores(const Context& context, const Inputs& in) const {
    const VectorOps ops(context);
    const LatentSpace model = space();
    const Index count = importances.cols();
    Matrix weights = transposed(x_weights());
    for (Index i = 0; i < weights.size(); ++i) weights.data()[i] *= model.scale[i % weights.cols()];
    Matrix scores = map_rows(
        context, in.X().rows, importances.size(), weights.size(), [&](Index i, double* out) {
          Vector left(in.X()[i], in.X()[i] + n_features());
          ops.add(-1, model.mean, left.data());
          for (Index a = 0; a < count; ++a) {
            for (Index b = 0; b < importances.rows(); ++b) {
              const double part = ops.dot(Span(left).subspan(ranges[b].first, ranges[b].width),
                                          weights.row(a).subspan(ranges[b].first, ranges[b].width));
              out[b * count + a] = importances[b][a] > 0 ? part / std::sqrt(importances[b][a]) : 0;
            }
            ops.add(-ops.dot(left, weights.row(a)), model.loadings.row(a), left.data());
          }
        });
    return {{in.X().rows, importances.rows(), count}, std::move(scores).release()};
  }
};

}  // namespace

void declare_mb_pls(Registry& registry) {
  Declaration<MbPls> m(registry, "mb_pls", "MultiBlockPLS", Kind::kRegressor);
  m.describe("Multi-block PLS with deflation by the super scores, which transform returns.",
             "Wangen and Kowalski (1989); Westerhuis, Kourti and MacGregor (1998)");
  m.info.example = {{"n_components", 5}, {"blocks", Indices{30, 70}}};
  PlsStep::declare_response(m, true);
  PlsStep::declare(m);
  declare_blocks(m);
  m.parameter("block_scaling", &MbPls::block_scaling,
              "Divide each block by the root of its width, or by its centred Frobenius norm.")
      .one_of({"sqrt_width", "frobenius", "none"});
  m.runs_on_device();
  m.state("block_importances", &MbPls::importances, {"blocks", "components"},
          "Squared super weights; each component's sum to one.");
  m.operation("block_scores", &MbPls::block_scores, {"samples", "blocks", "components"},
              "Each deflated block times its own unit weights.");
}

}  // namespace overtone
