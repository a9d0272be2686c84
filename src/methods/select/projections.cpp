// Selectors that pick one channel after another, each with the earlier ones projected out.

#include <algorithm>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/projection_chains.h"
#include "methods/shared/importance.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

Subset prefix_of(const Indices& chain, Index length) {
  Subset columns(chain.begin(), chain.begin() + std::min(length, std::ssize(chain)));
  std::ranges::sort(columns);
  return columns;
}

/// Keeps the best prefix of any of some chains.
template <class Base>
struct ChainSelector : Base {
  Index min_features = 1;
  std::optional<Index> max_features;
  Indices order;

  /// How long the chains are.
  Index length(const SelectorRun& run, Index channels) const {
    const Index supported = std::max<Index>(
        supported_components(FoldPlan::from_ids(run.fold_ids), run.x.cols + 1, run.x.rows) - 1, 1);
    const Index most =
        channel_count("max_features", max_features,
                      std::max(min_features, std::min<Index>(30, supported)), run.x.cols);
    require(min_features <= most, "min_features must be at most max_features and the ", run.x.cols,
            " feature(s) of X; got ", min_features);
    require(most <= supported, max_features ? "max_features" : "min_features", " must be at most ",
            supported, ", as the folds are small; got ", most);
    return std::min(most, channels);
  }

  /// `score(c, k)` is that of the first k + 1 channels of chain c.
  Subset best_prefix(SelectorRun& run, std::span<const Indices> chains,
                     const std::function<Score(Index, Index)>& score) {
    const auto shortest = [&](Index c) {
      return std::min(min_features, std::ssize(chains[c])) - 1;
    };
    Index best = 0;
    double least = score(0, shortest(0)).rmse;
    for (Index c = 0; c < std::ssize(chains); ++c) {
      for (Index k = shortest(c); k < std::ssize(chains[c]); ++k) {
        // Chains from different starts often hold the same set, whose errors differ by rounding.
        if (score(c, k).rmse < least * (1 - 1e-10))
          std::tie(best, least) = std::pair(c, score(c, k).rmse);
      }
    }
    order = chains[best];
    for (Index k = shortest(best); k < std::ssize(order); ++k)
      run.history.add(prefix_of(order, k + 1), score(best, k));
    return run.history.best();
  }

  Subset by_least_squares(SelectorRun& run, std::span<const Indices> chains, Index length) {
    const FoldPlan plan = FoldPlan::from_ids(run.fold_ids);
    const Matrix errors =
        least_squares_prefixes(run.context, run.x, run.y, plan, chains, length, run.progress);
    for (const Indices& chain : chains) {
      for (Index k = 1; k <= std::ssize(chain); ++k) run.counts.add(k, plan.size());
    }
    return best_prefix(run, chains, [&](Index c, Index k) { return Score{errors[c][k], k + 1}; });
  }

  template <class Method>
  static void declare_lengths(Declaration<Method>& m) {
    m.parameter("max_features", &ChainSelector::max_features,
                "The most channels to keep; none means 30, or fewer for a small set.")
        .at_least(1);
    m.parameter("min_features", &ChainSelector::min_features,
                "The fewest, unless the rank of X is lower.")
        .at_least(1);
    m.state("order", &ChainSelector::order, {"picks"}, "The winning chain, in the order picked.");
  }
};

struct Spa final : ChainSelector<Selector> {
  std::optional<Index> start;

  Chosen select(SelectorRun& run) override {
    require(start.value_or(0) < run.x.cols, "start must be below the ", run.x.cols,
            " feature(s) of X; got ", start.value_or(0));
    const Index size = length(run, run.x.cols);
    const Indices starts = start ? Indices{*start} : index_range(0, run.x.cols);
    return {by_least_squares(run, projection_chains(run.context, run.x, starts, size), size)};
  }
};

struct VipSpa final : ChainSelector<ModelSelector> {
  double vip_threshold = 0.3;
  std::string scoring = "ols";
  bool all_starts = true;
  Vector vip;

  Subset by_pls(SelectorRun& run, std::span<const Indices> chains, Index size) {
    const Index first = std::min(min_features, size) - 1;
    const Index each = size - first;
    run.scorer.expect({.subsets = real(std::ssize(chains) * each)});
    const std::vector<Score> scores = run.scorer.score(
        std::ssize(chains) * each,
        [&](Index i, Subset& subset) {
          subset = prefix_of(chains[i / each], first + i % each + 1);
        },
        run.progress);
    return best_prefix(run, chains, [&](Index c, Index k) {
      return scores[c * each + std::max<Index>(k - first, 0)];
    });
  }

  Chosen select(SelectorRun& run) override {
    settle_components(run);
    vip = projection_importance(run.fit_all(count_), count_);
    const Subset passed =
        highest(vip, std::max(std::ssize(reaching(vip, vip_threshold)), min_features));
    const Indices pool(passed.begin(), passed.end());
    const Index size = length(run, std::ssize(pool));
    const Indices starts = all_starts
                               ? index_range(0, std::ssize(pool))
                               : Indices{std::ranges::find(pool, argmax(vip)) - pool.begin()};
    std::vector<Indices> chains =
        projection_chains(run.context, take_columns(run.x, pool), starts, size);
    for (Indices& chain : chains) {
      for (Index& place : chain) place = pool[place];
    }
    return {scoring == "ols" ? by_least_squares(run, chains, size) : by_pls(run, chains, size)};
  }
};

struct CovSel final : ChainSelector<Selector> {
  Chosen select(SelectorRun& run) override {
    const Index size = length(run, run.x.cols);
    const Indices chain = covariance_chain(run.context, run.x, run.y, size);
    return {by_least_squares(run, std::span(&chain, 1), size)};
  }
};

}  // namespace

void declare_projections(Registry& registry) {
  Declaration<Spa> spa(registry, "spa_select", "SPA", Kind::kSelector);
  spa.describe(
      "Successive projections: builds a chain of least collinear channels from every start, and "
      "keeps the prefix of lowest cross-validated least-squares error.",
      "Araújo et al. (2001)");
  spa.info.example = {{"max_features", 6}};
  Spa::declare_lengths(spa);
  spa.parameter("start", &Spa::start, "If given, the only channel that a chain starts from.")
      .at_least(0);
  Selector::declare(spa);

  Declaration<VipSpa> both(registry, "vip_spa_select", "VIPSPA", Kind::kSelector);
  both.describe("Successive projections among the channels that pass a VIP threshold.",
                "Wold, Johansson and Cocchi (1993); Araújo et al. (2001)");
  both.info.example = {{"max_features", 6}};
  VipSpa::declare_components(both);
  both.parameter("vip_threshold", &VipSpa::vip_threshold, "The least VIP that passes.").at_least(0);
  VipSpa::declare_lengths(both);
  both.parameter("scoring", &VipSpa::scoring, "The model that prefixes are compared by.")
      .one_of({"ols", "pls"});
  both.parameter("all_starts", &VipSpa::all_starts,
                 "Otherwise one chain starts from the highest VIP.");
  Selector::declare(both);
  both.state("vip", &VipSpa::vip, {"features"}, "Each channel's VIP.");

  Declaration<CovSel> covsel(registry, "covsel_select", "CovSel", Kind::kSelector);
  covsel.describe(
      "Covariance selection: picks the channel that covaries most with what is left of the "
      "responses, and keeps the prefix of lowest cross-validated least-squares error.",
      "Roger, Palagos, Bertrand and Fernandez-Ahumada (2011)");
  covsel.info.several_responses = true;
  CovSel::declare_lengths(covsel);
  Selector::declare(covsel);
}

}  // namespace overtone
