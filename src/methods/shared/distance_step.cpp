#include "methods/shared/distance_step.h"

#include <algorithm>

#include "core/muted.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/linalg.h"
#include "engine/projector.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/latent_step.h"
#include "methods/shared/residual_limit.h"

namespace overtone {

LatentSpace DistanceStep::fit_model(const Context& context, const Inputs& in) const {
  const auto step =
      model_.is_none() ? create("pls", {{"n_components", n_components_}}) : restore_step(model_);
  const auto* latent = dynamic_cast<const LatentStep*>(step.get());
  require(latent != nullptr, "model must have scores and loadings, which ", step->info().name,
          " has not");
  step->fit(context, in);
  return latent->space();
}

Distances DistanceStep::learn_space(const Context& context, const Inputs& in) {
  LatentSpace whole = fit_model(context, in);
  mean_ = std::move(whole.mean);
  scale_ = whole.scale.empty() ? Vector(mean_.size(), 1.0) : std::move(whole.scale);
  rotations_ = std::move(whole.rotations);
  loadings_ = std::move(whole.loadings);
  variances_ = std::move(whole.variances);
  if (rule_ != "held_out") {
    warn_if_set(context, *this, {"cv"}, "unless limit is 'held_out'");
    return parametric() ? Distances() : space().distances(context, in.X());
  }
  const Muted muted(context);
  return held_out_distances(context, in.X(), Units(in), cv_, [&](const Indices& rows) {
    return fit_model(muted.context(), OwnedInputs(in, rows).view());
  });
}

double DistanceStep::limit_of(const Context& context, const Inputs& in, const Distances& known,
                              Vector Distances::*distance) const {
  if (rule_ == "held_out") return distance_limit(known.*distance, Units(in), confidence_);
  if (rule_ == "percentile") return quantile(known.*distance, confidence_);
  if (distance == &Distances::q) return parametric_q_limit(context, in.X());
  const double n = real(in.X().rows);
  const double a = real(components());
  return a == 0 ? 0 : a * (n * n - 1) / (n * (n - a)) * f_quantile(confidence_, a, n - a);
}

double DistanceStep::parametric_q_limit(const Context& context, MatrixView x) const {
  Matrix rest = remove_components(context, x, mean_, rotations_, loadings_);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.cols; ++j) rest[i][j] = (rest[i][j] - mean_[j]) * scale_[j];
  }
  const Transpose smaller = x.rows >= x.cols ? Transpose::kYes : Transpose::kNo;
  Vector variances = symmetric_eigen(context, cross_products(context, rest, smaller)).values;
  for (double& variance : variances) variance = std::max(variance, 0.0) / real(x.rows - 1);
  return variances[0] > 0 ? residual_limit(variances, confidence_) : 0;
}

Indices within_limit(Span values, double limit) {
  Indices within;
  for (const double value : values) within.push_back(value <= limit ? 1 : 0);
  return within;
}

}  // namespace overtone
