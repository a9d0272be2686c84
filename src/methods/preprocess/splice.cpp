#include <algorithm>

#include "core/axis.h"
#include "core/declaration.h"
#include "core/statistics.h"
#include "engine/streams.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

/// A segment, and the channels across the join whose line it must continue.
struct Correction {
  Index first;
  Index count;
  /// Its channel at the join.
  Index edge;
  Index line_first;
  /// Those channels' weights in the line's value at `edge`.
  Vector taps;
};

struct Splice final : Step {
  Value joins;
  std::optional<Indices> boundaries;
  std::optional<Index> reference;
  Index window = 5;
  Indices starts;
  Vector positions;

  Index kept_first = 0;
  Index kept_count = 0;
  /// From the reference outward, so that each line is fitted to corrected values.
  std::vector<Correction> corrections;

  void learn(const Context& /*context*/, const Inputs& in) override {
    require(joins.is_none() == boundaries.has_value(), "give either joins or boundaries");
    require(is_monotonic(in.wavelengths()), "wavelengths must rise or fall throughout");
    starts = boundaries ? *boundaries : channels_after_joins(in.wavelengths());
    std::ranges::sort(starts);
    positions = unit_axis(in.wavelengths(), in.X().cols);
    finish_loading();
  }

  Indices channels_after_joins(Span axis) const {
    require(!axis.empty(),
            "joins are in the units of the axis, so wavelengths must be given; boundaries takes "
            "channel numbers");
    const auto [low, high] = std::minmax(axis.front(), axis.back());
    Indices channels;
    for (const double join :
         joins.shape().empty() ? Vector{joins.as<double>()} : joins.as<Vector>()) {
      require(join >= low && join < high, "joins has ", join,
              ", which does not lie within the axis from ", axis.front(), " to ", axis.back());
      const Index up_to = std::ranges::count_if(axis, [&](double x) { return x <= join; });
      channels.push_back(axis.front() < axis.back() ? up_to : std::ssize(axis) - up_to);
    }
    return channels;
  }

  void finish_loading() override {
    const Index p = std::ssize(positions);
    const Index last = std::ssize(starts);
    require(last > 0, "joins or boundaries must have a value");
    Indices edges{0};
    edges.insert(edges.end(), starts.begin(), starts.end());
    edges.push_back(p);
    for (Index s = 0; s <= last; ++s) {
      require(edges[s] < edges[s + 1], "joins or boundaries must cut the ", p,
              " feature(s) into segments that are not empty; one runs from channel ", edges[s],
              " to ", edges[s + 1]);
    }
    const Index rank = reference.value_or((last + 1) / 2);
    require(rank <= last, "reference must be below the number of segments, ", last + 1, "; got ",
            rank);
    const Index kept = positions.front() < positions.back() ? rank : last - rank;
    kept_first = edges[kept];
    kept_count = edges[kept + 1] - edges[kept];

    corrections.clear();
    for (Index s = kept - 1; s >= 0; --s) corrections.push_back(correction(edges, s, s + 1));
    for (Index s = kept + 1; s <= last; ++s) corrections.push_back(correction(edges, s, s - 1));
  }

  Correction correction(const Indices& edges, Index outer, Index inner) const {
    require(window <= edges[inner + 1] - edges[inner], "window is ", window,
            ", but the segment from channel ", edges[inner], " has only ",
            edges[inner + 1] - edges[inner]);
    const Index edge = outer < inner ? edges[inner] - 1 : edges[outer];
    const Index line_first = outer < inner ? edge + 1 : edge - window;
    const Span u = Span(positions).subspan(line_first, window);
    const double centre = mean(u);
    const double squares = VectorOps({}).squares_about(u, centre);
    const double lever = squares > 0 ? (positions[edge] - centre) / squares : 0;
    Vector taps;
    for (const double position : u) {
      taps.push_back(1 / static_cast<double>(window) + lever * (position - centre));
    }
    return {edges[outer], edges[outer + 1] - edges[outer], edge, line_first, std::move(taps)};
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      ops.scale(x.row(i).subspan(kept_first, kept_count), 0, 1, out + kept_first);
      for (const Correction& c : corrections) {
        const double step = x[i][c.edge] - ops.dot(c.taps, {out + c.line_first, c.taps.size()});
        ops.scale(x.row(i).subspan(c.first, c.count), step, 1, out + c.first);
      }
    });
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    Vector out(coefficients.begin(), coefficients.end());
    for (auto c = corrections.rbegin(); c != corrections.rend(); ++c) {
      const double on_shift = sum(Span(out).subspan(c->first, c->count));
      out[c->edge] -= on_shift;
      VectorOps({}).add(on_shift, c->taps, out.data() + c->line_first);
    }
    return out;
  }
};

}  // namespace

void declare_splice(Registry& registry) {
  Declaration<Splice> m(registry, "pp_splice", "Splice", Kind::kTransformer);
  m.describe(
      "Removes the steps where detectors join. Going outward from a reference segment, it shifts "
      "each other one until its first channel lies on a line fitted to the channels across the "
      "join. Put it before any smoothing, derivative or resampling, which would spread the step.");
  m.info.learns = false;
  m.info.precedes_smoothing = true;
  m.info.example = {{"joins", Vector{900, 1000}}};
  m.info.narrow_example = {{"boundaries", Indices{1}}, {"window", 1}};
  m.parameter("joins", &Splice::joins,
              "The wavelength of each join. A channel exactly there belongs to the lower side.")
      .of_type("number|numbers");
  m.parameter("boundaries", &Splice::boundaries,
              "In place of joins, the channels (counting from 0) at which a new segment starts.")
      .at_least(1);
  m.parameter("reference", &Splice::reference,
              "The segment left as it is, counting from 0 at the lowest wavelengths; none means "
              "the middle one, or the upper of two middle ones.")
      .at_least(0);
  m.parameter("window", &Splice::window,
              "Channels to which each line is fitted; 1 gives a level one.")
      .at_least(1);
  m.uses_axis();
  m.state("boundaries", &Splice::starts, {"joins"}, "The channels at which a new segment starts.");
  m.state("positions", &Splice::positions, {"features"}, "The axis, mapped to [-1, 1].");
  m.operation("transform", &Splice::transform, {"samples", "features"}, "The corrected spectra.")
      .scans_spectra = true;
}

}  // namespace overtone
