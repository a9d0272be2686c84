#pragma once

#include <filesystem>
#include <memory>

#include "overtone/context.h"
#include "overtone/inputs.h"

namespace overtone {

/// How spectra were measured. Any part may be empty, for unknown.
struct Measurement {
  Vector wavelengths;
  /// Such as "nm" or "cm-1".
  std::string axis_unit;
  /// Such as "absorbance" or "reflectance".
  std::string signal;
};

struct CalibrationOptions {
  /// "blend" weighs every recipe by its error; "best" keeps one.
  std::string strategy = "blend";
  /// Of the outer loop; the inner loop has one fewer. Zero means ten, or fewer for a small set.
  Index folds = 0;
  Index max_components = 20;
  /// How many times the samples are dealt into folds.
  Index repeats = 1;
  std::string axis_unit;
  std::string signal;
  /// Lines for Pipeline::parse, weighed against each other. "usual", the default, and "wide" stand
  /// for the search's own.
  Names preprocess;
  /// Leaves out kernel and local models.
  bool linear_only = false;
  /// A line for parse_selector, or empty. Each preprocessing is then also tried with this after it.
  std::string selector;
};

/// One entry for each spectrum.
struct Assessment {
  Vector value;
  Vector lower;
  Vector upper;
  /// One if T2 and Q are both within their limits, else zero. For a non-linear model the interval
  /// must also reach the range of the reference values.
  Indices in_domain;
  Vector t2;
  Vector q;
  double t2_limit = 0;
  double q_limit = 0;
};

/// A finished model, with its limits and the evidence for it. Copies share their contents.
class Calibration {
 public:
  struct Parts;
  explicit Calibration(Parts parts);
  /// For the library's own use.
  const Parts& parts() const { return *parts_; }

  Index n_features() const;
  const Measurement& measurement() const;
  /// What the search found. docs/model-file.md lists the entries.
  const Record& summary() const;

  /// Refuses spectra that were measured in another way. With `resample`, another axis in the same
  /// units is accepted, and the spectra are returned interpolated; otherwise nothing is returned.
  std::optional<Matrix> conform(const Context& context, MatrixView spectra,
                                const Measurement& given, bool resample) const;
  Vector predict(const Context& context, MatrixView spectra) const;
  /// Of ordinary new samples, about the share `level` lie in their intervals, and the same share
  /// are in the domain.
  Assessment assess(const Context& context, MatrixView spectra, double level = 0.95) const;

  Value store() const;
  static Calibration restore(const Value& stored);
  void save(const std::filesystem::path& path) const;
  static Calibration load(const std::filesystem::path& path);

  /// Stored with the model but not used by it: the target's name, the channels' names.
  Record metadata;

 private:
  std::shared_ptr<const Parts> parts_;
};

/// Searches preprocessing, regions, component counts and non-linear models, and validates the whole
/// search in an outer loop. Takes X and one response y, and optionally wavelengths and groups.
Calibration calibrate(const Context& context, const Inputs& inputs,
                      const CalibrationOptions& options = {});

}  // namespace overtone
