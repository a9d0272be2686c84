#pragma once

/* The C interface. docs/c-api.md lists the names of the inputs and results.
 *
 * No exception crosses it: a call returns a status, and leaves its outputs alone unless that is
 * OVERTONE_OK. Arrays are row-major, and text is UTF-8. Several threads may use one handle at once
 * wherever it is const. */

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef enum overtone_status {
  OVERTONE_OK = 0,
  /* Bad data, a bad argument or a damaged model file. */
  OVERTONE_INVALID_INPUT = 1,
  OVERTONE_FILE_ERROR = 2,
  OVERTONE_DEVICE_ERROR = 3,
  OVERTONE_OUT_OF_MEMORY = 4,
  OVERTONE_INTERNAL_ERROR = 5
} overtone_status;

/* Named values: parameters, inputs or results. */
typedef struct overtone_values overtone_values;
/* A method, a pipeline or a finished model. */
typedef struct overtone_model overtone_model;
/* NOLINTEND(modernize-use-using) */

const char* overtone_version(void);
int overtone_get_num_threads(void);
/* Zero restores the automatic choice. */
void overtone_set_num_threads(int threads);

/* Of this thread's last call that returned a status, and valid until its next: why it failed, and
 * its warnings, one to a line. Each is empty if there is none. */
const char* overtone_last_error(void);
const char* overtone_last_warnings(void);

overtone_status overtone_values_create(overtone_values** values);
/* Both take NULL. */
void overtone_values_free(overtone_values* values);
void overtone_model_free(overtone_model* model);

/* These copy what they are given, and replace any value of that name. */
overtone_status overtone_set_flag(overtone_values* values, const char* name, int flag);
overtone_status overtone_set_integer(overtone_values* values, const char* name, int64_t integer);
overtone_status overtone_set_number(overtone_values* values, const char* name, double number);
/* NULL stands for none. */
overtone_status overtone_set_text(overtone_values* values, const char* name, const char* text);
overtone_status overtone_set_texts(overtone_values* values, const char* name,
                                   const char* const* texts, int64_t count);
overtone_status overtone_set_integers(overtone_values* values, const char* name,
                                      const int64_t* integers, int64_t count);
overtone_status overtone_set_numbers(overtone_values* values, const char* name,
                                     const double* numbers, int64_t count);
overtone_status overtone_set_matrix(overtone_values* values, const char* name,
                                    const double* numbers, int64_t rows, int64_t columns);
/* For a parameter that is itself a method. */
overtone_status overtone_set_method(overtone_values* values, const char* name,
                                    const overtone_model* method);

/* What these three give stays valid until the values are changed or freed. */

/* The name at a place counted from zero, or NULL past the last. */
const char* overtone_name_at(const overtone_values* values, int64_t place);
/* Any numeric result, flags and whole numbers too. A single number has one row, a vector one
 * column, and further dimensions lie along the columns. `rows` and `columns` may be NULL. */
overtone_status overtone_get_numbers(const overtone_values* values, const char* name,
                                     const double** numbers, int64_t* rows, int64_t* columns);
overtone_status overtone_get_text(const overtone_values* values, const char* name,
                                  const char** text);

/* The kind of every method, under the method's name. */
overtone_status overtone_methods(overtone_values** kinds);
/* `parameters` may be NULL. */
overtone_status overtone_create(const char* method, const overtone_values* parameters,
                                overtone_model** model);
overtone_status overtone_fit(overtone_model* model, const overtone_values* inputs);
overtone_status overtone_apply(const overtone_model* model, const char* operation,
                               const overtone_values* inputs, overtone_values** results);
/* `options` may be NULL. */
overtone_status overtone_calibrate(const overtone_values* inputs, const overtone_values* options,
                                   overtone_model** model);

/* `target` chooses among the models of several targets, and may otherwise be NULL. */
overtone_status overtone_load(const char* path, const char* target, overtone_model** model);
overtone_status overtone_save(const overtone_model* model, const char* path);
/* Its `kind`, its `operations`, and all that its model file would hold. */
overtone_status overtone_describe(const overtone_model* model, overtone_values** description);

/* A calibration's prediction, interval and domain flag for each row of spectra, which must lie on
 * the model's axis. Each output has room for `rows` entries, or is NULL. */
overtone_status overtone_assess(const overtone_model* model, const double* spectra, int64_t rows,
                                int64_t channels, double level, double* value, double* lower,
                                double* upper, int* in_domain);

#ifdef __cplusplus
}
#endif
