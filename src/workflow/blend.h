#pragma once

// How recipes are weighed by their errors.

#include "overtone/matrix.h"

namespace overtone {

/// Weighs a recipe by (least squared error / its own) to this power: RMSECV to the 16th. An
/// infinite power keeps the first of the best alone.
inline constexpr double kBlendPower = 8;

/// The weight of a recipe other than the best, whose weight is one.
double blend_weight(double least, double own, double power);

/// A weighted mean of recipes' outputs, kept up as they arrive.
class Blend {
 public:
  explicit Blend(double power) : power_(power) {}
  void add(double squared_error, Span values);
  Vector mean() const;
  double least_error() const { return least_error_; }
  double total_weight() const { return total_weight_; }

 private:
  double power_;
  double least_error_ = 0;
  double total_weight_ = 0;
  Vector sums_;
};

/// They add up to one.
struct Shares {
  double linear = 1;
  Vector nonlinear;
};

/// Weighs non-linear recipes, by their squared `errors`, beside a linear blend. They make a model
/// larger and slower, so they enter only if one beats every linear recipe, and then only the best
/// and those that earn a hundredth.
Shares share_out(double least_linear, double linear_weight, Span errors, double power);

}  // namespace overtone
