#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "core/memory_budget.h"
#include "core/random.h"
#include "core/real.h"
#include "core/statistics.h"
#include "core/units.h"
#include "engine/centred_data.h"
#include "engine/column_spread.h"
#include "engine/matrix_vector.h"
#include "engine/pls_batch.h"
#include "engine/projector.h"
#include "engine/rows.h"
#include "methods/shared/fit_warnings.h"
#include "methods/shared/linear_step.h"

namespace overtone {
namespace {

/// The mean of many PLS models.
struct Ensemble : LinearStep {
  Index n_components = 2;
  Index n_estimators = 50;
  bool scale = false;
  Matrix member_coef;
  Vector member_intercept;
  Indices found;

  /// Checks X, and makes room for the members.
  PlsProblem begin(const Context& context, const Inputs& in, Index members, Index width) {
    const MatrixView x = in.X();
    const Index q = in.y().cols;
    const Index components = std::min({n_components, x.rows - 1, width});
    require_memory(
        real(members) * (real(x.cols) * real(q + 3 * components + 6) + real(x.rows) * real(4 + q)),
        "so many members", "lower n_estimators");
    centre_ = column_spread(context, x).mean;
    member_coef = Matrix(members * q, x.cols);
    member_intercept.assign(members * q, 0.0);
    found.assign(members, 0);
    return {.x = x,
            .y = in.y(),
            .components = components,
            .responses = q,
            .autoscale_x = scale,
            .autoscale_y = scale};
  }

  void keep_member(Index member, const PlsFit& fit, const std::vector<int>& columns) {
    const Matrix own = fit.coefficients(fit.components);
    const Vector intercepts = fit.intercepts(own);
    for (Index r = 0; r < own.rows(); ++r) {
      const Index row = member * own.rows() + r;
      for (Index j = 0; j < own.cols(); ++j) member_coef[row][columns[j]] = own[r][j];
      member_intercept[row] = intercepts[r];
    }
    found[member] = fit.components;
  }

  void finish(const Context& context, const Inputs& in) {
    const VectorOps ops(context);
    const Index q = in.y().cols;
    const double share = 1 / real(std::ssize(found));
    Matrix coefficients(q, in.X().cols);
    Vector levels(q, 0.0);
    for (Index row = 0; row < member_coef.rows(); ++row) {
      ops.add(share, member_coef.row(row), coefficients[row % q]);
      levels[row % q] += share * (member_intercept[row] + ops.dot(member_coef.row(row), centre_));
    }
    const CentredTable y = centre_table(context, in.y(), {}, Scaling::kDropConstants);
    if (warn_of_constants(context, *this, y.mean, y.scale))
      warn_of_shortfall(context, *this, n_components, std::ranges::min(found), in.X());
    keep_model(std::move(coefficients), std::move(centre_), levels);
  }

  void finish_loading() override {
    require(responses() > 0 && member_coef.rows() % responses() == 0 && !member_coef.empty(),
            "member_coef must have a row for each member and response");
  }

  /// A column for each row of member_coef.
  Matrix member_predictions(const Context& context, MatrixView x) const {
    Matrix out = scores_of(context, x, {}, member_coef);
    for (Index i = 0; i < x.rows; ++i) VectorOps(context).add(1, member_intercept, out[i]);
    return out;
  }

  Matrix spread(const Context& context, const Inputs& in) const {
    const Matrix each = member_predictions(context, in.X());
    const Index q = responses();
    return map_rows(context, each.rows(), q, each.cols(), [&](Index i, double* out) {
      const MatrixView own(each[i], each.cols() / q, q);
      for (Index r = 0; r < q; ++r)
        out[r] = own.rows > 1 ? standard_deviation(column_of(own, r)) : 0;
    });
  }

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.info.example = {{"n_components", 5}, {"n_estimators", 20}};
    LinearStep::declare(m);
    m.parameter("n_components", &Ensemble::n_components, "Of each member.").at_least(1);
    m.parameter("n_estimators", &Ensemble::n_estimators, "The number of members.").between(1, 1e5);
    m.parameter("scale", &Ensemble::scale,
                "Each member divides channels and responses by their standard deviations.");
    m.is_random();
    m.runs_on_device();
    m.state("member_coef", &Ensemble::member_coef, {"rows", "features"},
            "A row for each response, member after member.");
    m.state("member_intercept", &Ensemble::member_intercept, {"rows"}, "Likewise.");
    m.operation("spread", &Ensemble::spread, {"samples", "responses"},
                "The standard deviation of the members' predictions. It is no prediction error.");
  }

