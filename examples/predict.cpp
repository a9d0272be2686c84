// Applies a calibration to spectra on standard input, one to a line, separated by spaces.
//
//   cmake -S . -B build && cmake --build build
//   build/predict fat.ovt < spectra.txt

#include <overtone/overtone.h>

#include <iomanip>
#include <iostream>
#include <iterator>

int main(int argc, char** argv) try {
  overtone::require(argc == 2, "usage: predict MODEL < SPECTRA");
  const auto model = overtone::Calibration::load(argv[1]);
  const overtone::Vector values(std::istream_iterator<double>(std::cin), {});
  const overtone::Index channels = model.n_features();
  overtone::require(std::cin.eof() && std::ssize(values) % channels == 0, "each spectrum must be ",
                    channels, " numbers");

  const overtone::MatrixView spectra(values.data(), std::ssize(values) / channels, channels);
  const overtone::Assessment result = model.assess({}, spectra, 0.95);
  for (overtone::Index i = 0; i < spectra.rows; ++i) {
    std::cout << std::setprecision(17) << result.value[i] << ' ' << result.lower[i] << ' '
              << result.upper[i] << ' ' << result.in_domain[i] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
