#pragma once

// The ways of moving a model that `transfer` weighs.

#include <array>

#include "workflow/transfer_parts.h"

namespace overtone {

/// "none", "offset", or a registered transfer.
struct TransferMethod {
  std::string name;
  Record parameters;

  /// As a line of steps spells it.
  std::string line() const;
  Standardisation fit(const Context& context, MatrixView secondary, MatrixView primary) const;
};

/// The simplest first. None needs more than `rows` shared samples.
std::vector<TransferMethod> transfer_methods(Index rows, Index channels);

/// What is then done to the predictions.
inline constexpr std::array<const char*, 3> kCorrections = {"none", "bias", "slope and bias"};

struct TransferCorrection {
  /// Fitted on the given rows. `kind` is a place in kCorrections.
  TransferCorrection(std::size_t kind, Span predicted, Span wanted, std::span<const Index> rows);
  double operator()(double predicted) const { return slope * predicted + bias; }

  double slope = 1;
  double bias = 0;
};

}  // namespace overtone
