#include "backend/blas_split.h"

#include <algorithm>
#include <cmath>

#include "core/real.h"

namespace overtone {
namespace {

using blas::Array;
using Routine = BlasRoutine;

/// An array that the routine lacks stays empty.
Array upper_or_lower(const Array& a, int half) {
  const Index top = a.rows / 2;
  return a.block(half * top, half == 0 ? top : a.rows - top, 0, a.cols);
}
Array left_or_right(const Array& a, int half) {
  return a.rows == 0 ? a : upper_or_lower(a.transposed(), half).transposed();
}
Array quarter(const Array& a, int down, int across) {
  return left_or_right(upper_or_lower(a, down), across);
}

/// How far its rows reach. Those of a transpose are its columns.
Index reach(const Array& a) { return a.rows > 1 ? (a.rows - 1) * std::abs(a.row_stride) : 0; }

class Splitter {
 public:
  Splitter(const BlasLimits& limits, const std::function<double(const BlasCall&)>& run)
      : limits_(limits), run_(run) {}

  double split(const BlasCall& call) const {
    const Routine routine = call.routine;
    const bool serial =
        routine == Routine::kTrsv || routine == Routine::kTrsm || routine == Routine::kTrmm;
    const bool deep = serial && call.a.rows > limits_.order;
    const double work =
        level_of(routine) == 3 ? real(call.c.rows * call.c.cols) * real(call.a.cols) : 0;
    if (!deep && work <= limits_.multiply_adds &&
        std::max({span_of(call.a), span_of(call.b), span_of(call.c)}) <= limits_.span)
      return run_(call);
    if (reduces(routine)) return reduce(call);
    if (level_of(routine) == 1) {
      entrywise(call);
    } else if (has_square_a(routine)) {
      const Index across = std::max(reach(call.b.transposed()), reach(call.c.transposed()));
      const Index down = std::max({span_of(call.a) - 1, reach(call.b), reach(call.c)});
      !deep&& across > down ? by_columns(call) : by_quarters_of_a(call);
    } else {
      product(call);
    }
    return 0;
  }

 private:
  /// With the same half of each array's rows.
  static BlasCall rows_of(BlasCall call, int half) {
    for (Array* array : {&call.a, &call.b, &call.c}) *array = upper_or_lower(*array, half);
    return call;
  }

  double reduce(const BlasCall& call) const {
    const double first = split(rows_of(call, 0));
    const double second = split(rows_of(call, 1));
    if (call.routine == Routine::kNrm2)
      return std::isnan(first + second) ? NAN : std::hypot(first, second);
    if (call.routine != Routine::kIamax) return first + second;
    const auto size_at = [&](double place) {
      return run_(
          {.routine = Routine::kNrm2, .a = call.a.block(static_cast<Index>(place), 1, 0, 1)});
    };
    const double later = real(call.a.rows / 2) + second;
    const double size = size_at(first);
    return std::isnan(size) || size >= size_at(later) ? first : later;
  }

  void entrywise(const BlasCall& call) const {
    const auto piece = [&](Part part, auto cut) {
      BlasCall own = call;
      own.a = cut(call.a);
      own.c = cut(call.c);
      own.part = part;
      split(own);
    };
    const bool down = std::max(reach(call.a), reach(call.c)) >=
                      std::max(reach(call.a.transposed()), reach(call.c.transposed()));
    for (const int half : {0, 1}) {
      if (call.part == Part::kAll) {
        piece(Part::kAll,
              [&](const Array& a) { return (down ? upper_or_lower : left_or_right)(a, half); });
        continue;
      }
      piece(call.part, [&](const Array& a) { return quarter(a, half, half); });
      if (lies_in(call.part, half, 1 - half))
        piece(Part::kAll, [&](const Array& a) { return quarter(a, half, 1 - half); });
    }
  }

  void by_columns(const BlasCall& call) const {
    for (const int half : {0, 1}) {
      BlasCall own = call;
      own.b = left_or_right(call.b, half);
      own.c = left_or_right(call.c, half);
      split(own);
    }
  }

