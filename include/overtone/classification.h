#pragma once

#include "overtone/calibration.h"

namespace overtone {

/// One entry, or row, for each spectrum.
struct ClassAssessment {
  /// The likeliest class, as its place among the model's classes.
  Indices label;
  /// They take for granted that the spectrum belongs to one of the classes.
  Matrix probabilities;
  /// How unlike every class the spectrum is, as a share of the limit.
  Vector remoteness;
  /// One if that is above one, else zero.
  Indices none_of_these;
};

/// A finished classifier, with the evidence for it. Copies share their contents.
class Classification {
 public:
  struct Parts;
  explicit Classification(Parts parts);

  Index n_features() const;
  const Names& classes() const;
  const Measurement& measurement() const;
  /// What the search found. docs/model-file.md lists the entries.
  const Record& summary() const;

  /// As for a Calibration.
  std::optional<Matrix> conform(const Context& context, MatrixView spectra,
                                const Measurement& given, bool resample) const;
  /// Spectra x classes.
  Matrix probabilities(const Context& context, MatrixView spectra) const;
  /// Of ordinary new samples of the classes, about the share `level` are not flagged.
  ClassAssessment assess(const Context& context, MatrixView spectra, double level = 0.95) const;

  Value store() const;
  static Classification restore(const Value& stored);
  void save(const std::filesystem::path& path) const;
  static Classification load(const std::filesystem::path& path);

  /// Stored with the model but not used by it.
  Record metadata;

 private:
  std::shared_ptr<const Parts> parts_;
};

/// The search of `calibrate`, among linear models, for classes. y holds each row's place among
/// `inputs.classes`.
Classification classify(const Context& context, const Inputs& inputs,
                        const CalibrationOptions& options = {});

}  // namespace overtone
