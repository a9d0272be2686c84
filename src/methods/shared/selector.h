#pragma once

#include "methods/shared/channel_subset.h"
#include "methods/shared/fold_choice.h"
#include "methods/shared/selector_run.h"

namespace overtone {

/// The limit on counts of iterations, runs, subsets and the like.
inline constexpr double kMostRepeats = 1e6;

/// A method that chooses channels by the response, and records how.
class Selector : public ChannelSubset {
 public:
  std::optional<Index> cv;

  /// Call it after declaring the method's own parameters.
  template <class Method>
  static void declare(Declaration<Method>& m, const char* scores_help = kSharesHelp) {
    m.info.minimum_samples = 3;
    m.info.scans_spectra = true;
    m.needs("y", m.info.several_responses ? "One response or several." : "One response.");
    declare_folds(m);
    m.runs_on_device();
    ChannelSubset::declare(m);
    m.state("scores", &Selector::scores_, {"features"}, scores_help);
    m.state("fold_ids", &Selector::fold_ids_, {"samples"}, "The fold of each training sample.");
    m.state("fits_by_width", &Selector::fits_by_width_, {"features"},
            "How many models were fitted on 1, 2, ... channels.");
    m.state("history_changes", &Selector::history_changes_, {"changes", "three"},
            "The compact form of history_: a step, and a range of channels that it switches.")
        .type = "integers";
    m.state("history_runs", &Selector::history_runs_, {"steps"},
            "The run that each step is part of, or -1 for a prefix of the final ranking.");
    m.state("history_rmse", &Selector::history_rmse_, {"scored_steps"},
            "Each step's RMSECV, which is optimistic. Empty if no step was cross-validated.");
    m.state("history_components", &Selector::history_components_, {"scored_steps"},
            "The count of components at that error.");
  }

 protected:
  static constexpr const char* kSharesHelp = "The share of the history's steps with this channel.";
  static constexpr Index kUsualComponents = 10;

  struct Chosen {
    Subset kept;
    /// Higher is better. If it is empty, the history's shares are taken.
    Vector scores;
  };

  virtual Chosen select(SelectorRun& run) = 0;
  virtual Index most_components() const { return kUsualComponents; }
  virtual bool standardises() const { return false; }

 private:
  void learn(const Context& context, const Inputs& in) override;

  Vector scores_;
  Indices fold_ids_;
  Indices fits_by_width_;
  Value history_changes_;
  Indices history_runs_;
  Vector history_rmse_;
  Indices history_components_;
};

/// Compares subsets, each at its own best count of components.
class SearchSelector : public Selector {
 public:
  /// It is the first parameter.
  template <class Method>
  static void declare_components(Declaration<Method>& m) {
    m.parameter("n_components", &SearchSelector::n_components_,
                "Each subset is scored at its best count up to this.")
        .at_least(1);
  }

 private:
  Index most_components() const override { return n_components_; }

  Index n_components_ = kUsualComponents;
};

/// Judges channels by models of one count of components.
class ModelSelector : public Selector {
 public:
  /// It is the first parameter.
  template <class Method>
  static void declare_components(Declaration<Method>& m) {
    m.parameter("n_components", &ModelSelector::asked_,
                "None means the count up to 10 of lowest RMSECV.")
        .at_least(1);
    m.state("n_components", &ModelSelector::count_, {}, "The count that was used.");
  }

 protected:
  Index settle_components(SelectorRun& run) { return count_ = run.settle_components(asked_); }

  std::optional<Index> asked_;
  Index count_ = 0;

 private:
  Index most_components() const override { return asked_.value_or(kUsualComponents); }
};

template <class Method>
void declare_top_k(Declaration<Method>& m, const char* help) {
  m.parameter("top_k", &Method::top_k, help).at_least(1);
}

inline constexpr const char* kSampleFractionHelp =
    "The share of the samples, or of the groups, in each random set.";
inline constexpr const char* kVoteHelp = "The share of the runs that must keep a channel.";
inline constexpr const char* kIntervalsHelp =
    "None means 20, or one for each channel if they are fewer.";
inline constexpr const char* kEdgesHelp =
    "Interval i is the channels from edge i up to edge i + 1.";
inline constexpr const char* kBestPrefixHelp =
    "How many of the highest scores to keep; none means as many as give the lowest RMSECV.";

}  // namespace overtone
