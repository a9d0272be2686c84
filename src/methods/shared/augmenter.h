#pragma once

#include "core/declaration.h"
#include "engine/copies.h"

namespace overtone {

/// A method that alters each spectrum by itself, and leaves y alone.
struct Augmenter : Step {
  std::string scope = "sample";
  std::optional<Vector> axis;

 protected:
  void learn(const Context& context, const Inputs& in) final;
  void finish_loading() final;
  /// Refuses parameters that do not suit each other, or spectra of this width.
  virtual void check(Index /*channels*/) const {}
  /// Warns of parameters that others leave without effect.
  virtual void warn_of_idle(const Context& /*context*/) const {}

  /// The axis, or else the channel numbers.
  Vector positions(Index channels) const;
  /// The same, mapped to [-1, 1].
  Vector unit_positions(Index channels) const;
  /// The axis, unless it is absent or has a range typical of another unit.
  Span nanometres() const;

  DrawPlan draws(const Context& context, const Inputs& in) const;
  /// `passes` says about how many times over the alteration reads a spectrum, if that is many.
  Record copies(const Context& context, const Inputs& in, const Alteration& alter,
                Index passes = 1) const;
};

enum class AxisUse { kNone, kOptional, kNanometres };

/// Ends the declaration of an Augmenter that has a member `augment`. `drawn` lists what that
/// reports, and may be empty.
template <class Method>
void declare_augment(Declaration<Method>& m, AxisUse use, std::string_view drawn) {
  m.info.learns = false;
  m.accepts("groups",
            "With scope 'batch', rows with the same label share their draws. In Python these go by "
            "the label's rank in the call, so two calls agree on a label if they have the same set "
            "of labels.");
  m.parameter("scope", &Augmenter::scope,
              "Draw for each sample, or once for each group (without groups, for the call).")
      .one_of({"sample", "batch"});
  m.is_random();
  if (use != AxisUse::kNone) {
    m.uses_axis();
    m.state("axis", &Augmenter::axis, {"features"}, "The wavelengths, if any were given.");
  }
  if (use == AxisUse::kNanometres) {
    m.info.summary +=
        " It needs wavelengths in nanometres. It refuses a range typical of another unit, but "
        "cannot tell wavenumbers between 150 and 3400 from nanometres.";
  }
  const std::string help = text("The new X and each row's parent",
                                drawn.empty() ? "" : "; and what was drawn: ", drawn, ".");
  m.operation("augment", &Method::augment, {}, help.c_str()).scans_spectra = true;
}

/// Refuses a count of things to draw that is more than the channels and more than a hundred.
void check_count(std::string_view name, Index count, Index channels);
/// The same for a Gaussian's deviation in channels.
void check_blur(std::string_view name, double sigma, Index channels);
/// Refuses a table that has not `columns` columns, which `meaning` lists, or that has huge values.
void check_table(std::string_view name, const Matrix& table, Index columns,
                 std::string_view meaning);

}  // namespace overtone
