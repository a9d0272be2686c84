#include "workflow/blend.h"

#include <cmath>

#include "core/statistics.h"

namespace overtone {

void Blend::add(double squared_error, Span values) {
  double weight = 1;
  if (sums_.empty() || squared_error < least_error_) {
    const double fading = sums_.empty() ? 0 : std::pow(squared_error / least_error_, power_);
    sums_.resize(values.size());
    for (double& sum : sums_) sum *= fading;
    total_weight_ *= fading;
    least_error_ = squared_error;
  } else {
    weight = blend_weight(least_error_, squared_error, power_);
  }
  total_weight_ += weight;
  for (std::size_t i = 0; i < values.size(); ++i) sums_[i] += weight * values[i];
}

Vector Blend::mean() const {
  Vector out = sums_;
  for (double& value : out) value /= total_weight_;
  return out;
}

double blend_weight(double least, double own, double power) {
  if (std::isinf(power)) return 0;
  return own > least ? std::pow(least / own, power) : 1;
}

Shares share_out(double least_linear, double linear_weight, Span errors, double power) {
  Shares shares{.nonlinear = Vector(errors.size(), 0.0)};
  if (errors.empty()) return shares;
  const Index best = argmin(errors);
  if (!(errors[best] < least_linear)) return shares;
  shares.linear = linear_weight * blend_weight(errors[best], least_linear, power);
  for (Index i = 0; i < std::ssize(errors); ++i)
    shares.nonlinear[i] = i == best ? 1 : blend_weight(errors[best], errors[i], power);
  const double least = (shares.linear + sum(shares.nonlinear)) / 100;
  for (double& share : shares.nonlinear) share = share < least && share < 1 ? 0 : share;
  const double total = shares.linear + sum(shares.nonlinear);
  shares.linear /= total;
  for (double& share : shares.nonlinear) share /= total;
  return shares;
}

}  // namespace overtone
