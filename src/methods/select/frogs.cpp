#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

/// The channels of the windows that begin at these starts.
void cover(const Subset& starts, Index width, Subset& channels) {
  for (int next = 0; const int start : starts) {
    for (next = std::max(next, start); next < start + width; ++next) channels.push_back(next);
  }
}

/// The set, with `count` more of the windows, drawn from those outside it.
Subset with_strangers(const Subset& set, Index windows, Index count, Random& random) {
  Indices ranks = random.sample(windows - std::ssize(set), count);
  std::ranges::sort(ranks);
  Subset strangers;
  strangers.reserve(count);
  for (Index passed = 0; const Index rank : ranks) {
    while (passed < std::ssize(set) && set[passed] <= rank + passed) ++passed;
    strangers.push_back(static_cast<int>(rank + passed));
  }
  return united(set, strangers);
}

/// Chains that hop between sets of windows. The random frog's windows are one channel wide.
struct Frog : SearchSelector {
  Index n_iterations = 10000;
  std::optional<Index> n_initial;
  double spread = 0.3;
  double oversampling = 3;
  double acceptance = 0.1;
  Index n_chains = 1;
  std::optional<Index> top_k;

  struct Chain {
    Subset set;
    Score score;
    /// The size that it hops to, and the pool that is then cut to that size.
    Index size = 0;
    Subset candidate;
    double luck = 0;
  };

  /// False if the chain stays as it is.
  bool propose(Chain& chain, Index windows, Random random) const {
    const double size = real(std::ssize(chain.set));
    const double drawn = std::round(size + spread * size * random.normal());
    chain.size = static_cast<Index>(std::clamp(drawn, std::min(2.0, real(windows)), real(windows)));
    chain.luck = random.uniform();
    if (chain.size == std::ssize(chain.set)) return false;
    const double more = std::round(oversampling * (real(chain.size) - size));
    chain.candidate =
        more < 0 ? chain.set
                 : with_strangers(chain.set, windows,
                                  static_cast<Index>(std::min(more, real(windows) - size)), random);
    return true;
  }

  static void cut(Chain& chain, Index width, Span coefficients) {
    Vector weights(chain.candidate.size(), 0.0);
    for (Index k = 0, place = 0; k < std::ssize(weights); ++k) {
      if (k > 0) place += std::min<Index>(width, chain.candidate[k] - chain.candidate[k - 1]);
      for (const double value : coefficients.subspan(place, width)) weights[k] += std::abs(value);
    }
    chain.candidate = entries(chain.candidate, highest(weights, chain.size));
  }

  void hop(SelectorRun& run, Index width, std::span<Chain* const> moving) const {
    const auto describe = [&](Index i, Subset& subset) {
      cover(moving[i]->candidate, width, subset);
    };
    run.scorer.fit(
        std::ssize(moving), [&](Index i, Variant& variant) { describe(i, variant.columns); },
        [&](Index i, PlsFit& fit) {
          cut(*moving[i], width, fit.coefficients(run.components).row(0));
        });
    for (Index i = 0; const Score score : run.scorer.score(std::ssize(moving), describe)) {
      Chain& chain = *moving[i++];
      if (score.rmse > chain.score.rmse && chain.luck * score.rmse >= acceptance * chain.score.rmse)
        continue;
      chain.set = std::move(chain.candidate);
      chain.score = score;
    }
  }

  /// The share of the iterations that each window spent in a chain's set.
  Vector visit(SelectorRun& run, Index width, Index usual_start) const {
    const Index windows = run.x.cols - width + 1;
    const Index start = n_initial.value_or(std::min(usual_start, windows));
    for (const auto& [name, count] :
         {std::pair("n_initial", start), {"top_k", top_k.value_or(0)}}) {
      require(count <= windows, name, " must be at most ", windows, " for these ", run.x.cols,
              " feature(s); got ", count);
    }
    std::vector<Chain> chains(n_chains);
    run.scorer.expect({.subsets = real(n_chains * n_iterations), .calls = 2 * n_iterations});
    const auto begin = [&](Index c, Subset& subset) {
      Random random = run.random(c);
      chains[c].set = with_strangers({}, windows, start, random);
      cover(chains[c].set, width, subset);
    };
    for (Index c = 0; const Score score : run.scorer.score(n_chains, begin))
      chains[c++].score = score;

    Vector visits(windows, 0.0);
    std::vector<Chain*> moving;
    Subset channels;
    for (Index i = 0; i <= n_iterations; ++i) {
      moving.clear();
      for (Index c = 0; i > 0 && c < n_chains; ++c) {
        if (propose(chains[c], windows, run.random(c, i))) moving.push_back(&chains[c]);
      }
      hop(run, width, moving);
      for (Index c = 0; i > 0 && c < n_chains; ++c) {
        for (const int window : chains[c].set) ++visits[window];
      }
      channels.clear();
      cover(chains[0].set, width, channels);
      run.history.add(channels, chains[0].score);
      if (i % 16 == 0) run.progress.report(run.context, 0.95 * real(i) / real(n_iterations));
    }
    for (double& count : visits) count /= real(n_chains * n_iterations);
    return visits;
  }