  /// c = alpha a b + beta c
  void multiply(const BlasCall& like, const Array& a, const Array& b, const Array& c, double alpha,
                double beta) const {
    split({level_of(like.routine) == 2 ? Routine::kGemv : Routine::kGemm, a, b, c, alpha, beta});
  }

  void by_quarters_of_a(const BlasCall& call) const {
    // The quarter off the diagonal carries half `from` of the vector to half `to`.
    const int to = call.part == Part::kLower ? 1 : 0;
    const int from = 1 - to;
    const Array corner = quarter(call.a, to, from);
    const auto diagonal = [&](int half, double alpha) {
      BlasCall own = rows_of(call, half);
      own.a = quarter(call.a, half, half);
      own.alpha = alpha;
      split(own);
    };
    const BlasCall source = rows_of(call, from);
    const BlasCall target = rows_of(call, to);
    if (call.routine == Routine::kTrsv || call.routine == Routine::kTrsm) {
      diagonal(from, call.alpha);
      multiply(call, corner, source.c, target.c, -1, call.alpha);
      return diagonal(to, 1);
    }
    const bool symmetric = call.routine == Routine::kSymv || call.routine == Routine::kSymm;
    diagonal(to, call.alpha);
    multiply(call, corner, symmetric ? source.b : source.c, target.c, call.alpha, 1);
    diagonal(from, call.alpha);
    if (symmetric) multiply(call, corner.transposed(), target.b, source.c, call.alpha, 1);
  }

  void product(const BlasCall& call) const {
    const bool plain = call.routine == Routine::kGemv || call.routine == Routine::kGemm ||
                       call.routine == Routine::kGemmtr;
    // Here b has a row for each column of c, as it has in the updates.
    const Array b = plain ? call.b.transposed() : call.b;
    const auto piece = [&](const Array& own_a, const Array& own_b, const Array& c, double beta) {
      BlasCall own = call;
      own.a = own_a;
      own.b = plain ? own_b.transposed() : own_b;
      own.c = c;
      own.beta = beta;
      split(own);
    };
    const Index down = std::max(reach(call.a), reach(call.c));
    const Index across = std::max(reach(b), reach(call.c.transposed()));
    const Index deep = std::max(reach(call.a.transposed()), reach(b.transposed()));
    for (const int half : {0, 1}) {
      if (deep > std::max(down, across)) {
        piece(left_or_right(call.a, half), left_or_right(b, half), call.c,
              half == 0 ? call.beta : 1);
      } else if (call.part != Part::kAll) {
        piece(upper_or_lower(call.a, half), upper_or_lower(b, half), quarter(call.c, half, half),
              call.beta);
        if (lies_in(call.part, half, 1 - half)) off_diagonal(call, b.rows > 0 ? b : call.a, half);
      } else if (down >= across) {
        piece(upper_or_lower(call.a, half), b, upper_or_lower(call.c, half), call.beta);
      } else {
        piece(call.a, upper_or_lower(b, half), left_or_right(call.c, half), call.beta);
      }
    }
  }

  void off_diagonal(const BlasCall& call, const Array& b, int half) const {
    const auto add = [&](const Array& left, const Array& right, double beta) {
      const Array other = upper_or_lower(right, 1 - half);
      const bool vectors = level_of(call.routine) == 2;
      split({vectors ? Routine::kGer : Routine::kGemm, upper_or_lower(left, half),
             vectors ? other : other.transposed(), quarter(call.c, half, 1 - half), call.alpha,
             beta});
    };
    add(call.a, b, call.beta);
    if (call.routine == Routine::kSyr2 || call.routine == Routine::kSyr2k) add(b, call.a, 1);
  }

  const BlasLimits& limits_;
  const std::function<double(const BlasCall&)>& run_;
};

}  // namespace

double split_blas(const BlasCall& call, const BlasLimits& limits,
                  const std::function<double(const BlasCall&)>& run) {
  return Splitter(limits, run).split(call);
}

}  // namespace overtone
