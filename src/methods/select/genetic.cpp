#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

/// How often a mask is drawn again before a run goes without it.
constexpr int kAttempts = 20;

struct Member {
  Subset genes;
  Score score;
};

/// One run of the search.
struct Lineage {
  /// The best first.
  std::vector<Member> population;
  std::vector<Subset> children;
  /// Each member that has been the best.
  std::vector<Member> leaders;
};

/// Each of the genes with this probability, by drawing the gaps between them.
Subset sprinkle(Index genes, double probability, Random& random) {
  Subset drawn;
  for (double place = -1; probability > 0;) {
    place += 1 + std::floor(std::log1p(-random.uniform()) / std::log1p(-probability));
    if (place >= real(genes)) break;
    drawn.push_back(static_cast<int>(place));
  }
  return drawn;
}

struct Genetic final : SearchSelector {
  Index n_runs = 100;
  Index n_evaluations = 200;
  Index population = 30;
  std::optional<Index> n_initial;
  Index max_features = 30;
  double mutation = 0.01;
  std::optional<Index> width;
  Index smoothing = 3;

  void admit(Subset genes, Lineage& own) const {
    if (genes.empty() || std::ssize(genes) > max_features) return;
    if (std::ranges::count(own.population, genes, &Member::genes) > 0) return;
    if (std::ranges::count(own.children, genes) == 0) own.children.push_back(std::move(genes));
  }

  void found(Lineage& own, Index genes, Index initial, Random random) const {
    for (Index k = 0; k < kAttempts * population && std::ssize(own.children) < population; ++k)
      admit(sprinkle(genes, std::min(real(initial) / real(genes), 0.5), random), own);
    if (own.children.empty()) own.children.push_back({static_cast<int>(random.below(genes))});
  }

  /// Each parent is the better of two members. The children share out the genes that they differ
  /// in.
  void breed(Lineage& own, Index genes, Index wanted, Random random) const {
    const auto parent = [&]() -> const Subset& {
      const Index first = random.below(std::ssize(own.population));
      return own.population[std::min(first, random.below(std::ssize(own.population)))].genes;
    };
    for (int k = 0; k < kAttempts && std::ssize(own.children) < wanted; ++k) {
      const Subset& mother = parent();
      const Subset& father = parent();
      Subset swapped;
      for (const int gene : differing(mother, father)) {
        if (random.uniform() < 0.5) swapped.push_back(gene);
      }
      for (const Subset* genome : {&mother, &father}) {
        if (std::ssize(own.children) < wanted)
          admit(differing(differing(*genome, swapped), sprinkle(genes, mutation, random)), own);
      }
    }
  }

  void settle(Lineage& own, const Score*& scores) const {
    for (Subset& child : own.children) {
      const auto place = std::ranges::upper_bound(own.population, scores->rmse, {},
                                                  [](const Member& m) { return m.score.rmse; });
      own.population.insert(place, {std::move(child), *scores++});
      if (std::ssize(own.population) > population) own.population.pop_back();
    }
    own.children.clear();
    if (own.leaders.empty() || own.leaders.back().genes != own.population[0].genes)
      own.leaders.push_back(own.population[0]);
  }

  static Subset channels_of(const Subset& genes, std::span<const Subset> windows) {
    Subset channels;
    channels.reserve(genes.size() * windows[0].size());
    for (const int gene : genes)
      channels.insert(channels.end(), windows[gene].begin(), windows[gene].end());
    return channels;
  }

  std::vector<Lineage> evolve(SelectorRun& run, std::span<const Subset> windows) const {
    const Index genes = std::ssize(windows);
    const Index initial = n_initial.value_or(std::min<Index>(5, max_features));
    require(initial <= max_features, "n_initial must be at most max_features; got ", initial);
    require(n_evaluations >= population, "n_evaluations must be at least the population of ",
            population, "; got ", n_evaluations);
    require(genes <= max_features || mutation * real(genes) <= real(max_features),
            "mutation would switch about ", std::llround(mutation * real(genes)),
            " genes of each child, which is more than max_features; ", "lower it, or raise width");
    require_memory(real(n_runs) * real(population) * real(std::min(max_features, genes) + 16),
                   "the populations", "lower n_runs");
    const Index generations = (n_evaluations - population + 1) / 2 + 1;
    run.scorer.expect({.subsets = real(n_runs * n_evaluations), .calls = generations});
    std::vector<Lineage> runs(n_runs);
    std::vector<std::vector<Subset>> proposals(n_runs);
    for (Index g = 0; g < generations; ++g) {
      const Index wanted = std::min<Index>(2, n_evaluations - population - 2 * (g - 1));
      const std::vector<Score> scores =
          run.scorer.score_proposals(proposals, [&](Index r, std::vector<Subset>& subsets) {
            if (g == 0) found(runs[r], genes, initial, run.random(r));
            if (g > 0) breed(runs[r], genes, wanted, run.random(r, g));
            for (const Subset& child : runs[r].children)
              subsets.push_back(channels_of(child, windows));
          });
      const Score* next = scores.data();
      for (Lineage& own : runs) settle(own, next);
      run.progress.report(run.context, 0.9 * real(g + 1) / real(generations));
    }
    return runs;
  }

