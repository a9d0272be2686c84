#include "methods/shared/max_min.h"

#include <algorithm>
#include <limits>
#include <queue>

namespace overtone {
namespace {

constexpr Index kLargestRound = 2048;
constexpr Partner kNobody{-1, 0};

struct Nearer {
  bool operator()(Partner a, Partner b) const { return b.farther_than(a); }
};

/// The `count` farthest places that are not taken, or all there are. The nearest of them is last.
std::vector<Partner> farthest_places(Span nearest, const std::vector<char>& taken, Index count) {
  std::vector<Partner> best;
  double floor = kNobody.distance;
  const auto trim = [&] {
    if (std::ssize(best) < count) return;
    std::ranges::nth_element(best, best.begin() + count - 1, &Partner::farther_than);
    best.resize(count);
    floor = best.back().distance;
  };
  for (Index place = 0; place < std::ssize(nearest); ++place) {
    if (nearest[place] <= floor || taken[place] != 0) continue;
    best.push_back({nearest[place], place});
    if (std::ssize(best) == 2 * count) trim();
  }
  trim();
  return best;
}

/// A round lists the likeliest next picks, and picks among them alone for as long as no other row
/// could win. Only then are all the other rows compared with its picks, in one matrix product.
class Selection {
 public:
  Selection(HeldPoints& points, Indices picks, Index sets)
      : points_(points),
        picks_(std::move(picks)),
        sets_(sets),
        rest_(index_range(0, points.x().rows)),
        nearest_(sets, Vector(rest_.size(), std::numeric_limits<double>::infinity())),
        rivals_(sets) {
    drop(picks_);
  }

  const Indices& picks() const { return picks_; }

  /// Makes from one to `size` picks.
  void run_round(Index size) {
    compare_with_new_picks();
    const Indices listed = list_likeliest(size);
    Indices rows;
    for (const Index place : listed) rows.push_back(rest_[place]);

    // A listed row matters to a set only while it is no nearer than the set's rival.
    const Index turn = std::ssize(picks_);
    std::vector<std::priority_queue<Partner, std::vector<Partner>, Nearer>> queues(sets_);
    Vector limits(size, 0.0);
    for (Index t = turn; t < turn + std::min(size, sets_); ++t) {
      for (Index i = 0; i < size; ++i) {
        const Partner own{nearest_[t % sets_][listed[i]], listed[i]};
        if (rivals_[t % sets_].farther_than(own)) continue;
        queues[t % sets_].push({own.distance, i});
        limits[i] = std::max(limits[i], own.distance);
      }
    }
    const CloseLists close = points_.close_pairs(rows, limits);

    std::vector<char> picked(size);
    Indices places;
    while (std::ssize(places) < size) {
      const Index set = std::ssize(picks_) % sets_;
      Vector& nearest = nearest_[set];
      auto& queue = queues[set];
      if (queue.empty()) break;
      const auto [queued, i] = queue.top();
      queue.pop();
      const Partner now{nearest[listed[i]], listed[i]};
      if (picked[i] != 0 || rivals_[set].farther_than(now)) continue;
      if (now.distance < queued) {
        queue.push({now.distance, i});
        continue;
      }
      picked[i] = 1;
      picks_.push_back(rows[i]);
      places.push_back(listed[i]);
      for (const ClosePair& pair : close.around(i)) {
        nearest[listed[pair.own]] = std::min(nearest[listed[pair.own]], pair.distance);
      }
    }
    drop(places);
  }

 private:
  void compare_with_new_picks() {
    const Index count = std::ssize(picks_);
    for (Index first = compared_; first < std::min(count, compared_ + sets_); ++first) {
      Indices own;
      for (Index t = first; t < count; t += sets_) own.push_back(picks_[t]);
      points_.find_nearer(rest_, own, nearest_[first % sets_]);
    }
    compared_ = count;
  }

  /// A place for each of the next turns, in ascending order. It sets the rivals.
  Indices list_likeliest(Index size) {
    std::vector<char> taken(rest_.size());
    Indices listed;
    for (Index t = 0; t < std::min(size, sets_); ++t) {
      const Index set = (std::ssize(picks_) + t) % sets_;
      const Index turns = 1 + (size - 1 - t) / sets_;
      const std::vector<Partner> best = farthest_places(nearest_[set], taken, turns + 1);
      rivals_[set] = std::ssize(best) > turns ? best.back() : kNobody;
      for (Index i = 0; i < turns; ++i) {
        taken[best[i].row] = 1;
        listed.push_back(best[i].row);
      }
    }
    std::ranges::sort(listed);
    return listed;
  }

  void drop(Indices places) {
    std::ranges::sort(places);
    places.push_back(std::ssize(rest_));
    const auto close_up = [&](auto& values) {
      auto end = values.begin() + places[0];
      for (std::size_t i = 1; i < places.size(); ++i) {
        end = std::copy(values.begin() + places[i - 1] + 1, values.begin() + places[i], end);
      }
      values.erase(end, values.end());
    };
    close_up(rest_);
    for (Vector& own : nearest_) close_up(own);
  }

  HeldPoints& points_;
  Indices picks_;
  Index sets_;
  /// How many picks `nearest_` allows for.
  Index compared_ = 0;
  /// The rows not picked yet, ascending. A place is a position in this list.
  Indices rest_;
  /// For each set and place.
  std::vector<Vector> nearest_;
  /// For each set, a place that no unlisted one is farther than.
  std::vector<Partner> rivals_;
};

}  // namespace

Indices max_min_order(const Context& context, HeldPoints& points, Indices picks, Index sets,
                      Index count) {
  Selection selection(points, std::move(picks), sets);
  const Index rows = points.x().rows;
  // A list costs up to the square of its length, and a round at least a pass over the rows.
  const auto least = static_cast<Index>(2 + std::sqrt(static_cast<double>(rows)) / 2);
  const Index most = std::clamp(rows / 8, least, std::max(least, kLargestRound));
  for (Index size = least, done = std::ssize(selection.picks()); done < count;) {
    selection.run_round(std::min(size, count - done));
    const Index made = std::ssize(selection.picks()) - done;
    done += made;
    size = std::clamp(3 * made, least, most);
    context.progress("selecting", static_cast<double>(done) / static_cast<double>(count));
  }
  return selection.picks();
}

}  // namespace overtone
