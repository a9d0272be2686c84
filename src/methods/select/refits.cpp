// Selectors that judge each coefficient by refitting on other rows, or on shuffled responses.

#include <algorithm>
#include <cmath>

#include "core/memory_budget.h"
#include "core/statistics.h"
#include "engine/column_spread.h"
#include "engine/resampled_fits.h"
#include "methods/shared/reliability.h"
#include "methods/shared/selector.h"
#include "methods/shared/shuffler.h"

namespace overtone {
namespace {

/// How many fits have their rows or coefficients in memory at once.
Index fits_at_once(MatrixView x) {
  return std::clamp<Index>((Index{1} << 24) / (x.rows + x.cols), 1, 2048);
}

struct Resampler : ModelSelector {
  /// Of x's columns, over fits on random shares of the rows.
  Vector monte_carlo(SelectorRun& run, MatrixView x, Index fits, double share, Index round,
                     Progress progress) const {
    Reliability reliability(x.cols);
    for (Index start = 0; start < fits; start += fits_at_once(x)) {
      std::vector<Split> splits(std::min(fits_at_once(x), fits - start));
      Index done = start;
      for (Split& split : splits) split.train = run.draw_rows(share, done++, round);
      reliability.add(resampled_coefficients(
          run.context, x, run.y, FoldPlan::from_lists(x.rows, std::move(splits)), count_));
      progress.report(run.context, real(done) / real(fits));
    }
    run.counts.add(x.cols, fits);
    return reliability.values();
  }
};

struct NoiseTest : Resampler {
  std::optional<Index> n_noise;
  double noise_quantile = 1;

  /// The spectra, and beside them room for the noise.
  Matrix widened(const SelectorRun& run) {
    const Index width = run.x.cols + n_noise.value_or(run.x.cols);
    require_memory(3 * real(run.x.rows) * real(width), "the spectra with their noise",
                   "lower n_noise");
    Matrix out = Matrix::unset(run.x.rows, width);
    for (Index i = 0; i < run.x.rows; ++i) std::ranges::copy(run.x.row(i), out[i]);
    amplitude_ =
        1e-10 * std::sqrt(mean(column_spread(run.context, run.x).squares) / real(run.x.rows));
    return out;
  }

  /// It is far too faint to change the model.
  void fill_noise(const SelectorRun& run, Index round, Matrix& wide) const {
    Random random = run.random(round);
    for (Index i = 0; i < wide.rows(); ++i) {
      for (Index j = run.x.cols; j < wide.cols(); ++j) wide[i][j] = amplitude_ * random.uniform();
    }
  }

  /// Takes the noise columns off the end of `reliability`, and returns the cut-off that they set.
  double split_off_noise(Vector& reliability, Index channels) const {
    const double cutoff =
        quantile({reliability.begin() + channels, reliability.end()}, noise_quantile);
    reliability.resize(channels);
    return cutoff;
  }
  static Subset exceeding(Span reliability, double cutoff) {
    return reaching(reliability, std::nextafter(cutoff, INFINITY));
  }

  template <class Method>
  static void declare_noise(Declaration<Method>& m) {
    m.parameter("n_noise", &NoiseTest::n_noise, "Noise columns; none means as many as channels.")
        .between(1, kMostRepeats);
    m.parameter("quantile", &NoiseTest::noise_quantile,
                "A channel must be more reliable than this quantile of the noise columns.")
        .between(0, 1);
  }

 private:
  double amplitude_ = 0;
};

struct Uve final : NoiseTest {
  double cutoff = 0;

  Chosen select(SelectorRun& run) override {
    settle_components(run);
    Matrix wide = widened(run);
    fill_noise(run, 0, wide);
    const Matrix coefficients = resampled_coefficients(
        run.context, wide, run.y, FoldPlan::from_ids(run.units.of_row), count_, run.progress);
    run.counts.add(wide.cols(), coefficients.rows());
    Vector scores = Reliability(wide.cols()).add(coefficients).values();
    cutoff = split_off_noise(scores, run.x.cols);
    return {exceeding(scores, cutoff), scores};
  }
};

struct EnsembleUve final : NoiseTest {
  Index n_runs = 10;
  Index n_resamples = 100;
  double sample_fraction = 0.8;
  double vote = 0.5;

  Chosen select(SelectorRun& run) override {
    settle_components(run);
    Matrix wide = widened(run);
    for (Index round = 0; round < n_runs; ++round) {
      fill_noise(run, round, wide);
      Vector reliability = monte_carlo(run, wide, n_resamples, sample_fraction, round,
                                       run.progress.step(round, n_runs));
      const double cutoff = split_off_noise(reliability, run.x.cols);
      run.history.add(exceeding(reliability, cutoff), {}, round);
    }
    return {reaching(run.history.shares(run.x.cols), vote)};
  }
};

struct MonteCarloUve final : Resampler {
  Index n_resamples = 500;
  double sample_fraction = 0.8;
  std::optional<Index> top_k;

  Chosen select(SelectorRun& run) override {
    settle_components(run);
    const Vector scores =
        monte_carlo(run, run.x, n_resamples, sample_fraction, 0, run.progress.step(0, 2));
    return {run.cut_ranking(scores, top_k, run.progress.step(1, 2)), scores};
  }
};

struct Randomization final : ModelSelector {
  Index n_permutations = 1000;
  double alpha = 0.05;
  std::string adjust = "none";
  Vector p_values;

