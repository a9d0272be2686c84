#pragma once

#include "overtone/error.h"
#include "overtone/value.h"

namespace overtone {

/// Refuses a model of this kind that a later release stored.
inline Index stored_version(const Record& model, const char* kind, Index newest) {
  const auto version = model.at("version").as<Index>();
  require(version >= 1 && version <= newest, "the ", kind, " has version ", version,
          ", but this overtone reads up to ", newest, "; upgrade overtone");
  return version;
}

}  // namespace overtone
