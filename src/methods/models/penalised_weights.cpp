#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/iteration.h"
#include "methods/shared/loop_step.h"
#include "methods/shared/thresholds.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

/// PLS whose weights are X'Y after a penalty has acted on it.
struct PenalisedPls : LoopStep {
  Index max_iter = 500;
  double tol = 1e-10;
  Index n_iter = 0;

  void fit_penalised(const Context& context, const Inputs& in,
                     const std::function<Vector(Vector)>& penalty) {
    const CentredData data = centre(context, in);
    PlsLoop loop(context, data);
    Convergence convergence(context, max_iter);
    bool emptied = false;
    loop.run(asked_components(), [&] {
      Vector w = alternate(loop.cross(), penalty, tol, convergence);
      emptied = length_of(w) == 0 && length_of(loop.pls_weights()) > 0;
      return w;
    });
    n_iter = convergence.report(*this);
    if (emptied) {
      warn(context, text("used ", loop.components(), " of the ", asked_components(),
                         " components asked for, since the penalty leaves the next no weights"));
      adopt(loop.fit());
    } else {
      finish_fit(context, loop.fit(), in.X());
    }
  }
};

struct GroupSparsePls final : PenalisedPls {
  std::optional<Indices> groups;
  double alpha = 0.1;
  std::optional<Index> n_groups_keep;

  void learn(const Context& context, const Inputs& in) override {
    const Index p = in.X().cols;
    require(!groups || std::ssize(*groups) == p, "groups has ", groups ? groups->size() : 0,
            " labels, but X has ", p, " feature(s)");
    if (n_groups_keep) warn_if_set(context, *this, {"alpha"}, "with n_groups_keep");
    const Indices group_of = groups ? dense_codes(*groups) : index_range(0, p);
    Vector sizes(code_count(group_of), 0.0);
    for (const Index group : group_of) sizes[group] += 1;

    fit_penalised(context, in, [&](Vector z) {
      z = unit(std::move(z));
      Vector strengths(sizes.size(), 0.0);
      for (Index j = 0; j < p; ++j) strengths[group_of[j]] += z[j] * z[j] / sizes[group_of[j]];
      for (double& strength : strengths) strength = std::sqrt(strength);
      const double cut = threshold(strengths);
      for (Index j = 0; j < p; ++j) {
        const double strength = strengths[group_of[j]];
        z[j] = strength > cut ? z[j] * (1 - cut / strength) : 0;
      }
      return z;
    });
  }

  double threshold(Vector strengths) const {
    if (!n_groups_keep) return alpha * std::ranges::max(strengths);
    const Index dropped = std::ssize(strengths) - *n_groups_keep;
    return dropped > 0 ? order_statistic(strengths, dropped - 1) : 0;
  }
};

struct FusedSparsePls final : PenalisedPls {
  double l1 = 0.05;
  double fusion = 0.1;

  void learn(const Context& context, const Inputs& in) override {
    fit_penalised(context, in, [&](Vector z) {
      const double largest = largest_size(z);
      for (double& value : z) value = largest > 0 ? value / largest : 0;
      return soft_threshold(total_variation_denoised(z, fusion), l1);
    });
  }
};

}  // namespace

void declare_penalised_weights(Registry& registry) {
  Declaration<GroupSparsePls> group(registry, "group_sparse_pls", "GroupSparsePLS",
                                    Kind::kRegressor);
  group.describe(
      "Group PLS. Each component shrinks whole groups of channels, and drops the weakest.",
      "Liquet, Lafaye de Micheaux, Hejblum and Thiébaut (2016)");
  LoopStep::declare(group, true);
  group.parameter("groups", &GroupSparsePls::groups,
                  "A whole number for each channel, naming its group. None puts each in its own.");
  group
      .parameter("alpha", &GroupSparsePls::alpha,
                 "The threshold, as a share of the strongest group's root mean square; 0 is PLS.")
      .from_and_below(0, 1);
  group
      .parameter("n_groups_keep", &GroupSparsePls::n_groups_keep,
                 "In place of alpha: how many groups each component keeps.")
      .at_least(1);
  declare_iteration(group, kWeightToleranceHelp);

  Declaration<FusedSparsePls> fused(registry, "fused_sparse_pls", "FusedSparsePLS",
                                    Kind::kRegressor);
  fused.describe(
      "PLS with fused-lasso weights, which are zero or level over runs of channels. The penalties "
      "are solved exactly, on X'y scaled to a largest size of one.",
      "Tibshirani, Saunders, Rosset, Zhu and Knight (2005); Witten, Tibshirani and Hastie (2009)");
  LoopStep::declare(fused, true);
  fused.parameter("l1", &FusedSparsePls::l1, "The penalty on the size of each weight.")
      .from_and_below(0, 1);
  fused
      .parameter("fusion", &FusedSparsePls::fusion,
                 "The penalty on each difference between neighbours.")
      .at_least(0);
  declare_iteration(fused, kWeightToleranceHelp);
}

}  // namespace overtone
