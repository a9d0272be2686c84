#pragma once

// What a careful analyst would check before trusting a calibration.

#include "workflow/domain.h"
#include "workflow/search.h"

namespace overtone {

/// A record of row and reason for each sample that deserves a second look, the worst first.
List find_suspects(Span errors, Span y, const Domain& domain, const Distances& held_out);

struct OrderEffect {
  /// The best recipe's RMSECV with folds that are runs of neighbouring rows, over that with random
  /// ones.
  double penalty;
  /// Whether it is large, and more than another dealing of the folds could give.
  bool real;

  /// `spread` is that of the error between dealings.
  static OrderEffect of(double blocked, double usual, double spread);
};
inline constexpr Index kOrderBlocks = 5;
/// Errors that are only rounding are all alike.
double beyond_rounding(double rmse, const Recipe& recipe);
/// RMSECV on all the problem's channels.
double whole_rmse(const Context& context, PlsProblem problem, Index components);
OrderEffect order_effect(const Context& context, const Inputs& inputs, const Search& search);

/// `beats_chance`, with its one case in a hundred shared among the `channels` that selectors could
/// pick. One that follows the response by chance does so in held-out samples of the same set too.
bool beats_chance_of_selection(double rmse, double mean_rmse, double samples, Index channels);

}  // namespace overtone