  /// The share of the winners that have each gene, averaged with its neighbours'.
  Vector frequencies(const std::vector<Lineage>& runs, Index genes) const {
    Vector before(genes + 1, 0.0);
    for (const Lineage& own : runs) {
      for (const int gene : own.population[0].genes) ++before[gene + 1];
    }
    for (Index k = 0; k < genes; ++k) before[k + 1] += before[k];
    const Index reach = n_runs > 1 ? smoothing / 2 : 0;
    Vector out(genes);
    for (Index k = 0; k < genes; ++k) {
      const Index first = std::max<Index>(k - reach, 0);
      const Index last = std::min(k + reach + 1, genes);
      out[k] = (before[last] - before[first]) / real((last - first) * n_runs);
    }
    return out;
  }

  Chosen select(SelectorRun& run) override {
    require(smoothing % 2 == 1, "smoothing must be odd; got ", smoothing);
    const Index p = run.x.cols;
    const Index size = channel_count("width", width, (p + 999) / 1000, p);
    Indices edges{0};
    while (edges.back() < p) edges.push_back(std::min(edges.back() + size, p));
    const std::vector<Subset> windows = groups_between(edges);

    const std::vector<Lineage> runs = evolve(run, windows);
    for (Index r = 0; r < n_runs; ++r) {
      for (const Member& leader : runs[r].leaders)
        run.history.add(channels_of(leader.genes, windows), leader.score, r);
    }
    const Vector shares = frequencies(runs, std::ssize(windows));
    Vector scores(p);
    for (Index j = 0; j < p; ++j) scores[j] = shares[j / size];
    if (n_runs == 1) return {run.history.best(), std::move(scores)};
    std::vector<Subset> ranked;
    for (const Index gene : descending_order(shares)) {
      if (shares[gene] > 0) ranked.push_back(windows[gene]);
    }
    return {run.best_prefix(ranked, run.progress.part(0.9, 1)), std::move(scores)};
  }
};

}  // namespace

void declare_genetic(Registry& registry) {
  Declaration<Genetic> m(registry, "ga_select", "GeneticAlgorithm", Kind::kSelector);
  m.describe(
      "Many short genetic searches. Channels are ranked by how often they are in a run's winner, "
      "and the prefix of lowest RMSECV is kept.",
      "Leardi and Lupiáñez González (1998); Leardi (2000)");
  m.info.example = m.info.narrow_example = {{"n_runs", 4}, {"n_evaluations", 40}};
  Genetic::declare_components(m);
  m.parameter("n_runs", &Genetic::n_runs, "They advance together. A single one returns its winner.")
      .between(1, kMostRepeats);
  m.parameter("n_evaluations", &Genetic::n_evaluations,
              "Masks that a run scores, counting its first population.")
      .between(2, kMostRepeats);
  m.parameter("population", &Genetic::population, "Masks that a run keeps.").between(2, 10000);
  m.parameter("n_initial", &Genetic::n_initial,
              "About how many genes a first mask has, up to half of them; none means 5.")
      .at_least(1);
  m.parameter("max_features", &Genetic::max_features, "The most genes in a mask.").at_least(1);
  m.parameter("mutation", &Genetic::mutation, "The probability that a child's gene is switched.")
      .from_and_below(0, 1);
  m.parameter("width", &Genetic::width,
              "Neighbouring channels that make one gene; none means the fewest that leave at most "
              "1000 genes.")
      .at_least(1);
  m.parameter("smoothing", &Genetic::smoothing,
              "An odd number of neighbouring genes, whose frequencies are averaged.")
      .between(1, kMostRepeats);
  Selector::declare(m, "The smoothed share of the runs whose winner has this channel.");
}

}  // namespace overtone
