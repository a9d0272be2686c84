#include "methods/shared/limit_filter.h"

#include "core/statistics.h"

namespace overtone {
namespace {

Indices at_most(Span values, double limit) {
  Indices keep(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) keep[i] = values[i] <= limit ? 1 : 0;
  return keep;
}

}  // namespace

Indices LimitFilter::mask(const Context& context, const Inputs& in) const {
  return at_most(statistic(context, in), limit);
}

void LimitFilter::judge_training(double training_limit) {
  training_mask = at_most(training_statistic, training_limit);
}

void LimitFilter::reject_share(double contamination) {
  limit = threshold ? *threshold : quantile(training_statistic, 1 - contamination);
  judge_training(limit);
}

void PcaFilter::keep(const Context& context, const LatentSpace& space, Index count,
                     const char* why) {
  if (n_components && count < *n_components) {
    warn(context,
         text("used ", count, " components, ", why, ", for the ", *n_components, " asked for"));
  }
  used = count;
  mean = space.mean;
  components = Matrix(space.rotations.view().row_range(0, count));
  variances.assign(space.variances.begin(), space.variances.begin() + count);
}

void PcaFilter::learn_components(const Context& context, MatrixView x, Index usual) {
  const LatentSpace found = principal_components(context, x, n_components.value_or(usual)).space;
  require(!found.variances.empty(), "all the spectra are the same");
  keep(context, found, std::ssize(found.variances));
}

}  // namespace overtone
