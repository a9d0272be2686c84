#include "engine/isolation_trees.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/parallel.h"
#include "core/random.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// The mean depth at which a fully grown tree would isolate one of this many rows.
double expected_depth(Index rows) {
  const auto m = static_cast<double>(rows);
  return rows <= 2 ? m - 1 : 2 * (std::log(m - 1) + std::numbers::egamma) - 2 * (m - 1) / m;
}

Index depth_limit(Index samples) {
  return static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(samples - 1)));
}

class TreeGrower {
 public:
  TreeGrower(MatrixView x, Index samples, Random random)
      : x_(x),
        depth_limit_(depth_limit(samples)),
        random_(random),
        columns_(index_range(0, x.cols)),
        values_(samples) {}

  IsolationTrees grow() && {
    // Floyd's sampling, which takes no shuffle of all the rows.
    Indices rows;
    std::vector<bool> taken(x_.rows);
    for (Index last = x_.rows - std::ssize(values_); last < x_.rows; ++last) {
      const Index drawn = random_.below(last + 1);
      rows.push_back(taken[drawn] ? last : drawn);
      taken[rows.back()] = true;
    }
    split(add_nodes(1), rows, 0);
    return std::move(tree_);
  }

 private:
  Index add_nodes(Index count) {
    const Index first = std::ssize(tree_.children);
    tree_.children.resize(first + count, -1);
    tree_.columns.resize(first + count, 0);
    tree_.values.resize(first + count, 0.0);
    return first;
  }

  /// Gives the node a random cut of a column in which the rows differ, and leaves that column in
  /// values_. False if there is none.
  bool draw_cut(Index node, std::span<const Index> rows) {
    for (Index tried = 0; tried < x_.cols; ++tried) {
      std::swap(columns_[tried], columns_[tried + random_.below(x_.cols - tried)]);
      const Index column = columns_[tried];
      double low = x_[rows[0]][column];
      double high = low;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double value = values_[i] = x_[rows[i]][column];
        low = std::min(low, value);
        high = std::max(high, value);
      }
      if (!(low < high)) continue;
      const double cut = low + random_.uniform() * (high - low);
      tree_.columns[node] = column;
      tree_.values[node] = cut < high ? cut : low;
      return true;
    }
    return false;
  }

  void split(Index node, std::span<Index> rows, Index depth) {
    if (rows.size() < 2 || depth == depth_limit_ || !draw_cut(node, rows)) {
      tree_.values[node] = static_cast<double>(depth) + expected_depth(std::ssize(rows));
      return;
    }
    const double cut = tree_.values[node];
    std::size_t front = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::swap(rows[i], rows[front]);
      front += values_[i] <= cut ? 1 : 0;
    }
    const Index child = add_nodes(2);
    tree_.children[node] = child;
    split(child, rows.first(front), depth + 1);
    split(child + 1, rows.subspan(front), depth + 1);
  }

  MatrixView x_;
  Index depth_limit_;
  Random random_;
  Indices columns_;
  Vector values_;
  IsolationTrees tree_;
};

}  // namespace

IsolationTrees grow_isolation_trees(const Context& context, MatrixView x, Index trees,
                                    Index samples) {
  std::vector<IsolationTrees> grown(trees);
  parallel_for(context, trees,
               [&](Index t) { grown[t] = TreeGrower(x, samples, Random(context.seed, t)).grow(); });
  IsolationTrees all;
  for (const IsolationTrees& tree : grown) {
    const Index root = std::ssize(all.children);
    all.roots.push_back(root);
    for (const Index child : tree.children) all.children.push_back(child < 0 ? -1 : root + child);
    all.columns.insert(all.columns.end(), tree.columns.begin(), tree.columns.end());
    all.values.insert(all.values.end(), tree.values.begin(), tree.values.end());
  }
  return all;
}

IsolationScorer::IsolationScorer(const IsolationTrees& trees, Index samples, Index width)
    : lengths_(trees.values), samples_(samples) {
  const Index count = std::ssize(trees.children);
  require(samples >= 2 && !trees.roots.empty(), "the forest has no trees of two or more samples");
  for (const Index root : trees.roots) {
    require(root >= 0 && root < count, "a tree starts at node ", root, " of ", count);
    roots_.push_back(static_cast<std::uint32_t>(root));
  }
  nodes_.reserve(count);
  for (Index node = 0; node < count; ++node) {
    const Index child = trees.children[node];
    const Index column = trees.columns[node];
    const bool leaf = child == -1;
    require((leaf || (child > node && child < count - 1)) && column >= 0 && column < width, "node ",
            node, " leads outside the forest or the spectrum");
    nodes_.push_back({leaf ? std::numeric_limits<double>::infinity() : trees.values[node],
                      static_cast<std::uint32_t>(column),
                      static_cast<std::uint32_t>(leaf ? node : child)});
  }
}

Vector IsolationScorer::scores(const Context& context, MatrixView x) const {
  const VectorOps ops(context);
  const Index depth = depth_limit(samples_);
  const double usual = static_cast<double>(roots_.size()) * expected_depth(samples_);
  Vector out(x.rows);
  parallel_ranges(context, x.rows, row_grain(depth * std::ssize(roots_)),
                  [&](Index first, Index last) {
                    std::vector<std::uint32_t> places;
                    for (Index i = first; i < last; ++i) {
                      ops.check_row(x, i);
                      const double* row = x[i];
                      places = roots_;
                      for (Index level = 0; level < depth; ++level) {
                        for (std::uint32_t& place : places) {
                          const Node& node = nodes_[place];
                          place = node.child + (row[node.column] > node.cut ? 1 : 0);
                        }
                      }
                      double length = 0;
                      for (const std::uint32_t place : places) length += lengths_[place];
                      out[i] = std::exp2(-length / usual);
                    }
                  });
  return out;
}

}  // namespace overtone
