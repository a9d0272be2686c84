#include "backend/cpu/distortion_kernels.h"
#include "backend/cpu/simd/functions.h"

namespace overtone::cpu {
namespace {

/// out[j...] = function(j, read), where read(array) loads the vector at j. In the last one, the
/// lanes beyond `count` repeat its first value.
template <class Function>
OVERTONE_INLINE void fill_by_vectors(Index count, double* out, Function function) {
  Index j = 0;
  for (; j + kLanes <= count; j += kLanes) {
    store(out + j, function(j, [&](const double* from) { return load(from + j); }));
  }
  if (j == count) return;
  const Lanes last = function(j, [&](const double* from) {
    return make_lanes([&](int l) { return from[j + l < count ? j + l : j]; });
  });
  for (int l = 0; j + l < count; ++l) out[j + l] = last[l];
}

void affine(Index count, const double* x, double gain, double offset, Index terms,
            const double* weights, const double* basis, double* out, Upcoming next) {
  constexpr int kChains = 4;
  constexpr Index kStep = Index{kChains} * kLanes;
  Index j = 0;
  for (; j + kStep <= count; j += kStep) {
    Lanes sums[kChains];
    unrolled<kChains>([&](Index c) {
      next.fetch(j + c * kLanes);
      sums[c] = gain * load(x + j + c * kLanes) + offset;
    });
    for (Index k = 0; k < terms; ++k) {
      const double* curve = basis + k * count + j;
      unrolled<kChains>([&](Index c) { sums[c] += weights[k] * load(curve + c * kLanes); });
    }
    unrolled<kChains>([&](Index c) { store(out + j + c * kLanes, sums[c]); });
  }
  across(count - j, [&]<class T>(T, Index t) {
    next.fetch(j + t);
    T sum = gain * load<T>(x + j + t) + offset;
    for (Index k = 0; k < terms; ++k) sum += weights[k] * load<T>(basis + k * count + j + t);
    store(out + j + t, sum);
  });
}

template <bool kCubic>
void displace(Index count, const double* x, const double* slopes, const double* shifts,
              double scale, double* out, Upcoming next) {
  const Lanes lane = make_lanes([](int l) { return static_cast<double>(l); });
  const Index last = count - 1;
  fill_by_vectors(count, out, [&](Index j, auto read) {
    next.fetch(j);
    const Lanes here = lane + static_cast<double>(j);
    const Lanes room = static_cast<double>(last) - here;
    Lanes ahead = -scale * read(shifts);
    ahead = ahead > -here ? ahead : -here;
    ahead = ahead < room ? ahead : room;
    const Lanes nearest = (ahead + kRounder) - kRounder;
    const Lanes whole = nearest > ahead ? nearest - 1 : nearest;
    const Lanes t = ahead - whole;

    const auto between = [&](auto at) {
      const Lanes start = at(x, 0);
      const Lanes rise = at(x, 1) - start;
      if constexpr (!kCubic) return start + t * rise;
      const Lanes slope = at(slopes, 0);
      const Lanes third = slope + at(slopes, 1) - 2 * rise;
      return start + t * (slope + t * ((rise - slope - third) + t * third));
    };
    // Under a smooth shift, most vectors read consecutive channels.
    const Index first = j + static_cast<Index>(whole[0]);
    const Lanes spread = whole - whole[0];
    if (first + kLanes <= last && total(spread * spread) == 0) {
      return between([&](const double* from, Index side) { return load(from + first + side); });
    }
    const Lanes below = here + whole;
    const Lanes above = whole < room ? below + 1 : below;
    const LaneBits channels[] = {bits_of(below + kRounder) & 0xffffffff,
                                 bits_of(above + kRounder) & 0xffffffff};
    return between([&](const double* from, Index side) {
      return make_lanes([&](int l) { return from[channels[side][l]]; });
    });
  });
}

void displace(Index count, const double* x, const double* slopes, const double* shifts,
              double scale, double* out, Upcoming next) {
  (slopes != nullptr ? displace<true> : displace<false>)(count, x, slopes, shifts, scale, out,
                                                         next);
}

// As A - log10((1 + s 10^A) / (1 + s)), which is exact where A or s is zero.
void stray_light(Index count, const double* x, double fraction, const double* profile, double* out,
                 Upcoming next) {
  constexpr double kLn10 = 0x1.26bb1bbb55516p1;
  // Beyond this 10^A would overflow, and all the light is stray light anyway.
  const auto capped = [](Lanes a) { return a < 300 ? a : broadcast(300); };
  // Short loops over a piece keep more work in flight than one long loop.
  constexpr Index kPiece = 256;
  double ratios[kPiece];
  for (Index first = 0; first < count; first += kPiece) {
    const Index length = count - first < kPiece ? count - first : kPiece;
    fill_by_vectors(length, ratios, [&](Index j, auto read) {
      next.fetch(first + j);
      const Lanes stray = fraction * read(profile + first);
      return 1 + (exp(kLn10 * capped(read(x + first))) - 1) * (stray / (1 + stray));
    });
    fill_by_vectors(length, out + first, [&](Index, auto read) {
      return capped(read(x + first)) - log(read(ratios)) * (1 / kLn10);
    });
  }
}

// Reinsch's system (R + a D D') g = D x, with a row in each lane. It is factored as L diag(d) L'
// during the forward sweep; the second subdiagonal of L is a / d.
void smoothing_splines(Index rows, Index count, const double* x, Index stride,
                       const double* penalties, double* scratch, double* out) {
  for (Index top = 0; top < rows; top += kLanes) {
    const auto row = [&](int l) { return top + l < rows ? top + l : top; };
    const double* from[kLanes];
    double* to[kLanes];
    for (int l = 0; l < kLanes; ++l) {
      from[l] = x + row(l) * stride;
      to[l] = out + row(l) * count;
    }
    const auto column = [&](Index j) { return make_lanes([&](int l) { return from[l][j]; }); };
    const auto kept = [&](Index i, Index part) { return scratch + (3 * i + part) * kLanes; };
    const Lanes a = make_lanes([&](int l) { return penalties[row(l)]; });

    Lanes beside = {}, near = {}, far = {}, farther = {}, z1 = {}, z2 = {};
    Lanes before = column(0);
    Lanes middle = column(count > 1 ? 1 : 0);
    for (Index i = 0; i < count - 2; ++i) {
      const Lanes after = column(i + 2);
      const Lanes z = ((after - middle) - (middle - before)) - farther * z2 - near * z1;
      const Lanes inverse = 1 / ((2.0 / 3 + 6 * a) - farther * a - near * beside);
      beside = (1.0 / 6 - 4 * a) - a * near;
      near = beside * inverse;
      farther = far;
      far = a * inverse;
      store(kept(i, 0), z * inverse);
      store(kept(i, 1), near);
      store(kept(i, 2), far);
      z2 = z1;
      z1 = z;
      before = middle;
      middle = after;
    }

    Lanes g1 = {}, g2 = {};
    for (Index i = count - 3; i >= -2; --i) {
      const Lanes g =
          i < 0 ? Lanes{} : load(kept(i, 0)) - load(kept(i, 2)) * g2 - load(kept(i, 1)) * g1;
      const Lanes rough = a * ((g - g1) - (g1 - g2));
      unrolled<kLanes>([&](int l) { to[l][i + 2] = from[l][i + 2] - rough[l]; });
      g2 = g1;
      g1 = g;
    }
  }
}

}  // namespace

const DistortionKernels DistortionKernels::OVERTONE_TABLE = {
    .affine = cpu::affine,
    .displace = cpu::displace,
    .stray_light = cpu::stray_light,
    .smoothing_splines = cpu::smoothing_splines};

}  // namespace overtone::cpu