 private:
  Vector centre_;
};

struct Bagging final : Ensemble {
  std::optional<double> oob_rmse;

  /// members x samples: how often each was drawn.
  Matrix draw(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index n = in.X().rows;
    return map_rows(context, n_estimators, n, 8 * n, [&](Index member, double* out) {
      Random random(context.seed, member, 0, stream_named(info().name));
      Vector of_unit(units.count(), 0.0);
      for (Index k = 0; k < units.count(); ++k) of_unit[random.below(units.count())] += 1;
      for (Index i = 0; i < n; ++i) out[i] = of_unit[units.of_row[i]];
    });
  }

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const Index members = in.has("draws") ? in.get("draws").cols : n_estimators;
    PlsProblem problem = begin(context, in, members, x.cols);
    const Matrix counts = in.has("draws") ? transposed(in.get("draws")) : draw(context, in);
    std::vector<Split> splits(members);
    for (Index member = 0; member < members; ++member) {
      for (Index i = 0; i < x.rows; ++i) {
        require(counts[member][i] >= 0, "draws must not be negative; sample ", i, " has ",
                counts[member][i]);
        if (counts[member][i] == 0) continue;
        splits[member].train.push_back(i);
        splits[member].weights.push_back(counts[member][i]);
      }
      require(!splits[member].train.empty(), "draws has no sample for member ", member);
    }
    problem.plan = FoldPlan::from_lists(x.rows, std::move(splits));
    Variant all;
    all.use_columns(0, x.cols);
    for (Index member = 0; const PlsFit& fit : fit_pls(context, std::move(problem)))
      keep_member(member++, fit, all.columns);
    finish(context, in);
    oob_rmse = out_of_bag_error(member_predictions(context, x), counts, in.y());
  }

  static std::optional<double> out_of_bag_error(MatrixView each, MatrixView counts, MatrixView y) {
    Vector errors;
    for (Index i = 0; i < y.rows; ++i) {
      for (Index r = 0; r < y.cols; ++r) {
        double total = 0;
        double votes = 0;
        for (Index member = 0; member < counts.rows; ++member) {
          const double vote = counts[member][i] == 0 ? 1 : 0;
          total += vote * each[i][member * y.cols + r];
          votes += vote;
        }
        if (votes > 0) errors.push_back(total / votes - y[i][r]);
      }
    }
    return errors.empty() ? std::nullopt : std::optional(root_mean_square(errors));
  }
};

struct RandomSubspaces final : Ensemble {
  std::optional<Index> max_features;

  void learn(const Context& context, const Inputs& in) override {
    const Index p = in.X().cols;
    const Index width = max_features.value_or(std::max<Index>(1, p / 2));
    require(width <= p, "max_features is ", width, ", but X has ", p, " feature(s)");
    PlsProblem problem = begin(context, in, n_estimators, width);
    problem.plan = FoldPlan::all_rows(in.X().rows);
    problem.expected_variants = n_estimators;
    PlsBatch(context, std::move(problem))
        .run(
            n_estimators, {.models = true},
            [&](Index member, Variant& variant) {
              const Indices order =
                  Random(context.seed, member, 0, stream_named(info().name)).permutation(p);
              variant.columns.assign(order.begin(), order.begin() + width);
              std::ranges::sort(variant.columns);
            },
            [&](Index member, const Job& job) {
              keep_member(member, job.fits[0], job.variant.columns);
            });
    finish(context, in);
  }
};

}  // namespace

void declare_ensembles(Registry& registry) {
  Declaration<Bagging> bagging(registry, "bagging_pls", "BaggingPLS", Kind::kRegressor);
  bagging.describe(
      "The mean of PLS models on bootstrap samples. Groups, if given, are drawn whole.",
      "Breiman (1996)");
  Ensemble::declare(bagging);
  bagging.accepts_groups();
  bagging.accepts(
      "draws",
      "In place of random ones: a column for each member, with how often it takes each sample.");
  bagging.state("oob_rmse", &Bagging::oob_rmse, {},
                "The error of each sample's prediction by the members that did not draw it.");

  Declaration<RandomSubspaces> subspaces(registry, "random_subspace_pls", "RandomSubspacePLS",
                                         Kind::kRegressor);
  subspaces.describe("The mean of PLS models on random subsets of the channels.", "Ho (1998)");
  Ensemble::declare(subspaces);
  subspaces
      .parameter("max_features", &RandomSubspaces::max_features,
                 "The channels of each member; none means half.")
      .at_least(1);
}

}  // namespace overtone
