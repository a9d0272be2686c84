#pragma once

#include "overtone/calibration.h"

namespace overtone {

/// A calibration for the spectra of a second instrument. Copies share their contents.
class TransferredCalibration {
 public:
  struct Parts;
  explicit TransferredCalibration(Parts parts);

  /// These describe the second instrument.
  Index n_features() const;
  const Measurement& measurement() const;
  const Calibration& primary() const;
  /// How the method was chosen. docs/model-file.md lists the entries.
  const Record& summary() const;

  // As for a Calibration. The intervals allow for the error of the transfer too.
  std::optional<Matrix> conform(const Context& context, MatrixView spectra,
                                const Measurement& given, bool resample) const;
  Vector predict(const Context& context, MatrixView spectra) const;
  Assessment assess(const Context& context, MatrixView spectra, double level = 0.95) const;

  Value store() const;
  static TransferredCalibration restore(const Value& stored);
  void save(const std::filesystem::path& path) const;
  static TransferredCalibration load(const std::filesystem::path& path);

  /// Stored with the model but not used by it.
  Record metadata;

 private:
  std::shared_ptr<const Parts> parts_;
};

/// Chooses, by cross-validation, the method that best reproduces the model's own predictions, and
/// validates that choice in an outer loop. It needs no reference values.
///
/// X holds samples on the second instrument, which `measurement` describes, and `primary` the same
/// ones on the model's. It also takes groups.
TransferredCalibration transfer(const Context& context, const Calibration& model,
                                const Inputs& inputs, const Measurement& measurement = {});

}  // namespace overtone
