#include "backend/scalar/blas.h"

#include <cmath>

namespace overtone {
namespace {

template <class T>
class PlainBlas {
 public:
  PlainBlas(const Context& context, const BlasCall& call)
      : context_(context), call_(call), alpha_(call.alpha), beta_(call.beta) {}

  double run() const {
    if (reduces(call_.routine)) return reduce();
    const blas::Array& c = call_.c;
    const bool solves = is(BlasRoutine::kTrsv) || is(BlasRoutine::kTrsm);
    // A product in place must come to an entry before those that it reads, and a solution after.
    const bool upwards = has_square_a(call_.routine) && (call_.part == Part::kLower) != solves;
    for (Index step = 0; step < c.rows; ++step) {
      if (step % 64 == 0) context_.checkpoint();
      const Index i = upwards ? c.rows - 1 - step : step;
      for (Index j = 0; j < c.cols; ++j) {
        if (has_square_a(call_.routine) || lies_in(call_.part, i, j)) update(i, j, at(c, i, j));
      }
    }
    return 0;
  }

 private:
  bool is(BlasRoutine routine) const { return call_.routine == routine; }
  static T& at(const blas::Array& array, Index i, Index j = 0) {
    return values_of<T>(array)[i * array.row_stride + j * array.col_stride];
  }
  T& a(Index i, Index j = 0) const { return at(call_.a, i, j); }
  T b(Index i, Index j = 0) const { return at(call_.b, i, j); }

  double reduce() const {
    long double sum = 0;
    Index largest = 0;
    for (Index i = 0; i < call_.a.rows; ++i) {
      const long double x = a(i);
      sum += is(BlasRoutine::kDot) ? x * b(i) : is(BlasRoutine::kNrm2) ? x * x : std::abs(x);
      if (!std::isnan(a(largest)) && !(std::abs(x) <= std::abs(a(largest)))) largest = i;
    }
    if (is(BlasRoutine::kIamax)) return static_cast<double>(largest);
    return static_cast<double>(is(BlasRoutine::kNrm2) ? std::sqrt(sum) : sum);
  }

  template <class Term>
  T sum(Term term) const {
    T total = 0;
    for (Index k = 0; k < call_.a.cols; ++k) total += term(k);
    return total;
  }
  T off_diagonal(Index i, Index j) const {
    return sum([&](Index k) {
      return k != i && lies_in(call_.part, i, k) ? a(i, k) * at(call_.c, k, j) : T{0};
    });
  }

  T value(Index i, Index j, T c) const {
    const T kept = beta_ == 0 ? 0 : beta_ * c;
    switch (call_.routine) {
      case BlasRoutine::kCopy:
        return a(i, j);
      case BlasRoutine::kRescale:
        return kept;
      case BlasRoutine::kAxpy:
        return c + alpha_ * a(i);
      case BlasRoutine::kScal:
        return alpha_ * c;
      case BlasRoutine::kGemv:
      case BlasRoutine::kGemm:
      case BlasRoutine::kGemmtr:
        return kept + alpha_ * sum([&](Index k) { return a(i, k) * b(k, j); });
      case BlasRoutine::kSymv:
      case BlasRoutine::kSymm:
        return kept + alpha_ * sum([&](Index k) {
                        return (lies_in(call_.part, i, k) ? a(i, k) : a(k, i)) * b(k, j);
                      });
      case BlasRoutine::kTrmv:
      case BlasRoutine::kTrmm:
        return alpha_ * (off_diagonal(i, j) + (call_.unit ? c : a(i, i) * c));
      case BlasRoutine::kTrsv:
      case BlasRoutine::kTrsm:
        return (alpha_ * c - off_diagonal(i, j)) / (call_.unit ? 1 : a(i, i));
      case BlasRoutine::kGer:
        return c + alpha_ * a(i) * b(j);
      case BlasRoutine::kSyr:
      case BlasRoutine::kSyrk:
        return kept + alpha_ * sum([&](Index k) { return a(i, k) * a(j, k); });
      default:
        return kept + alpha_ * sum([&](Index k) { return a(i, k) * b(j, k) + b(i, k) * a(j, k); });
    }
  }

  void update(Index i, Index j, T& c) const {
    if (is(BlasRoutine::kCscal)) {
      auto* parts = reinterpret_cast<float*>(&c);
      const double real = parts[0];
      parts[0] = static_cast<float>(call_.alpha * real - call_.beta * parts[1]);
      parts[1] = static_cast<float>(call_.alpha * parts[1] + call_.beta * real);
    } else if (is(BlasRoutine::kSwap)) {
      std::swap(a(i), c);
    } else if (writes_two(call_.routine)) {
      const T x = a(i);
      a(i) = static_cast<T>(call_.h[0] * x + call_.h[1] * c);
      c = static_cast<T>(call_.h[2] * x + call_.h[3] * c);
    } else {
      c = value(i, j, c);
    }
  }

  const Context& context_;
  const BlasCall& call_;
  T alpha_;
  T beta_;
};

}  // namespace

BlasResult plain_blas(const Context& context, const BlasCall& call) {
  return {with_real(call.type(), [&]<class T>(T) { return PlainBlas<T>(context, call).run(); }),
          "plain loops"};
}

}  // namespace overtone