  Chosen select(SelectorRun& run) override {
    const Vector shares = visit(run, 1, 2);
    return {run.cut_ranking(shares, top_k, run.progress.part(0.95, 1)), shares};
  }

  template <class Method>
  static void declare_chains(Declaration<Method>& m, const char* initial_help) {
    m.info.example = m.info.narrow_example = {{"n_iterations", 30}};
    declare_components(m);
    m.parameter("n_iterations", &Frog::n_iterations, "Hops of each chain.")
        .between(1, kMostRepeats);
    m.parameter("n_initial", &Frog::n_initial, initial_help).at_least(1);
    m.parameter("spread", &Frog::spread,
                "The standard deviation of the next size, as a share of the present one.")
        .above(0);
    m.parameter("oversampling", &Frog::oversampling,
                "A set that grows tries this many newcomers for each place.")
        .at_least(1);
    m.parameter("acceptance", &Frog::acceptance,
                "A worse set is accepted with this probability, times the ratio of the errors.")
        .between(0, 1);
    m.parameter("n_chains", &Frog::n_chains,
                "They advance together and their visits are pooled. The history is the first's.")
        .between(1, 10000);
  }
};

struct IntervalFrog final : Frog {
  std::optional<Index> width;
  Vector window_scores;

  Chosen select(SelectorRun& run) override {
    const Index size = channel_count("width", width, 20, run.x.cols);
    window_scores = visit(run, size, std::clamp<Index>((run.x.cols - size + 1) / 10, 2, 50));
    Chosen chosen{.scores = Vector(run.x.cols, 0.0)};
    std::vector<Subset> ranked;
    for (const Index start : descending_order(window_scores)) {
      for (const int j : ranked.emplace_back(column_range(start, start + size)))
        chosen.scores[j] = std::max(chosen.scores[j], window_scores[start]);
    }
    if (top_k) {
      cover(highest(window_scores, *top_k), size, chosen.kept);
    } else {
      chosen.kept = run.best_prefix(ranked, run.progress.part(0.95, 1));
    }
    return chosen;
  }
};

}  // namespace

void declare_frogs(Registry& registry) {
  Declaration<Frog> frog(registry, "random_frog_select", "RandomFrog", Kind::kSelector);
  frog.describe(
      "A chain hops between larger and smaller sets of channels, and ranks each by how long it "
      "stays in the set.",
      "Li, Xu and Liang (2012)");
  Frog::declare_chains(frog, "Channels at the start; none means 2.");
  declare_top_k(frog, kBestPrefixHelp);
  Selector::declare(frog, "The share of the iterations that the channel spent in the set.");

  Declaration<IntervalFrog> irf(registry, "irf_select", "IntervalRandomFrog", Kind::kSelector);
  irf.describe("The random frog over all overlapping windows of one width.", "Yun et al. (2013)");
  Frog::declare_chains(irf, "Windows at the start; none means a tenth of them, from 2 to 50.");
  irf.parameter("width", &IntervalFrog::width, "Channels in a window; none means 20.").at_least(1);
  declare_top_k(
      irf, "How many of the best windows to keep; none means as many as give the lowest RMSECV.");
  Selector::declare(irf, "The score of the channel's best window.");
  irf.state("window_scores", &IntervalFrog::window_scores, {"windows"},
            "The share of the iterations that each window spent in the set.");
}

}  // namespace overtone
