#pragma once

#include <map>
#include <tuple>

#include "backend/band_program.h"

namespace overtone {

/// The operations of an expression, each listed once and after those that it uses.
class BandGraph {
 public:
  struct Node {
    BandOp op;
    ElementType type;
    ElementType other = ElementType::kBool;
    /// Nodes, or ~k for constant k. A fetch's `a` is the input's number.
    int a = ~0;
    int b = ~0;
    int c = ~0;
    bool operator<(const Node& o) const {
      return std::tie(op, type, other, a, b, c) < std::tie(o.op, o.type, o.other, o.a, o.b, o.c);
    }
  };

  /// An operation on constants gives a constant.
  int add(const Node& node);
  int constant(ElementType type, std::uint64_t word);
  Node node(int number) const { return nodes_[number]; }
  std::uint64_t word(int constant) const { return constants_[~constant]; }

  /// Runs the nodes that these outputs need. Stores, and totals, are numbered as they are listed.
  BandProgram schedule(std::span<const int> outputs) const;

 private:
  std::vector<int> order_for(std::span<const int> outputs) const;

  std::vector<Node> nodes_;
  std::map<Node, int> known_nodes_;
  /// The first is for operands that an operation lacks.
  std::vector<std::uint64_t> constants_{0};
  std::map<std::pair<ElementType, std::uint64_t>, int> known_constants_;
};

}  // namespace overtone
