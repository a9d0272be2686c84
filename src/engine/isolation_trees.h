#pragma once

// The isolation forest of Liu, Ting and Zhou (2008).

#include "overtone/context.h"

namespace overtone {

/// The nodes of all the trees, numbered together.
struct IsolationTrees {
  Indices roots;
  /// The child for values up to the cut; the other is the next node. A leaf has -1.
  Indices children;
  Indices columns;
  /// The cut, or a leaf's path length.
  Vector values;
};

/// Each tree has its own random stream, and `samples` rows drawn without replacement.
IsolationTrees grow_isolation_trees(const Context& context, MatrixView x, Index trees,
                                    Index samples);

/// The trees, laid out so that a row descends all of them at once and without branches.
class IsolationScorer {
 public:
  IsolationScorer() = default;
  /// Refuses trees that lead outside the nodes, or outside rows of this width.
  IsolationScorer(const IsolationTrees& trees, Index samples, Index width);

  /// Refuses missing values, as check_finite does.
  Vector scores(const Context& context, MatrixView x) const;

 private:
  /// A leaf has an infinite cut and is its own child.
  struct Node {
    double cut;
    std::uint32_t column;
    std::uint32_t child;
  };

  std::vector<Node> nodes_;
  std::vector<std::uint32_t> roots_;
  Vector lengths_;
  Index samples_ = 0;
};

}  // namespace overtone
