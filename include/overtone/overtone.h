#pragma once

#include "overtone/band_math.h"
#include "overtone/blas.h"
#include "overtone/calibration.h"
#include "overtone/classification.h"
#include "overtone/devices.h"
#include "overtone/error.h"
#include "overtone/model_file.h"
#include "overtone/selection.h"
#include "overtone/transfer.h"
#include "overtone/validation.h"
#include "overtone/version.h"
