#pragma once

#include "capi/values.h"
#include "overtone/calibration.h"

namespace overtone::capi {

/// What the inputs of one call say. It borrows their arrays.
struct Request {
  /// Arrays are inputs. Any other entry must be one of the settings.
  Request(const Context& start, const overtone_values* given);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  Context context;
  Inputs inputs;
  Measurement measurement;
  double level = 0.95;
  bool resample = false;

 private:
  void take(const std::string& name, const Value& value);

  /// Whole numbers, as reals.
  std::map<std::string, Vector> converted_;
};

}  // namespace overtone::capi
