#pragma once

#include "capi/request.h"
#include "overtone/method.h"

struct overtone_model {
  virtual ~overtone_model() = default;

  /// As a model file names it.
  virtual std::string kind() const = 0;
  virtual overtone::Value store() const = 0;
  virtual overtone::Names operations() const = 0;
  /// One of `operations`. The result is a record, or a single value.
  virtual overtone::Value apply(const std::string& operation,
                                const overtone::capi::Request& request) const = 0;

  // Each of these refuses, unless the kind has it.
  virtual void fit(const overtone::capi::Request& request);
  virtual overtone::Assessment assess(const overtone::Context& context,
                                      overtone::MatrixView spectra, double level) const;
};

namespace overtone::capi {

using ModelPointer = std::unique_ptr<overtone_model>;

ModelPointer model_of_method(const std::string& name, const Record& parameters);
/// A classification if the inputs name classes.
ModelPointer model_by_search(const Request& request, const Record& options);
/// From the `kind` and `content` of a record. `target` may be null.
ModelPointer stored_model(const Record& root, const char* target);

}  // namespace overtone::capi
