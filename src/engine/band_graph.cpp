#include "engine/band_graph.h"

#include <algorithm>

#include "backend/band_arithmetic.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr std::size_t kMostBandNodes = 30000;
/// A GPU waits for a run of fetches as for one.
constexpr int kFetchedTogether = 4;

bool commutes(BandOp op) {
  constexpr BandOp kOps[] = {BandOp::kAdd,      BandOp::kMultiply, BandOp::kEqual,
                             BandOp::kUnequal,  BandOp::kBitAnd,   BandOp::kBitOr,
                             BandOp::kCappedAdd};
  return std::ranges::count(kOps, op) > 0;
}

void check_node_count(std::size_t count) {
  require(count < kMostBandNodes, "the expression has more than ", kMostBandNodes, " operations");
}

}  // namespace

int BandGraph::add(const Node& node) {
  if (node.op != BandOp::kFetch && !gives_output(node.op) && (node.a & node.b & node.c) < 0) {
    return constant(node.type, band_value({node.op, node.type, node.other}, word(node.a),
                                          word(node.b), word(node.c)));
  }
  check_node_count(nodes_.size());
  const auto number = static_cast<int>(nodes_.size());
  if (!gives_output(node.op)) {
    const auto [entry, added] = known_nodes_.try_emplace(node, number);
    if (!added) return entry->second;
  }
  nodes_.push_back(node);
  return number;
}

int BandGraph::constant(ElementType type, std::uint64_t word) {
  check_node_count(constants_.size());
  const auto [entry, added] =
      known_constants_.try_emplace({type, word}, ~static_cast<int>(constants_.size()));
  if (added) constants_.push_back(word);
  return entry->second;
}

std::vector<int> BandGraph::order_for(std::span<const int> outputs) const {
  const auto count = static_cast<int>(nodes_.size());
  std::vector<bool> waiting(count);
  for (const int output : outputs) waiting[output] = true;
  std::vector<int> fetches;
  for (int i = count - 1; i >= 0; --i) {
    if (!waiting[i]) continue;
    if (nodes_[i].op == BandOp::kFetch) {
      fetches.push_back(i);
      continue;
    }
    for (const int used : {nodes_[i].a, nodes_[i].b, nodes_[i].c}) {
      if (used >= 0) waiting[used] = true;
    }
  }
  std::vector<int> order;
  for (int i = 0; i < count; ++i) {
    if (!waiting[i]) continue;
    if (nodes_[i].op != BandOp::kFetch) order.push_back(i);
    for (int k = 0; nodes_[i].op == BandOp::kFetch && k < kFetchedTogether && !fetches.empty();
         ++k) {
      order.push_back(fetches.back());
      waiting[fetches.back()] = false;
      fetches.pop_back();
    }
  }
  return order;
}

BandProgram BandGraph::schedule(std::span<const int> outputs) const {
  const std::vector<int> order = order_for(outputs);
  std::vector<int> uses(nodes_.size());
  for (const int i : order) {
    for (const int used : {nodes_[i].a, nodes_[i].b, nodes_[i].c}) {
      if (used >= 0 && nodes_[i].op != BandOp::kFetch) ++uses[used];
    }
  }

  BandProgram program{.constants = constants_};
  std::vector<std::size_t> step_of(nodes_.size());
  std::vector<std::int16_t> free_slots;
  const auto take_slot = [&] {
    if (free_slots.empty()) return static_cast<std::int16_t>(program.slots++);
    const std::int16_t slot = free_slots.back();
    free_slots.pop_back();
    return slot;
  };
  const auto use = [&](int node, bool from_slot) {
    if (node < 0) return static_cast<std::int16_t>(node);
    BandInstruction& source = program.steps[step_of[node]];
    source.needs_slot |= from_slot;
    if (--uses[node] == 0) free_slots.push_back(source.target);
    return source.target;
  };

  std::int16_t stores = 0;
  int latest = ~0;
  for (const int i : order) {
    Node node = nodes_[i];
    BandInstruction step{node.op, node.type, node.other,
                         static_cast<std::uint8_t>(element_bytes(node.other))};
    // These change the size of the elements, so they cannot work in place.
    const bool apart = node.op == BandOp::kFetch || node.op == BandOp::kConvert;
    if (apart) step.target = take_slot();
    if (node.op == BandOp::kFetch) {
      step.a = static_cast<std::int16_t>(node.a);
      if (!program.steps.empty()) program.steps.back().more_fetches = true;
    } else {
      if (commutes(node.op) && node.b == latest) std::swap(node.a, node.b);
      step.a_is_latest = node.a >= 0 && node.a == latest;
      step.a = use(node.a, !step.a_is_latest);
      step.b = use(node.b, true);
      step.c = use(node.c, true);
      latest = gives_output(node.op) ? node.a : i;
    }
    if (node.op == BandOp::kStore) {
      step.target = stores++;
    } else if (gives_output(node.op)) {
      step.target = static_cast<std::int16_t>(program.totals.size());
      program.totals.push_back(step);
    } else if (!apart) {
      step.target = take_slot();
    }
    step_of[i] = program.steps.size();
    program.steps.push_back(step);
  }
  return program;
}

}  // namespace overtone
