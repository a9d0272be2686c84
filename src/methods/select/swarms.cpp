// Selectors that draw a population of masks from probabilities, which the best masks then move.

#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/balanced_masks.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

/// An empty mask is no model, however little the others predict.
Vector costs_of(std::span<const Score> scores) {
  Vector costs;
  costs.reserve(scores.size());
  for (const Score& score : scores) costs.push_back(score.components > 0 ? score.rmse : INFINITY);
  return costs;
}

struct Vissa final : SearchSelector {
  Index n_subsets = 1000;
  double best_fraction = 0.05;
  Index max_iter = 100;
  Vector mean_rmse;
  Index n_iter = 0;

  Chosen select(SelectorRun& run) override {
    const Index p = run.x.cols;
    require_memory(real(n_subsets) * real(p) / 64, "the masks", "lower n_subsets");
    const Index wanted = std::max<Index>(std::llround(best_fraction * real(n_subsets)), 1);
    const Index likely = std::min<Index>(max_iter, 25);
    run.scorer.expect({.subsets = real(likely * n_subsets), .calls = likely});
    Vector weights(p, 0.5);
    mean_rmse.clear();
    for (n_iter = 0; n_iter < max_iter;) {
      Indices ones(p);
      for (Index j = 0; j < p; ++j) ones[j] = std::llround(weights[j] * real(n_subsets));
      const BalancedMasks masks(run.context, n_subsets, ones,
                                [&](Index j) { return run.random(j, n_iter); });
      const std::vector<Score> scores = run.scorer.score(
          n_subsets, [&](Index r, Subset& subset) { masks.list(r, subset); },
          run.progress.open_step(n_iter, 0.9));
      Indices best = ascending_order(costs_of(scores));
      best.resize(wanted);
      std::erase_if(best, [&](Index r) { return scores[r].components == 0; });

      Subset subset;
      masks.list(best[0], subset);
      run.history.add(subset, scores[best[0]]);
      double total = 0;
      for (const Index r : best) total += scores[r].rmse;
      mean_rmse.push_back(total / real(std::ssize(best)));
      if (++n_iter > 1 && mean_rmse.back() >= mean_rmse[n_iter - 2]) break;
      for (Index j = 0; j < p; ++j) {
        const Index count = std::ranges::count_if(best, [&](Index r) { return masks.has(r, j); });
        weights[j] = real(count) / real(std::ssize(best));
      }
    }
    return {run.history.best(), std::move(weights)};
  }
};

struct Swarm final : SearchSelector {
  Index n_particles = 30;
  Index n_iterations = 50;
  double inertia = 0.729;
  double cognitive = 1.494;
  double social = 1.494;
  double max_velocity = 4;

  struct Particle {
    Vector place;
    Vector velocity;
    Vector best;
    double least = INFINITY;
  };

  /// Draws the next mask. A number is drawn for a pull only where it is not zero.
  void move(Particle& own, const Vector& leader, Random random, Subset& subset) const {
    for (int j = 0; j < std::ssize(own.place); ++j) {
      double velocity = inertia * own.velocity[j];
      if (own.best[j] != own.place[j])
        velocity += cognitive * random.uniform() * (own.best[j] - own.place[j]);
      if (leader[j] != own.place[j])
        velocity += social * random.uniform() * (leader[j] - own.place[j]);
      own.velocity[j] = std::clamp(velocity, -max_velocity, max_velocity);
      own.place[j] = random.uniform() * (1 + std::exp(-own.velocity[j])) < 1 ? 1 : 0;
      if (own.place[j] != 0) subset.push_back(j);
    }
  }

  Chosen select(SelectorRun& run) override {
    require_memory(4 * real(n_particles) * real(run.x.cols), "the swarm", "lower n_particles");
    const Vector zeros(run.x.cols, 0.0);
    std::vector<Particle> swarm(n_particles, {zeros, zeros, zeros});
    Vector leader = zeros;
    std::optional<Score> leading;
    run.scorer.expect(
        {.subsets = real(n_particles * (n_iterations + 1)), .calls = n_iterations + 1});
    for (Index sweep = 0; sweep <= n_iterations; ++sweep) {
      const std::vector<Score> scores = run.scorer.score(
          n_particles,
          [&](Index k, Subset& subset) { move(swarm[k], leader, run.random(k, sweep), subset); },
          run.progress.step(sweep, n_iterations + 1));
      const Vector costs = costs_of(scores);
      for (Index k = 0; k < n_particles; ++k) {
        if (costs[k] >= swarm[k].least) continue;
        swarm[k].least = costs[k];
        swarm[k].best = swarm[k].place;
        if (leading && costs[k] >= leading->rmse) continue;
        leading = scores[k];
        leader = swarm[k].place;
      }
      if (leading) run.history.add(reaching(leader, 1), leading);
    }
    Vector shares = zeros;
    for (const Particle& particle : swarm) {
      for (Index j = 0; j < run.x.cols; ++j) shares[j] += particle.best[j];
    }
    for (double& count : shares) count /= real(n_particles);
    return {reaching(leader, 1), std::move(shares)};
  }
};

}  // namespace

void declare_swarms(Registry& registry) {
  Declaration<Vissa> vissa(registry, "vissa_select", "VISSA", Kind::kSelector);
  vissa.describe(
      "Variable iterative space shrinkage: draws subsets with each channel as often as it was "
      "among the best of the last draw, until those stop improving.",
      "Deng, Yun, Liang and Yi (2014)");
  vissa.info.example = vissa.info.narrow_example = {{"n_subsets", 40}, {"max_iter", 3}};
  Vissa::declare_components(vissa);
  vissa.parameter("n_subsets", &Vissa::n_subsets, "Subsets in each iteration.")
      .between(2, kMostRepeats);
  vissa.parameter("best_fraction", &Vissa::best_fraction, "The share that sets the next weights.")
      .above_and_at_most(0, 1);
  vissa.parameter("max_iter", &Vissa::max_iter, "The most iterations.").at_least(1);
  Selector::declare(vissa, "The final weights: each channel's frequency among the best subsets.");
  vissa.state("mean_rmse", &Vissa::mean_rmse, {"steps"}, "Of each iteration's best subsets.");
  vissa.state("n_iter", &Vissa::n_iter, {}, "Iterations made. The history has the best of each.");

  Declaration<Swarm> pso(registry, "pso_select", "ParticleSwarm", Kind::kSelector);
  pso.describe(
      "Binary particle swarm: each mask is drawn towards its own best and the swarm's best.",
      "Kennedy and Eberhart (1997)");
  pso.info.example = pso.info.narrow_example = {{"n_particles", 8}, {"n_iterations", 5}};
  Swarm::declare_components(pso);
  pso.parameter("n_particles", &Swarm::n_particles, "The size of the swarm.")
      .between(1, kMostRepeats);
  pso.parameter("n_iterations", &Swarm::n_iterations, "Sweeps after the random start.")
      .between(1, kMostRepeats);
  pso.parameter("inertia", &Swarm::inertia, "The share of a velocity that is kept.").at_least(0);
  pso.parameter("cognitive", &Swarm::cognitive, "The pull of a particle's own best.").at_least(0);
  pso.parameter("social", &Swarm::social, "The pull of the swarm's best.").at_least(0);
  pso.parameter("max_velocity", &Swarm::max_velocity, "Velocities are clipped to this size.")
      .above(0);
  Selector::declare(pso, "The share of the particles whose best mask has this channel.");
}

}  // namespace overtone
