// The layout of the tables that fit_tables.cpp writes. A fit is the places of its job and its split.

// A job, in `whole`. Its scale and its taps start at places in `known`.
const kWidth = 0;
const kViewWidth = 1;
const kLimit = 2;
const kResponse = 3;
const kColumns = 4;
const kScale = 5;
const kRule = 6;
const kThreshold = 7;
const kBands = 8;
const kTaps = 9;
const kStages = 10;
const kStageStep = 11;

// A split, in `whole`. Its columns' figures are rows in `known`: the spread, the magnitude, the
// factor, the offset, and X'y for each response.
const kRowLimit = 0;
const kColumnFigures = 1;
const kResponseFigures = 2;
const kTested = 3;
const kTestedRows = 4;
const kTestedValues = 5;
const kParts = 6;
const kPartEnds = 7;
const kRowWeights = 8;

// A fit's status, in its memory.
const kRunning = 0;
const kCrossReference = 1;
const kDirectionSize = 2;
const kMeanScore = 3;
const kScoreSquares = 4;
const kScoreSum = 5;
const kCut = 6;
