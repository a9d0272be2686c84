#pragma once

#include "backend/point_set.h"

namespace overtone::scalar {

/// Measures every pair.
class PlainPoints final : public PointSet {
 public:
  PlainPoints(const Context& context, MatrixView x) : context_(context), x_(x) {}

  void add_responses(const Responses& responses) override { responses_ = responses; }

  void find_nearer(Rows rows, Rows others, std::span<double> nearest) override {
    each_pair(rows, others, [&](int i, int /*j*/, double distance) {
      nearest[i] = std::min(nearest[i], distance);
    });
  }

  void find_farther(Rows rows, Rows others, std::span<Partner> farthest) override {
    each_pair(rows, others, [&](int i, int j, double distance) {
      const Partner own{distance, others[j]};
      if (own.farther_than(farthest[i])) farthest[i] = own;
    });
  }

  std::vector<ClosePair> close_pairs(Rows rows, Span limits) override {
    std::vector<ClosePair> pairs;
    each_pair(rows, rows, [&](int i, int j, double distance) {
      if (i != j && distance < limits[i]) pairs.push_back({i, j, distance});
    });
    return pairs;
  }

 private:
  template <class Visit>
  void each_pair(Rows rows, Rows others, Visit visit) const {
    for (int i = 0; i < std::ssize(rows); ++i) {
      context_.checkpoint();
      for (int j = 0; j < std::ssize(others); ++j) {
        double square = 0;
        for (Index k = 0; k < x_.cols; ++k) {
          const double step = x_[rows[i]][k] - x_[others[j]][k];
          square += step * step;
        }
        visit(i, j, responses_.distance(square, responses_.gap(rows[i], others[j])));
      }
    }
  }

  Context context_;
  MatrixView x_;
  Responses responses_;
};

}  // namespace overtone::scalar
