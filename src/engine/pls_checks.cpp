#include "engine/pls_checks.h"

#include <algorithm>

#include "core/checks.h"
#include "overtone/error.h"

namespace overtone {
namespace {

void check_split_weights(const PlsProblem& problem) {
  const FoldPlan& plan = problem.plan;
  const Span weights = problem.sample_weight;
  const auto weighted = [&](Index row) { return weights.empty() || weights[row] > 0; };
  const Index total = std::ranges::count_if(index_range(0, plan.rows()), weighted);
  for (Index s = 0; s < plan.size(); ++s) {
    const Split& split = plan[s];
    Index count =
        plan.is_partition() ? total - std::ranges::count_if(plan.test_rows(s), weighted) : 0;
    for (std::size_t i = 0; !plan.is_partition() && i < split.train.size(); ++i) {
      if (weighted(split.train[i]) && (split.weights.empty() || split.weights[i] > 0)) ++count;
    }
    require(count > 0, "every training row of split ", s, " has a weight of zero");
  }
}

}  // namespace

void check_problem(const PlsProblem& problem) {
  const Index n = problem.x.rows;
  require(!problem.x.empty(), "X is empty");
  require(problem.y.rows == n, "y has ", problem.y.rows, " samples, but X has ", n);
  require(problem.plan.rows() == n, "the folds cover ", problem.plan.rows(), " samples, but X has ",
          n);
  require(problem.components >= 1 && problem.components <= kMostComponents,
          "the number of components must be from 1 to ", kMostComponents, "; got ",
          problem.components);
  require(problem.responses >= 1 && problem.responses <= problem.y.cols, "a fit needs ",
          problem.responses, " responses, but y has ", problem.y.cols);
  check_sample_weight(problem.sample_weight, n);
  if (!problem.sample_weight.empty() || !problem.plan.is_partition()) check_split_weights(problem);
}

void check_variant(const PlsProblem& problem, const Variant& variant, Index number) {
  const std::vector<int>& columns = variant.columns;
  require(!columns.empty(), "subset ", number, " has no channels");
  int disorder = 0;
  for (std::size_t j = 1; j < columns.size(); ++j) disorder |= columns[j] <= columns[j - 1] ? 1 : 0;
  require(disorder == 0 && columns.front() >= 0 && columns.back() < problem.x.cols, "subset ",
          number, " must list channels below ", problem.x.cols, " in ascending order");
  require(variant.scale.empty() || variant.scale.size() == columns.size(), "subset ", number,
          " needs one scale for each channel");
  require(variant.view == nullptr ||
              (variant.view->inputs() == variant.width() && variant.view->outputs() > 0),
          "the operator of subset ", number, " does not fit its channels");
  require(variant.bank == nullptr ||
              (variant.bank->width() == variant.width() && !variant.stages.empty() &&
               variant.view == nullptr && !problem.simpls),
          "the bank of subset ", number, " needs its channels and a stage, and no view or SIMPLS");
  require(variant.base == nullptr || (variant.scale.empty() && !variant.base->empty()), "subset ",
          number, " needs a base with channels, and no scale");
  require(variant.rule != Rule::kContribution || (problem.responses == 1 && !variant.has_view()),
          "the rule of subset ", number, " takes one response and no operator");
  require(
      variant.first_response >= 0 && variant.first_response + problem.responses <= problem.y.cols,
      "subset ", number, " names a response that y lacks");
  require(variant.first_split >= 0 && variant.first_split < variant.last_split &&
              variant.last_split <= problem.plan.size(),
          "subset ", number, " names splits that the plan lacks");
}

}  // namespace overtone
