#include <algorithm>
#include <cmath>
#include <limits>

#include "core/memory_budget.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/blocks.h"
#include "methods/shared/fold_choice.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

constexpr double kLargestGrid = 1e5;

/// The loop's scores are orthogonal, so weights within a block fit what earlier blocks left of it.
bool add_from(PlsLoop& loop, Block block) {
  Vector w(loop.width(), 0.0);
  std::ranges::copy(
      leading_right_vector(loop.cross().view().column_range(block.first, block.width)),
      w.begin() + block.first);
  return loop.add(std::move(w));
}

struct Fold {
  CentredData training;
  /// Centred and scaled like the training rows.
  Matrix x;
  Matrix y;
};

/// Finds the counts of components with the least held-out error. Fits that begin alike share that
/// beginning.
class CountSearch {
 public:
  CountSearch(const Context& context, const Inputs& in, const FoldPlan& plan, bool scale,
              std::vector<Block> blocks, Index most)
      : context_(context), blocks_(std::move(blocks)), most_(most) {
    require_memory(real(plan.size() + 2) * real(in.X().size()), "a copy of the data for each fold");
    for (Index s = 0; s < plan.size(); ++s) {
      const Indices train = plan.train_rows(s);
      Fold& fold = folds_.emplace_back(Fold{centre_data(context, take_rows(context, in.X(), train),
                                                        take_rows(in.y(), train), {}, scale)});
      fold.x = like(fold.training.x, take_rows(in.X(), plan.test_rows(s)));
      fold.y = transposed(like(fold.training.y, take_rows(in.y(), plan.test_rows(s))));
    }
  }

  Indices run(bool grid) {
    Fits fits;
    for (const Fold& fold : folds_) fits.push_back({PlsLoop(context_, fold.training), fold.y});
    best_.assign(blocks_.size(), 0);
    Indices counts = best_;
    for (std::size_t b = 0; b < (grid ? 1 : blocks_.size()); ++b) {
      explore(fits, counts, b, grid);
      counts = best_;
      for (Index a = 0; !grid && a < counts[b]; ++a) advance(fits, blocks_[b]);
    }
    return best_;
  }

 private:
  struct Fit {
    PlsLoop loop;
    /// responses x held-out rows
    Matrix errors;
  };
  using Fits = std::vector<Fit>;

  static Matrix like(const CentredTable& table, Matrix rows) {
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < rows.cols(); ++j)
        rows[i][j] = (rows[i][j] - table.mean[j]) * table.scale[j];
    }
    return rows;
  }

  /// False if any fold has no more components in the block.
  bool advance(Fits& fits, Block block) const {
    const Index cost = folds_[0].x.size() * std::ssize(folds_);
    const Matrix added = map_rows(context_, std::ssize(fits), 1, cost, [&](Index f, double* out) {
      PlsLoop& loop = fits[f].loop;
      *out = add_from(loop, block) ? 1 : 0;
      if (*out == 0) return;
      const PlsLoop::Component& latest = loop[loop.components() - 1];
      const Vector scores = times(context_, folds_[f].x, latest.rotation);
      for (Index r = 0; r < fits[f].errors.rows(); ++r)
        VectorOps(context_).add(-latest.y_loading[r], scores, fits[f].errors[r]);
    });
    return std::ranges::min(column_of(added, 0)) == 1;
  }

  void explore(Fits fits, Indices counts, std::size_t b, bool deeper) {
    do {
      if (deeper && b + 1 < blocks_.size()) {
        explore(fits, counts, b + 1, true);
        continue;
      }
      double squares = 0;
      for (const Fit& fit : fits)
        squares += VectorOps(context_).squares_about(Span(fit.errors.data(), fit.errors.size()), 0);
      if (squares < least_) {
        least_ = squares;
        best_ = counts;
      }
    } while (++counts[b] <= most_ && advance(fits, blocks_[b]));
  }

  const Context& context_;
  std::vector<Block> blocks_;
  Index most_;
  std::vector<Fold> folds_;
  Indices best_;
  double least_ = std::numeric_limits<double>::infinity();
};

struct SoPls final : LoopStep {
  Value blocks;
  Value n_components;
  Index max_components = 10;
  std::string search = "sequential";
  std::optional<Index> cv;
  Indices counts;

  void learn(const Context& context, const Inputs& in) override {
    const std::vector<Block> ranges = parse_blocks(blocks, in.X().cols);
    const CentredData data = centre(context, in);
    const Indices wanted = n_components.is_none() ? choose(context, in, ranges)
                                                  : count_for_each(n_components, std::ssize(ranges),
                                                                   "n_components", "blocks");
    if (!n_components.is_none())
      warn_if_set(context, *this, {"max_components", "search", "cv"}, "when n_components is given");
    PlsLoop loop(context, data);
    counts.assign(ranges.size(), 0);
    for (std::size_t b = 0; b < ranges.size(); ++b) {
      while (counts[b] < wanted[b] && add_from(loop, ranges[b])) ++counts[b];
    }
    if (warn_of_constants(context, *this, data.y.mean, data.y.scale) && counts != wanted) {
      warn(context, text("used ", Value(counts).describe(), " of the ", Value(wanted).describe(),
                         " components asked for, since the blocks support no more"));
    }
    adopt(loop.fit());
  }

  Indices choose(const Context& context, const Inputs& in, const std::vector<Block>& ranges) const {
    const FoldPlan plan = FoldPlan::from_ids(fold_ids(context, in, cv));
    const Index most = supported_components(plan, in.X().cols, max_components);
    const double grid = std::pow(real(most + 1), real(std::ssize(ranges)));
    require(search != "grid" || grid <= kLargestGrid, "the grid would have ", grid,
            " models, and may have ", kLargestGrid,
            "; lower max_components or search sequentially");
    return CountSearch(context, in, plan, scales(), ranges, most).run(search == "grid");
  }
};

}  // namespace

void declare_so_pls(Registry& registry) {
  Declaration<SoPls> m(registry, "so_pls", "SOPLS", Kind::kRegressor);
  m.describe(
      "Sequential and orthogonalised PLS. Each block in turn explains what the earlier ones left, "
      "with the part of it that is new, so their units do not matter.",
      "Næs, Tomic, Mevik and Martens (2011)");
  m.info.example = {{"n_components", Indices{4, 2}}, {"blocks", Indices{30, 70}}};
  PlsStep::declare_response(m, true);
  declare_blocks(m);
  m.parameter("n_components", &SoPls::n_components,
              "For all blocks, or for each; 0 skips one. None chooses them by cross-validation.")
      .of_type("integer|integers")
      .at_least(0);
  m.parameter("max_components", &SoPls::max_components, "The most that it tries for a block.")
      .at_least(1);
  m.parameter("search", &SoPls::search, "Settle one block after another, or try every combination.")
      .one_of({"sequential", "grid"});
  declare_folds(m);
  ScoreStep::declare_scale(m);
  PlsStep::declare_model(m);
  m.state("block_components", &SoPls::counts, {"blocks"},
          "How many of the components each block gave, in order.");
}

}  // namespace overtone
