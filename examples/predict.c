/* Applies a calibration to spectra on standard input, one to a line, separated by spaces.
 *
 *   cc predict.c $(pkg-config --cflags --libs overtone) -o predict
 *   ./predict fat.ovt < spectra.txt
 */

#include <overtone/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(overtone_status status) {
  if (status == OVERTONE_OK) return;
  fprintf(stderr, "%s\n", overtone_last_error());
  exit(1);
}

static int64_t channels_of(const overtone_model* model) {
  overtone_values* description;
  const double* count;
  check(overtone_describe(model, &description));
  check(overtone_get_numbers(description, "n_features", &count, NULL, NULL));
  const int64_t channels = (int64_t)*count;
  overtone_values_free(description);
  return channels;
}

int main(int argc, char** argv) {
  overtone_model* model;
  check(overtone_load(argc > 1 ? argv[1] : NULL, NULL, &model));
  const int64_t channels = channels_of(model);
  double* spectrum = malloc(channels * sizeof(double));
  int64_t filled = 0;
  while (spectrum != NULL && scanf("%lf", &spectrum[filled]) == 1) {
    if (++filled < channels) continue;
    double value, lower, upper;
    int in_domain;
    check(overtone_assess(model, spectrum, 1, channels, 0.95, &value, &lower, &upper, &in_domain));
    printf("%.17g %.17g %.17g %d\n", value, lower, upper, in_domain);
    filled = 0;
  }
  free(spectrum);
  overtone_model_free(model);
  if (filled == 0 && feof(stdin)) return 0;
  fprintf(stderr, "each spectrum must be %lld numbers\n", (long long)channels);
  return 1;
}
