#pragma once

// The types of band math. Each integer carries the range that its operands allow, and is computed
// in a type that holds all of it.

#include <optional>

#include "engine/band_graph.h"

namespace overtone {

struct BandTerm {
  int node;
  /// Its work type. A truth value stays in the type that was compared.
  ElementType held;
  /// What it is, and is stored as.
  ElementType type;
  __int128_t low = 0;
  __int128_t high = 0;
  /// A plain number, which takes the type of the array that it meets.
  bool weak = false;
};

class BandTerms {
 public:
  BandGraph& graph() { return graph_; }

  BandTerm input(int number, ElementType type);
  BandTerm number(Index value);
  BandTerm number(double value);

  /// Sums, differences, products, rounded quotients, remainders, minima and maxima.
  BandTerm arithmetic(BandOp op, const BandTerm& a, const BandTerm& b);
  /// An operation whose result is real, whatever its operands.
  BandTerm real(BandOp op, const BandTerm& a, const std::optional<BandTerm>& b = {});
  BandTerm compare(BandOp op, const BandTerm& a, const BandTerm& b);
  /// kBitAnd or kBitOr, of integers or of truth values.
  BandTerm bits(BandOp op, const BandTerm& a, const BandTerm& b);
  BandTerm shift(const BandTerm& a, const BandTerm& places, bool right);
  BandTerm power(const BandTerm& base, const BandTerm& exponent);
  BandTerm negative(const BandTerm& a);
  BandTerm absolute(const BandTerm& a);
  BandTerm truth(const BandTerm& a);
  BandTerm where(const BandTerm& test, const BandTerm& yes, const BandTerm& no);
  BandTerm cast(const BandTerm& a, ElementType type);

  /// The node that stores or reduces a term.
  int output(BandOp op, const BandTerm& a);

 private:
  int in_type(const BandTerm& a, ElementType type);
  BandTerm apply(BandOp op, BandTerm result, const BandTerm& a, const BandTerm& b);

  BandGraph graph_;
};

}  // namespace overtone
