#include "core/random.h"

#include <cmath>
#include <numbers>

namespace overtone {
namespace {

using Word = std::uint64_t;
__extension__ using Wide = unsigned __int128;

std::array<Word, 4> philox(std::array<Word, 4> x, std::array<Word, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const Wide a = Wide{0xD2E7470EE14C6C93} * x[0];
    const Wide b = Wide{0xCA5A826395121157} * x[2];
    x = {static_cast<Word>(b >> 64) ^ x[1] ^ key[0], static_cast<Word>(b),
         static_cast<Word>(a >> 64) ^ x[3] ^ key[1], static_cast<Word>(a)};
    key[0] += 0x9E3779B97F4A7C15;
    key[1] += 0xBB67AE8584CAA73B;
  }
  return x;
}

}  // namespace

Random::Random(Word seed, Word item, Word draw, Word stream)
    : key_{seed, item}, counter_{0, draw, stream, 0} {}

Word Random::word() {
  if (used_ == 4) {
    ++counter_[0];
    block_ = philox(counter_, key_);
    used_ = 0;
  }
  return block_[used_++];
}

double Random::uniform() { return static_cast<double>(word() >> 11) * 0x1p-53; }

Index Random::below(Index bound) {
  const auto range = static_cast<Word>(bound);
  Word value = word();
  // The first test spares nearly every draw a division.
  while (value < range && value < -range % range) value = word();
  return static_cast<Index>(value % range);
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log1p(-uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

// Marsaglia and Tsang (2000). Logarithms, because draws with a small shape underflow.
double Random::log_of_gamma_draw(double shape) {
  const double boost = shape < 1 ? std::log1p(-uniform()) / shape : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (;;) {
    const double z = normal();
    const double v = std::pow(1 + z / std::sqrt(9 * d), 3);
    if (v <= 0) continue;
    const double u = uniform();
    // Their squeeze saves two logarithms. Its margin leaves all that rounding decides to the test.
    const bool surely = u > 0.0331 * (z * z) * (z * z) + 1e-12 * d;
    if (surely || std::log1p(-u) < z * z / 2 + d * (1 - v + std::log(v))) {
      return std::log(d * v) + boost;
    }
  }
}

double Random::beta(double a, double b) {
  const double first = log_of_gamma_draw(a);
  return 1 / (1 + std::exp(log_of_gamma_draw(b) - first));
}

Indices Random::permutation(Index count) {
  Indices order = index_range(0, count);
  for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

Indices Random::sample(Index bound, Index count) {
  Indices pool = index_range(0, bound);
  for (Index i = 0; i < count; ++i) std::swap(pool[i], pool[i + below(bound - i)]);
  pool.resize(count);
  return pool;
}

Word stream_named(std::string_view name) {
  Word hash = 0xCBF29CE484222325;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  return hash;
}

}  // namespace overtone
