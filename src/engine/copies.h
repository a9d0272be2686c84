#pragma once

// Randomly altered copies of spectra. A copy depends only on its spectrum, the seed, the draw, the
// stream and its item, which is its row unless rows share their draws.

#include <functional>

#include "core/interval.h"
#include "core/random.h"
#include "engine/distortions.h"
#include "overtone/value.h"

namespace overtone {

namespace cpu {
struct RandomKernels;
}

/// Where the random numbers of one call come from.
struct DrawPlan {
  std::uint64_t seed = 0;
  std::uint64_t draw = 0;
  std::uint64_t stream = 0;
  /// One for each row. Rows with the same item draw the same numbers.
  Indices items;

  Random of_row(Index row) const {
    return {seed, static_cast<std::uint64_t>(items[row]), draw, stream};
  }
};

class Copy;
/// Must write all of the copy's `out`.
using Alteration = std::function<void(Copy&)>;

/// X, `parents`, and all that the alteration reports. It checks the rows as map_spectra does.
/// `cost` is about how many values an alteration reads.
Record altered_copies(const Context& context, MatrixView x, const DrawPlan& plan, Index cost,
                      const Alteration& alter);

/// One spectrum on its way to an altered copy.
class Copy {
 public:
  Span x;
  double* out = nullptr;
  DistortionOps ops;

  Index size() const { return std::ssize(x); }
  /// Starts the copy as the spectrum itself.
  void keep();
  /// Goes on with this item's numbers of another stream, from their start.
  void use_stream(std::uint64_t stream);
  /// Room that lasts until the next spectrum.
  double* scratch(Index count);

  double uniform(Interval range = {0, 1});
  double normal(double mean, double deviation);
  Index whole(WholeInterval range);
  /// Long runs, which the next run overwrites. The normals are standard.
  double* uniforms(Index count, Interval range = {0, 1});
  double* normals(Index count);

  // Drawn values go into the result under their names, with a row for each spectrum. So every
  // spectrum must report the same names and counts, in the same order.
  double report(const char* name, double value);
  Index report_whole(const char* name, Index value);
  /// These start as zeros, for the caller to fill.
  double* report_row(const char* name, Index count);
  Index* report_whole_row(const char* name, Index count);

 private:
  friend Record altered_copies(const Context&, MatrixView, const DrawPlan&, Index,
                               const Alteration&);

  Copy(const Context& context, const DrawPlan& plan, Record& reports);
  /// Keeps memory busy during a short piece of work, such as one draw.
  void fetch_some();
  template <class Array>
  auto* reported(const char* name, std::optional<Index> count);
  template <class Generator>
  double* run(Generator generate, Index count);

  const cpu::RandomKernels& generators_;
  const DrawPlan& plan_;
  Record& reports_;
  Index row_ = 0;
  Index fetched_ = 0;
  Random random_{0, 0};
  std::size_t reports_made_ = 0;
  std::vector<Storage> rooms_;
  std::size_t rooms_used_ = 0;
  Storage run_;
};

}  // namespace overtone