  /// Counts the shuffles from `first` whose coefficients are as large as the true response's.
  void count_shuffles(SelectorRun& run, const Shuffler& shuffler, Index first, Index count) {
    Matrix responses = Matrix::unset(run.y.rows, count + 1);
    for (Index k = 0; k <= count; ++k) {
      const Indices sources =
          k < count ? shuffler.draw(run.random(first + k)) : index_range(0, run.y.rows);
      for (Index i = 0; i < run.y.rows; ++i) responses[i][k] = run.y[sources[i]][0];
    }
    const Matrix b = resampled_coefficients(run.context, run.x, responses,
                                            FoldPlan::all_rows(run.x.rows), count_);
    run.counts.add(run.x.cols, count + 1);
    for (Index k = 0; k < count; ++k) {
      for (Index j = 0; j < run.x.cols; ++j)
        p_values[j] += std::abs(b[k][j]) >= std::abs(b[count][j]) ? 1 : 0;
    }
  }

  void adjust_for_false_discoveries() {
    double least = 1;
    for (Index rank = std::ssize(p_values); const Index j : descending_order(p_values)) {
      least = std::min(least, p_values[j] * real(std::ssize(p_values)) / real(rank--));
      p_values[j] = least;
    }
  }

  Chosen select(SelectorRun& run) override {
    require(alpha * real(n_permutations + 1) > 1, "no p-value can be below alpha = ", alpha,
            " with n_permutations = ", n_permutations);
    settle_components(run);
    const Shuffler shuffler(run.units, run.y);
    p_values.assign(run.x.cols, 1.0);
    for (Index done = 0; done < n_permutations;) {
      const Index count = std::min(fits_at_once(run.x), n_permutations - done);
      count_shuffles(run, shuffler, done, count);
      run.progress.report(run.context, real(done += count) / real(n_permutations));
    }
    Vector scores;
    for (double& value : p_values) scores.push_back(1 - (value /= real(n_permutations + 1)));
    if (adjust != "none") adjust_for_false_discoveries();
    Subset kept = column_range(0, run.x.cols);
    std::erase_if(kept, [&](int j) { return p_values[j] >= alpha; });
    return {std::move(kept), std::move(scores)};
  }
};

template <class Method>
void declare_resamples(Declaration<Method>& m) {
  m.parameter("n_resamples", &Method::n_resamples, "Fits that each reliability is taken over.")
      .between(2, kMostRepeats);
  m.parameter("sample_fraction", &Method::sample_fraction, kSampleFractionHelp)
      .strictly_between(0, 1);
}

constexpr const char* kReliabilityHelp =
    "The reliability: the size of a coefficient's mean over its standard deviation.";

}  // namespace

void declare_refits(Registry& registry) {
  Declaration<Uve> uve(registry, "uve_select", "UVE", Kind::kSelector);
  uve.describe(
      "Uninformative variable elimination: keeps the channels whose coefficients are steadier "
      "than those of added noise, when each sample or group is left out in turn.",
      "Centner et al. (1996)");
  uve.info.example = {{"n_components", 5}};
  Uve::declare_components(uve);
  Uve::declare_noise(uve);
  Selector::declare(uve, kReliabilityHelp);
  uve.state("cutoff", &Uve::cutoff, {}, "The reliability that a channel had to exceed.");

  Declaration<MonteCarloUve> mc(registry, "stability_select", "MonteCarloUVE", Kind::kSelector);
  mc.describe(
      "Ranks the channels by how steady their coefficients are over random sets of samples.",
      "Cai, Li and Shao (2008)");
  mc.info.example = mc.info.narrow_example = {{"n_resamples", 30}};
  MonteCarloUve::declare_components(mc);
  declare_resamples(mc);
  declare_top_k(mc, kBestPrefixHelp);
  Selector::declare(mc, kReliabilityHelp);

  Declaration<EnsembleUve> em(registry, "emcuve_select", "EnsembleUVE", Kind::kSelector);
  em.describe("Runs UVE on random sets of samples, with fresh noise each time, and takes a vote.",
              "Han, Wu, Cai, Xu and Yu (2008)");
  em.info.example = em.info.narrow_example = {{"n_runs", 3}, {"n_resamples", 10}};
  EnsembleUve::declare_components(em);
  em.parameter("n_runs", &EnsembleUve::n_runs, "Rounds of UVE.").between(1, kMostRepeats);
  declare_resamples(em);
  em.parameter("vote", &EnsembleUve::vote, kVoteHelp).above_and_at_most(0, 1);
  EnsembleUve::declare_noise(em);
  Selector::declare(em, "The share of the runs that kept this channel.");

  Declaration<Randomization> test(registry, "randomization_select", "RandomizationTest",
                                  Kind::kSelector);
  test.describe("Keeps the channels whose coefficients are larger than shuffled responses give.",
                "Xu, Liu, Cai and Shao (2009)");
  test.info.example = test.info.narrow_example = {{"n_components", 1}, {"n_permutations", 50}};
  Randomization::declare_components(test);
  test.parameter("n_permutations", &Randomization::n_permutations, "Shuffles of the response.")
      .between(1, kMostRepeats);
  test.parameter("alpha", &Randomization::alpha, "A p-value must be below this.")
      .strictly_between(0, 1);
  test.parameter("adjust", &Randomization::adjust, "The correction for testing many channels.")
      .one_of({"none", "benjamini_hochberg"});
  Selector::declare(test, "One less the p-value, before any adjustment.");
  test.state("p_values", &Randomization::p_values, {"features"}, "After any adjustment.");
}

}  // namespace overtone
