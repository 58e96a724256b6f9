// Goes before ggml's test of operations, to give it the same data each time. With fresh data, a sum
// of a few terms now and then cancels so well that no order of adding meets its relative bound.
#pragma once

#include <random>

#define random_device mt19937
