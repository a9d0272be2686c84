#pragma once

#include "overtone/context.h"
#include "overtone/value.h"

namespace overtone {

/// Lines of `width` cells, of which `count` from `first` on are a spectrum.
struct TableShape {
  char separator = ',';
  char decimal = '.';
  Index width = 0;
  Index first = 0;
  Index count = 0;
};

/// An entry, or row, for each line.
struct ParsedRows {
  /// Correctly rounded. Only the rows of plain lines are set.
  Matrix spectra;
  /// A plain line with one empty cell in place of its spectrum, or any other line whole.
  Names rest;
  /// One if the line has the shape, and every cell of its spectrum is a finite number.
  Indices plain;
};

/// Reads the ordinary lines of a table, and leaves the others for a reader that can explain them.
ParsedRows parse_rows(const Context& context, std::string_view lines, const TableShape& shape);

}  // namespace overtone
